package dev.holdfast.lock.recipes;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Arguments;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * A key as a re-entrant {@link Lock}, for code that is written against that interface.
 *
 * <p>Holds belong to the calling thread, not to this object: a view may unlock what another locked, if they have the
 * same client, keys and mode. So a view is cheap to make and needs no cache.
 *
 * <p>A thread that would wait for itself, as a reader that asks to write or the second lock of a request that is not
 * re-entrant, gets false from {@code tryLock}, and an {@link IllegalStateException} from the methods without a timeout.
 *
 * <p>The methods that lock throw what {@link DistributedLock#acquire(LockRequest, Duration)} does, but for timeouts and
 * interrupts, which follow {@link Lock}. An outage is never "busy": {@code tryLock} throws {@link
 * LockStoreException}, and the methods without a timeout wait for the store to return.
 */
public final class KeyLock implements Lock {
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    /** The thread's open handles, oldest first. The list is dropped when it empties, so pooled threads keep nothing. */
    private static final ThreadLocal<@Nullable List<Held>> HELD = new ThreadLocal<>();

    /** Gives the happens-before edge that {@link Lock} promises, also where the key travels through the store. */
    private static final AtomicInteger UNLOCKS = new AtomicInteger();

    private final DistributedLock client;
    private final LockRequest request;
    private final boolean confirms;

    private record Held(KeyLock view, LockHandle handle) {}

    private KeyLock(DistributedLock client, LockRequest request, boolean confirms) {
        this.confirms = confirms;
        this.client = Arguments.present("client", client);
        this.request = Objects.requireNonNull(request, "request");
    }

    /** Returns the exclusive lock of {@code key}. */
    public static KeyLock of(DistributedLock client, String key) {
        return of(client, LockRequest.exclusive(key));
    }

    /** Returns a lock that makes {@code request} each time. It is re-entrant if the request is. */
    public static KeyLock of(DistributedLock client, LockRequest request) {
        return new KeyLock(client, request, false);
    }

    /**
     * Returns an equal view that {@linkplain LockHandle#confirm() asks the store} before it re-enters. It is for code that
     * locks again and again to learn whether it still has the key. A store that does not answer changes nothing.
     */
    public KeyLock confirmingReentry() {
        return new KeyLock(client, request, true);
    }

    /** Waits without a limit. An interrupt does not end the wait, but may cost the thread its place in line. */
    @Override
    public void lock() {
        uninterruptibly(FOREVER);
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        interruptibly(FOREVER);
    }

    /** Makes one attempt, which takes a round trip to the store. It does not jump the line. */
    @Override
    public boolean tryLock() {
        return uninterruptibly(Duration.ZERO);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        return interruptibly(Duration.ofNanos(Math.max(0, unit.toNanos(time))));
    }

    /**
     * Undoes this thread's latest lock.
     *
     * @throws IllegalMonitorStateException if this thread has not locked it
     * @throws dev.holdfast.lock.LockLostException if the hold had been lost; it is unlocked all the same
     */
    @Override
    public void unlock() {
        Held latest = latest();
        List<Held> held = Objects.requireNonNull(HELD.get());
        held.remove(held.lastIndexOf(latest));
        if (held.isEmpty()) {
            HELD.remove();
        }
        UNLOCKS.incrementAndGet();
        latest.handle.close();
    }

    /**
     * Returns this thread's hold, for its fencing token and for word of its loss. End it with {@link #unlock()}.
     *
     * @throws IllegalMonitorStateException if this thread has not locked it
     */
    public LockHandle handle() {
        return latest().handle;
    }

    /** Returns whether this thread has locked it, and that hold has not been lost. It does not ask the store. */
    public boolean isHeldByCurrentThread() {
        Held latest = findLatest();
        return latest != null && latest.handle.isHeld();
    }

    /** Returns how often this thread has still to {@link #unlock()}, whether or not its hold has been lost. */
    public int getHoldCount() {
        return (int)
                ofThread().stream().filter(held -> isOfSameHolds(held.view)).count();
    }

    /** Throws {@link UnsupportedOperationException}. */
    @Override
    public Condition newCondition() {
        throw new UnsupportedOperationException(
                request + " has no conditions: unlock it, wait for a message or a while, and lock it again");
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyLock that && client.equals(that.client) && request.equals(that.request);
    }

    @Override
    public int hashCode() {
        return 31 * client.hashCode() + request.hashCode();
    }

    @Override
    public String toString() {
        return "KeyLock " + request;
    }

    private boolean uninterruptibly(Duration timeout) {
        boolean interrupted = false;
        try {
            while (true) {
                try {
                    return interruptibly(timeout);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private boolean interruptibly(Duration timeout) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException("interrupted before locking " + request);
        }
        List<LockRequest> own = ownRequests();
        if (wouldWaitFor(own)) {
            if (timeout.equals(FOREVER)) {
                throw new IllegalStateException("This thread would wait for its own hold of " + request
                        + ", which it cannot re-enter. Unlock that first");
            }
            return false;
        }
        try {
            if (confirms) {
                confirmLatest();
            }
            Optional<LockHandle> granted = client.tryAcquire(request, timeout);
            if (granted.isPresent()) {
                remember(granted.get());
            }
            return granted.isPresent();
        } catch (LockInterruptedException e) {
            Thread.interrupted();
            throw new InterruptedException(e.getMessage());
        } catch (IllegalStateException refused) {
            if (timeout.equals(FOREVER) || !wouldUpgrade(own)) {
                throw refused;
            }
            return false;
        }
    }

    /** Returns what this thread holds of the keys, through any view. */
    private List<LockRequest> ownRequests() {
        return ofThread().stream()
                .filter(held -> held.view.client.equals(client) && held.handle.isHeld())
                .map(held -> held.view.request)
                .filter(other -> !Collections.disjoint(other.keys(), request.keys()))
                .toList();
    }

    /** Re-entry is the client's to judge, since the hold under a reader may be exclusive. */
    private boolean wouldWaitFor(List<LockRequest> own) {
        boolean reenters = request.isReentrant() && own.stream().anyMatch(LockRequest::isReentrant);
        return !reenters
                && (own.size() >= request.limit() || own.stream().anyMatch(other -> other.mode() != request.mode()));
    }

    private boolean wouldUpgrade(List<LockRequest> own) {
        return request.mode() == LockMode.EXCLUSIVE
                && !own.isEmpty()
                && own.stream().allMatch(other -> other.mode() == LockMode.SHARED);
    }

    private boolean isOfSameHolds(KeyLock other) {
        return client.equals(other.client)
                && request.mode() == other.request.mode()
                && request.keys().equals(other.request.keys());
    }

    private static List<Held> ofThread() {
        return Objects.requireNonNullElse(HELD.get(), List.of());
    }

    private void confirmLatest() {
        Held latest = findLatest();
        try {
            if (latest != null) {
                latest.handle.confirm();
            }
        } catch (LockStoreException expected) {
            // The lease still stands.
        }
    }

    private void remember(LockHandle handle) {
        try {
            int unused = UNLOCKS.get();
            List<Held> held = HELD.get();
            if (held == null) {
                held = new ArrayList<>();
                HELD.set(held);
            }
            held.add(new Held(this, handle));
        } catch (Error e) {
            handle.release(); // nobody could unlock it
            throw e;
        }
    }

    private Held latest() {
        Held latest = findLatest();
        if (latest == null) {
            throw new IllegalMonitorStateException(request + " is not locked by thread "
                    + Thread.currentThread().getName());
        }
        return latest;
    }

    private @Nullable Held findLatest() {
        List<Held> held = ofThread();
        for (int i = held.size() - 1; i >= 0; i--) {
            if (isOfSameHolds(held.get(i).view)) {
                return held.get(i);
            }
        }
        return null;
    }
}
