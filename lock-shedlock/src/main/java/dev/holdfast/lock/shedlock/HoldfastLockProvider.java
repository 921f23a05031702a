package dev.holdfast.lock.shedlock;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Arguments;
import java.time.Duration;
import java.util.Optional;
import net.javacrumbs.shedlock.core.ExtensibleLockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.jspecify.annotations.Nullable;

/**
 * Lets {@code @SchedulerLock} code run unchanged on a Holdfast lock. A lock's name is its key.
 *
 * <p>The key is renewed while its task runs, up to {@code lockAtMostFor}. So a crashed instance frees it within a lease, and
 * that limit can be as long as the slowest run. {@code lockAtLeastFor} is a {@linkplain LockHandle#memo() memo} on the key,
 * which outlasts a crash. On a backend without memos the key is held for that long instead, while this process lives.
 *
 * <p>An outage throws {@link dev.holdfast.lock.LockStoreException}, and is never taken for a lock that is busy.
 */
public final class HoldfastLockProvider implements ExtensibleLockProvider {
    private final DistributedLock lock;
    private final @Nullable LockProvider old;

    private HoldfastLockProvider(DistributedLock lock, @Nullable LockProvider old) {
        this.lock = lock;
        this.old = old;
    }

    /** Returns a provider over a lock, which it never closes. */
    public static HoldfastLockProvider of(DistributedLock lock) {
        return new HoldfastLockProvider(Arguments.present("lock", lock), null);
    }

    /**
     * Returns a provider for a rolling deploy, which runs a task only when it also has the old provider's lock. So it excludes
     * both the instances that use only that one, and those that use only Holdfast. A lock can then be extended if the old
     * one can.
     */
    public HoldfastLockProvider alsoTaking(LockProvider old) {
        return new HoldfastLockProvider(lock, Arguments.present("old", old));
    }

    @Override
    public Optional<SimpleLock> lock(LockConfiguration terms) {
        LockRequest request = LockRequest.exclusive(terms.getName())
                .holdAtMost(TaskLock.LONGEST)
                .nonReentrant();
        return lock.tryAcquire(request, Duration.ZERO).flatMap(held -> TaskLock.begin(terms, held, old));
    }
}
