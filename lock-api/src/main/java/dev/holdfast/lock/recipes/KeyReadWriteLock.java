package dev.holdfast.lock.recipes;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import java.util.concurrent.locks.ReadWriteLock;

/**
 * A key as a re-entrant {@link ReadWriteLock}. Readers and writers stand in one line, so neither starves.
 *
 * <p>A writer may take the read lock and then give up the write lock, but the key stays exclusive until it gives up both.
 * A reader that asks for the write lock gets false from {@code tryLock}, and otherwise an {@link
 * IllegalStateException} in place of a deadlock.
 */
public final class KeyReadWriteLock implements ReadWriteLock {
    private final KeyLock read;
    private final KeyLock write;

    private KeyReadWriteLock(KeyLock read, KeyLock write) {
        this.read = read;
        this.write = write;
    }

    /** Returns the read-write lock of {@code key}. Its write lock is {@link KeyLock#of(DistributedLock, String)}. */
    public static KeyReadWriteLock of(DistributedLock client, String key) {
        return new KeyReadWriteLock(KeyLock.of(client, LockRequest.shared(key)), KeyLock.of(client, key));
    }

    @Override
    public KeyLock readLock() {
        return read;
    }

    @Override
    public KeyLock writeLock() {
        return write;
    }
}
