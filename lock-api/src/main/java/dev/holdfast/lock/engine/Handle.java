package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Arguments;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/**
 * A caller's side of an {@link Ownership}: the calls that throw or block. The engine refers to it only weakly, and so
 * learns when a caller drops it unreleased.
 */
final class Handle implements LockHandle {
    final Ownership ownership;

    private final EngineState engine;
    private final LockRequest request;

    /** Makes a handle on holds that are live, in the order of the request's keys. */
    Handle(EngineState engine, Call call, List<Hold> holds, long waited, long now) {
        this.engine = engine;
        this.request = call.request;
        this.ownership = new Ownership(engine, this, call, holds, waited, now);
    }

    /** Returns a new exception for a loss, since try-with-resources cannot add one to itself as suppressed. */
    static LockLostException again(LockLostException loss) {
        return new LockLostException(loss.key(), String.valueOf(loss.getMessage()), loss.getCause());
    }

    @Override
    public long fencingToken() {
        if (ownership.holds.size() > 1) {
            throw new IllegalStateException("Each key of " + request + " has its own token: use fencingToken(key)");
        }
        return ownership.holds.get(0).token;
    }

    @Override
    public long fencingToken(String key) {
        int index = Collections.binarySearch(request.keys(), Arguments.present("key", key));
        if (index < 0) {
            throw new IllegalArgumentException("key is " + Arguments.quote(key) + ", but the handle holds " + request);
        }
        return ownership.holds.get(index).token;
    }

    @Override
    public boolean isHeld() {
        return ownership.isHeld();
    }

    @Override
    public void ensureHeld() {
        if (!isHeld()) {
            throwIfLost();
            throw new IllegalStateException(request + " has been released");
        }
    }

    @Override
    public void confirm() {
        long deadline = engine.now() + engine.storeTimeout(request);
        List<CompletableFuture<Boolean>> answers = engine.guard.get(ownership::askStore);
        for (int i = 0; i < answers.size(); i++) {
            await(ownership.holds.get(i), answers.get(i), deadline);
        }
        ensureHeld();
    }

    @Override
    public void extend(Duration limit) {
        long nanos = Checks.holdLimit("limit", limit).toNanos();
        ensureHeld();
        if (ownership.holds.stream().anyMatch(hold -> hold.request.maximumHold().isEmpty())) {
            throw new IllegalStateException(
                    request + " has no holdAtMost limit to move: it lasts until it is released");
        }
        if (!engine.guard.get(() -> ownership.extend(nanos))) {
            ensureHeld();
        }
    }

    @Override
    public Optional<String> memo() {
        return heldMemo().read();
    }

    @Override
    public void keepMemo(String text, Duration keepFor) {
        heldMemo().keep(text, keepFor);
    }

    @Override
    public boolean rewriteMemo(String text) {
        return heldMemo().rewrite(text);
    }

    @Override
    public void clearMemo() {
        heldMemo().clear();
    }

    @Override
    public CompletionStage<LockLostException> whenLost() {
        return engine.guard.get(ownership::whenLost).minimalCompletionStage();
    }

    @Override
    public boolean release() {
        try {
            CompletableFuture<Boolean> told = engine.guard.get(() -> ownership.giveUp(true));
            if (!ownership.isSettled()) {
                engine.awaitUninterruptibly(told, ownership.settleBy());
                engine.guard.run(ownership::settle);
            }
            return ownership.loss() == null;
        } catch (Throwable e) {
            ownership.abandoned = true;
            engine.guard.lapse = e;
            engine.guard.alert();
            throw e;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public CompletionStage<Boolean> releaseAsync() {
        try {
            CompletableFuture<Boolean> result = new CompletableFuture<>();
            Runnable finish = () -> {
                engine.guard.run(ownership::settle);
                result.complete(ownership.loss() == null);
            };
            engine.guard.run(() -> {
                CompletableFuture<Boolean> told = ownership.giveUp(true);
                engine.errands.add(told, ownership.settleBy(), engine.environment.futures(), finish);
            });
            return result;
        } catch (Throwable e) {
            ownership.abandoned = true;
            engine.guard.lapse = e;
            engine.guard.alert();
            throw e;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public void close() {
        release();
        throwIfLost();
    }

    @Override
    public String toString() {
        return request + (ownership.loss() != null ? ", lost" : ownership.isOpen() ? ", open" : ", released");
    }

    private HeldMemo heldMemo() {
        if (request.mode() != LockMode.EXCLUSIVE || request.keys().size() > 1) {
            throw new IllegalStateException("A memo needs the handle of one exclusive key, but this holds " + request);
        }
        return new HeldMemo(engine, this, ownership.holds.get(0), engine.storeTimeout(request));
    }

    private void await(Hold hold, CompletableFuture<Boolean> answer, long deadline) {
        String failed = Arguments.quote(hold.key()) + " not confirmed on " + engine.links.name() + ": ";
        try {
            engine.environment.await(answer, deadline);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockInterruptedException(hold.key(), failed + "the thread was interrupted");
        }
        ensureHeld();
        if (!answer.isDone()) {
            Throwable cause = engine.guard.get(hold.grant::trouble);
            throw new LockStoreException(hold.key(), failed + EngineState.trouble(cause), cause);
        }
    }

    private void throwIfLost() {
        LockLostException lost = ownership.loss();
        if (lost != null) {
            throw again(lost);
        }
    }
}
