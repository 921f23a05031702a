package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A hold that is shared by one call and the transactions that it guards, and released when the last of them leaves.
 *
 * <p>The call is the first user. The count never rises from zero, so the release happens once. Users may leave on any thread. This is also the handle that application code sees, which is why it refuses to be
 * released.
 */
final class ManagedHold implements LockHandle {
    private final LockHandle handle;
    private final List<LockCall.Part> parts;
    private final AtomicInteger users = new AtomicInteger(1);
    private volatile boolean committed;

    ManagedHold(LockHandle handle, List<LockCall.Part> parts) {
        this.handle = handle;
        this.parts = parts;
    }

    boolean covers(LockCall.Part part) {
        return parts.stream().anyMatch(own -> own.covers(part)) && isHeld();
    }

    boolean hasEnded() {
        return users.get() == 0;
    }

    /** Adds a user, unless all have left, as when a subscription is cancelled while its transaction begins. */
    boolean tryJoin() {
        return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    /** Records that writes were committed under this hold. From now on, to report a loss would invite a repeat. */
    void markCommitted() {
        committed = true;
    }

    /** Leaves, and returns the loss that the call must throw, if there is one. */
    Optional<LockLostException> leave() {
        return users.decrementAndGet() == 0 ? lossToReport(handle.release()) : Optional.empty();
    }

    CompletableFuture<Optional<LockLostException>> leaveAsync() {
        return users.decrementAndGet() == 0
                ? handle.releaseAsync().thenApply(this::lossToReport).toCompletableFuture()
                : CompletableFuture.completedFuture(Optional.empty());
    }

    private Optional<LockLostException> lossToReport(boolean clean) {
        if (!clean && !committed) {
            try {
                handle.close(); // it is released already, so this only makes the exception
            } catch (LockLostException lost) {
                return Optional.of(lost);
            }
        }
        return Optional.empty();
    }

    @Override
    public long fencingToken() {
        return handle.fencingToken();
    }

    @Override
    public long fencingToken(String key) {
        return handle.fencingToken(key);
    }

    @Override
    public boolean isHeld() {
        return handle.isHeld();
    }

    @Override
    public void ensureHeld() {
        handle.ensureHeld();
    }

    @Override
    public void confirm() {
        handle.confirm();
    }

    @Override
    public void extend(Duration limit) {
        handle.extend(limit);
    }

    @Override
    public Optional<String> memo() {
        return handle.memo();
    }

    @Override
    public void keepMemo(String text, Duration keepFor) {
        handle.keepMemo(text, keepFor);
    }

    @Override
    public boolean rewriteMemo(String text) {
        return handle.rewriteMemo(text);
    }

    @Override
    public void clearMemo() {
        handle.clearMemo();
    }

    @Override
    public CompletionStage<LockLostException> whenLost() {
        return handle.whenLost();
    }

    @Override
    public boolean release() {
        throw refusal();
    }

    @Override
    public CompletionStage<Boolean> releaseAsync() {
        throw refusal();
    }

    @Override
    public void close() {
        throw refusal();
    }

    @Override
    public String toString() {
        return handle.toString();
    }

    private IllegalStateException refusal() {
        return new IllegalStateException("This handle (" + handle
                + ") cannot be released by hand: it is released after its method and its transaction have ended");
    }
}
