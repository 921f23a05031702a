package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.recipes.KeyLock;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import org.springframework.integration.support.locks.ExpirableLockRegistry;
import org.springframework.integration.support.locks.RenewableLockRegistry;
import org.springframework.scheduling.TaskScheduler;

/**
 * Spring Integration's lock registry over a {@link DistributedLock}. Its locks are {@link KeyLock}s: re-entrant, renewed
 * while held, and not tied to transactions. Locking one again asks the store whether it is still held, as Spring's own
 * registries do, which is how a leader initiator learns of a loss.
 *
 * @see HoldfastTtlLockRegistry
 */
public final class HoldfastLockRegistry implements ExpirableLockRegistry<Lock>, RenewableLockRegistry<Lock> {
    private final DistributedLock lock;
    private final String keyPrefix;

    /** Makes a registry whose keys start with {@code keyPrefix}, which may be empty. */
    public HoldfastLockRegistry(DistributedLock lock, String keyPrefix) {
        this.lock = Objects.requireNonNull(lock, "lock");
        this.keyPrefix = Objects.requireNonNull(keyPrefix, "keyPrefix");
    }

    /** Returns the lock of {@code key}, whose {@code toString()} must be the same in every process. */
    @Override
    public Lock obtain(Object key) {
        return view(request(key));
    }

    /** Does nothing: no lock is cached, so none needs to expire. */
    @Override
    public void expireUnusedOlderThan(long age) {}

    /**
     * Has the store confirm this thread's hold, which is renewed anyway.
     *
     * @throws IllegalMonitorStateException if this thread has not locked {@code key}
     * @throws IllegalStateException if the hold was lost
     */
    @Override
    public void renewLock(Object key) {
        LockHandle handle = view(request(key)).handle();
        renewing(handle::confirm);
    }

    /** Is {@link #renewLock(Object)}: this registry's locks have no time to live, and last until they are unlocked. */
    @Override
    public void renewLock(Object key, Duration ttl) {
        renewLock(key);
    }

    /** Does nothing: every hold is renewed, with no scheduler. */
    @Override
    public void setRenewalTaskScheduler(TaskScheduler scheduler) {}

    LockRequest request(Object key) {
        return LockRequest.exclusive(keyPrefix + Objects.requireNonNull(key, "key"));
    }

    KeyLock view(LockRequest request) {
        return KeyLock.of(lock, request).confirmingReentry();
    }

    /** Reports a loss as Spring's own registries do. */
    static void renewing(Runnable renewal) {
        try {
            renewal.run();
        } catch (LockLostException e) {
            throw new IllegalStateException("Could not renew the lock: " + e.getMessage(), e);
        }
    }
}
