package dev.holdfast.lock.examples;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Spreads keys over the instances that run. Each shows itself with a shared hold, and keeps its share of the keys. Call
 * {@link #rebalance} every few seconds, between two rounds of work, on the thread that does the work.
 */
final class Shards {
    private static final LockRequest MEMBERS =
            LockRequest.shared("shard-members").nonReentrant();

    private final DistributedLock lock;
    private final List<String> keys;
    private final List<LockHandle> own = new ArrayList<>();
    private @Nullable LockHandle membership;

    Shards(DistributedLock lock, List<String> keys) {
        this.lock = lock;
        this.keys = List.copyOf(keys);
    }

    /** Returns the holds to work on. They end when the lock is closed. */
    List<LockHandle> rebalance() {
        if (membership == null || !membership.isHeld()) {
            membership = lock.acquire(MEMBERS, Duration.ofSeconds(5));
        }
        int members = Math.max(1, lock.inspect("shard-members").holders().size());
        int share = (keys.size() + members - 1) / members;
        own.removeIf(hold -> !hold.isHeld());
        while (own.size() > share) {
            own.remove(own.size() - 1).release();
        }
        for (int i = 0; i < keys.size() && own.size() < share; i++) {
            lock.tryAcquire(LockRequest.exclusive(keys.get(i)).nonReentrant(), Duration.ZERO)
                    .ifPresent(own::add);
        }
        return List.copyOf(own);
    }
}
