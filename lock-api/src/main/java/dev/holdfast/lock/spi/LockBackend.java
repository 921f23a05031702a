package dev.holdfast.lock.spi;

import dev.holdfast.lock.memory.MemoryBackend;

/** Says which store keeps the locks, and how to reach it. It holds no resources until a lock is built over it. */
@FunctionalInterface
public interface LockBackend {

    /** Returns a store of its own in this JVM. It excludes only the locks that are built over the same result. */
    static LockBackend inMemory() {
        return new MemoryBackend();
    }

    /**
     * Connects, and checks that the store can be used. It takes a bounded time, and leaves nothing open if it fails.
     * A lock calls it at its start, and again, with another client id, if the store that it got has thrown an {@link Error}
     * or has long given no good answer. The two are then open side by side. The lock closes each result.
     *
     * @throws dev.holdfast.lock.LockStoreException if the store cannot be used, with the cause and no password. A {@link RefusedException} among the causes says that trying again will not help
     * @throws UnsupportedOperationException if a setting cannot be honoured, naming the alternative
     */
    LockStore open(StoreSettings settings);

    /**
     * Is {@link #open} for a lock that {@linkplain dev.holdfast.lock.DistributedLock.Builder#inspectOnly only inspects}.
     * Override it if {@code open} leaves something in the store, such as a table. The result may be unchecked, so it must
     * never be given a claim.
     */
    default LockStore openToInspect(StoreSettings settings) {
        return open(settings);
    }
}
