package dev.holdfast.lock;

import dev.holdfast.lock.engine.Checks;
import dev.holdfast.lock.engine.LockEngine;
import dev.holdfast.lock.engine.ScopedHold;
import dev.holdfast.lock.engine.Settings;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.LockBackend;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Locks keys across processes. It is thread-safe: make one for each service, and close it when the service stops.
 *
 * <pre>{@code
 * try (var l = lock.acquire("account:42", Duration.ofSeconds(3))) {
 *     accounts.debit(42, amount, l.fencingToken());
 * }
 * }</pre>
 *
 * <p><b>Keys</b> are well-formed, non-blank strings of up to 4,096 UTF-8 bytes.
 *
 * <p><b>Timeouts.</b> A busy key answers at the timeout, and a zero timeout makes one real attempt. Whatever the store
 * does, a call ends within the larger of its timeout and the {@linkplain Builder#storeTimeout store timeout}.
 *
 * <p><b>Re-entry.</b> A thread that holds a key through a blocking call may take it again, in the same mode or as a
 * reader under its own exclusive hold. It keeps its token, and the key is freed when the last handle closes.
 *
 * <p><b>Failures.</b> Every method throws {@link IllegalArgumentException} for a bad argument, {@link
 * UnsupportedOperationException} for what the backend cannot do, and {@link IllegalStateException} once the lock is
 * closing. Beyond 250,000 calls waiting at once, a new one is refused with a plain {@link LockException}; keys for which
 * under 1,000 wait have 50,000 more.
 */
public interface DistributedLock extends AutoCloseable {

    /**
     * Returns a lock with the default settings, which closes whatever it opens on {@code backend}.
     *
     * @throws LockStoreException if the store cannot be used
     */
    static DistributedLock over(LockBackend backend) {
        return builder(backend).build();
    }

    /** Returns a lock with a store of its own in this JVM. It excludes only the threads that share it. */
    static DistributedLock inMemory() {
        return over(LockBackend.inMemory());
    }

    /** Returns a builder of a lock over {@code backend}. */
    static Builder builder(LockBackend backend) {
        return new Builder(backend);
    }

    /** Takes {@code key} exclusively, as {@link #acquire(LockRequest, Duration)} does. */
    default LockHandle acquire(String key, Duration timeout) {
        return acquire(LockRequest.exclusive(key), timeout);
    }

    /** Takes {@code key} exclusively if it is free now, as {@link #tryAcquire(LockRequest, Duration)} does. */
    default Optional<LockHandle> tryAcquire(String key) {
        return tryAcquire(key, Duration.ZERO);
    }

    /** Takes {@code key} exclusively, as {@link #tryAcquire(LockRequest, Duration)} does. */
    default Optional<LockHandle> tryAcquire(String key, Duration timeout) {
        return tryAcquire(LockRequest.exclusive(key), timeout);
    }

    /**
     * Waits in line until the request is granted.
     *
     * @throws LockTimeoutException if a conflicting claim was still ahead at the timeout
     * @throws LockStoreException if the store did not answer, or refused
     * @throws LockInterruptedException if the thread was interrupted; its flag stays set
     * @throws LockLostException if this would re-enter a hold that was lost
     * @throws IllegalStateException if this would nest in a way that could deadlock or change a hold's terms: shared to
     *     exclusive, an {@link LockRequest#allOf} of which only a part is held, or other hold limits
     */
    LockHandle acquire(LockRequest request, Duration timeout);

    /**
     * Is {@link #acquire(LockRequest, Duration)}, but returns empty where that throws {@link LockTimeoutException}. An
     * outage is still a {@link LockStoreException}.
     */
    Optional<LockHandle> tryAcquire(LockRequest request, Duration timeout);

    /** Runs {@code work} with {@code key} held exclusively, as {@link #withLock(LockRequest, Duration, LockedWork)} does. */
    default <T extends @Nullable Object, E extends Exception> T withLock(
            String key, Duration timeout, LockedWork<T, E> work) throws E {
        return withLock(LockRequest.exclusive(key), timeout, work);
    }

    /**
     * Is {@link #acquire(LockRequest, Duration)}, the work, and {@link LockHandle#close()}. What the work throws, checked or
     * not, comes out as it is.
     */
    default <T extends @Nullable Object, E extends Exception> T withLock(
            LockRequest request, Duration timeout, LockedWork<T, E> work) throws E {
        Arguments.present("work", work);
        try (LockHandle held = acquire(request, timeout)) {
            return work.run(held);
        }
    }

    /** Runs {@code work} if it gets {@code key} exclusively, as {@link #tryWithLock(LockRequest, Duration, LockedTask)} does. */
    default <E extends Exception> boolean tryWithLock(String key, Duration timeout, LockedTask<E> work) throws E {
        return tryWithLock(LockRequest.exclusive(key), timeout, work);
    }

    /** Is {@link #withLock(LockRequest, Duration, LockedWork)}, but returns false if the key stayed busy. An outage throws. */
    default <E extends Exception> boolean tryWithLock(LockRequest request, Duration timeout, LockedTask<E> work)
            throws E {
        Arguments.present("work", work);
        try (LockHandle held = tryAcquire(request, timeout).orElse(null)) {
            if (held != null) {
                work.run(held);
            }
            return held != null;
        }
    }

    /**
     * Waits in line without a thread. The future fails as {@link #acquire(LockRequest, Duration)} throws, and
     * cancelling or completing it withdraws the claim. The hold belongs to no thread, so it never re-enters. If it has been
     * granted by then, it is still the caller's to release. So in Kotlin do not {@code await()} it: use {@code holding}.
     *
     * <p>The lock's own {@code holdfast-async} pool completes the future, never an I/O or renewal thread. The pool has
     * one thread for each processor and at least four: move blocking work to an executor of your own.
     */
    CompletableFuture<LockHandle> acquireAsync(LockRequest request, Duration timeout);

    /**
     * Acquires without a thread, calls {@code work}, and releases when the stage that it returns has ended, however it
     * ends. The result then has the stage's outcome, or a {@link LockLostException} if the stage succeeded but the hold
     * had been lost. Cancelling the result gives up waiting; work that has begun keeps the key until it ends.
     */
    default <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
            LockRequest request, Duration timeout, Function<? super LockHandle, ? extends CompletionStage<T>> work) {
        Objects.requireNonNull(work, "work");
        return ScopedHold.run(acquireAsync(request, timeout), work);
    }

    /**
     * Returns only if the backend can serve {@code request}, so that a service can find out at start. It takes nothing, and
     * does not ask the store. A lock that {@linkplain Builder#startLazily started lazily} knows only once it has connected.
     *
     * @throws UnsupportedOperationException if it cannot, naming the alternative
     */
    default void checkSupported(LockRequest request) {}

    /**
     * Asks the store who holds {@code key} and who waits for it.
     *
     * @throws LockStoreException if the store did not answer within the store timeout
     */
    KeyStatus inspect(String key);

    /**
     * Lists up to {@code limit} keys of this namespace that start with {@code prefix} and are held or awaited. It is no
     * snapshot, and which keys are left out past the limit is not defined.
     *
     * @param prefix plain text, not a pattern; empty for every key
     * @param limit from 1 to 1,000
     * @throws LockStoreException if the store did not answer within ten store timeouts
     */
    List<KeyStatus> list(String prefix, int limit);

    /**
     * Takes {@code key} away from the holder that has {@code token}, and so never from a later one. That holder learns
     * of it only at its next renewal: until then, only fencing protects the data.
     *
     * @param token from {@link #inspect} or from the holder's handle
     * @return false if no such holder has the key
     * @throws LockStoreException if the store did not answer within the store timeout
     */
    boolean forceRelease(String key, long token);

    /**
     * Looks at a key's {@linkplain LockHandle#memo() memo}. It takes no lock and makes nothing in the store, so the answer
     * can be out of date, or show a write that a failover then loses.
     *
     * @throws LockStoreException if the store did not answer or refused, or the memo is damaged or in a newer format
     */
    default Optional<String> memo(String key) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement memo(key)");
    }

    /** Adds a listener to a lock that is running. It hears each later event before the listeners that are there. */
    default void addListener(LockListener listener) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement addListener(listener)");
    }

    /** Returns what this client holds and awaits now. It does not ask the store. */
    LockStats stats();

    /**
     * Fails waiters and new calls, and keeps renewing while open handles finish, for {@code grace} at most. Then it
     * marks the rest lost, releases them, and closes what it opened on the backend.
     */
    void close(Duration grace);

    /** Closes with no grace. */
    @Override
    void close();

    /** The settings of a lock. Each setter refuses a bad value at once. */
    final class Builder {
        private final LockBackend backend;
        private final List<LockListener> listeners = new ArrayList<>();
        private String namespace = "";
        private String application = "pid-" + ProcessHandle.current().pid();
        private Duration lease = Duration.ofSeconds(30);
        private Duration storeTimeout = Duration.ofSeconds(2);
        private boolean strictOrder;
        private boolean lazily;
        private boolean inspectOnly;
        private long tokenOffset;

        private Builder(LockBackend backend) {
            this.backend = Objects.requireNonNull(backend, "backend");
        }

        /**
         * Sets the space of keys: only locks with the same namespace exclude each other. By default there is none.
         *
         * @param namespace non-blank text of up to 256 UTF-8 bytes
         */
        public Builder namespace(String namespace) {
            this.namespace = Checks.text("namespace", namespace, 256);
            return this;
        }

        /**
         * Sets the name under which others see this client's claims; by default, the process id. It has no effect on
         * exclusion.
         *
         * @param application non-blank text of up to 64 UTF-8 bytes
         */
        public Builder application(String application) {
            this.application = Checks.text("application", application, 64);
            return this;
        }

        /**
         * Sets how long a crashed holder keeps its key; 30 s by default. A hold is renewed every third of it, and a
         * pause or outage of over half of it can lose the hold. On ZooKeeper the session timeout is the lease.
         *
         * @param lease from 100 ms to 24 h
         */
        public Builder lease(Duration lease) {
            this.lease = Checks.between("lease", lease, Duration.ofMillis(100), Duration.ofHours(24));
            return this;
        }

        /**
         * Sets how long a call waits for a store that does not answer, if its own timeout is shorter, and how long a
         * release does; 2 s by default.
         *
         * @param storeTimeout from 1 ms to 1 h
         */
        public Builder storeTimeout(Duration storeTimeout) {
            this.storeTimeout = Checks.storeTimeout(storeTimeout);
            return this;
        }

        /**
         * Gives every call its own place in the store's line, up to 512 for each key; further calls wait in this client, in
         * order. By default a client's calls share a few places, and a grant serves several of them for about 10 ms, which
         * is far faster on a hot key.
         */
        public Builder strictOrder() {
            this.strictOrder = true;
            return this;
        }

        /**
         * Adds {@code offset} to every token, so that tokens keep rising after a move to another store or a rebuilt
         * one; 0 by default. Every client of a key must use the same offset.
         *
         * @param offset from 0 to 2<sup>62</sup>
         */
        public Builder tokenOffset(long offset) {
            this.tokenOffset = Checks.between("tokenOffset", offset, 0, 1L << 62);
            return this;
        }

        /**
         * Lets {@link #build()} succeed while the store is away. It then waits for the store timeout at most, and goes on
         * trying in the background. Calls fail with {@link LockStoreException} until the start check has passed. A bad
         * setting, or a store that answers and refuses in that time, still fails the build.
         */
        public Builder startLazily() {
            this.lazily = true;
            return this;
        }

        /**
         * Makes a lock for whoever is on call, whose start makes no table, collection or node. It can {@link #inspect},
         * {@link #list}, {@link #forceRelease} and look at a {@link #memo}. Its store has not passed the start check, so
         * every request for a key throws {@link UnsupportedOperationException}.
         */
        public Builder inspectOnly() {
            this.inspectOnly = true;
            return this;
        }

        /** Adds a listener. */
        public Builder listener(LockListener listener) {
            listeners.add(Objects.requireNonNull(listener, "listener"));
            return this;
        }

        /**
         * Connects to the store and returns the lock.
         *
         * @throws LockStoreException if the store cannot be used
         * @throws UnsupportedOperationException if the backend cannot honour a setting
         */
        public DistributedLock build() {
            return LockEngine.start(
                    inspectOnly ? settings -> new InspectedStore(backend.openToInspect(settings)) : backend,
                    new Settings(
                            namespace,
                            application,
                            lease,
                            storeTimeout,
                            strictOrder,
                            tokenOffset,
                            lazily,
                            List.copyOf(listeners)));
        }
    }
}
