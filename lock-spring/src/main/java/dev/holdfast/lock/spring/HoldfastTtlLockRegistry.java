package dev.holdfast.lock.spring;

import java.time.Duration;
import java.util.Objects;
import org.springframework.integration.support.locks.DistributedLock;
import org.springframework.integration.support.locks.ExpirableLockRegistry;
import org.springframework.integration.support.locks.RenewableLockRegistry;
import org.springframework.scheduling.TaskScheduler;

/**
 * A {@link HoldfastLockRegistry} whose locks take a time to live, for Spring Integration 7 and later. The time to live is
 * the hold's {@link dev.holdfast.lock.LockRequest#holdAtMost holdAtMost}. A lock that is first taken without one lasts
 * until it is unlocked, and a crashed holder's key is free within a lease either way.
 */
public final class HoldfastTtlLockRegistry
        implements ExpirableLockRegistry<DistributedLock>, RenewableLockRegistry<DistributedLock> {
    private final HoldfastLockRegistry registry;
    private volatile boolean renewsItself;

    /** Makes a registry with the keys of {@code registry}. */
    public HoldfastTtlLockRegistry(HoldfastLockRegistry registry) {
        this.registry = Objects.requireNonNull(registry, "registry");
    }

    /**
     * Returns the lock of {@code key}. Unlocking it after a loss, or after its time to live, throws {@link
     * java.util.ConcurrentModificationException}, as with Spring's own registries.
     */
    @Override
    public DistributedLock obtain(Object key) {
        return lockOf(key);
    }

    /** Does nothing: no lock is cached, so none needs to expire. */
    @Override
    public void expireUnusedOlderThan(long age) {}

    /** Is {@link #renewLock(Object, Duration)} with the time to live that the lock was taken with. */
    @Override
    public void renewLock(Object key) {
        lockOf(key).renew(null);
    }

    /**
     * Has the store confirm this thread's hold, and lets it live for {@code ttl} from now.
     *
     * @throws IllegalMonitorStateException if this thread has not locked {@code key}
     * @throws IllegalStateException if the hold was lost, or has outlived its time
     */
    @Override
    public void renewLock(Object key, Duration ttl) {
        lockOf(key).renew(Objects.requireNonNull(ttl, "ttl"));
    }

    /** Makes later locks last until they are unlocked, whatever their time to live. The scheduler is not needed for that. */
    @Override
    public void setRenewalTaskScheduler(TaskScheduler scheduler) {
        renewsItself = true;
    }

    private TtlLock lockOf(Object key) {
        return new TtlLock(registry, registry.request(key), () -> renewsItself);
    }
}
