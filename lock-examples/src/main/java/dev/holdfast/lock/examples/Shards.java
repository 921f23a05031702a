package dev.holdfast.lock.examples;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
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
    private final NavigableMap<String, LockHandle> own = new TreeMap<>();
    private @Nullable LockHandle membership;

    Shards(DistributedLock lock, List<String> keys) {
        this.lock = lock;
        this.keys = List.copyOf(keys);
    }

    /** Returns the keys to work on, with their holds. They end when the lock is closed. */
    Map<String, LockHandle> rebalance() {
        if (membership == null || !membership.isHeld()) {
            membership = lock.acquire(MEMBERS, Duration.ofSeconds(5));
        }
        int members = Math.max(1, lock.inspect("shard-members").holders().size());
        int share = (keys.size() + members - 1) / members;
        own.values().removeIf(hold -> !hold.isHeld());
        while (own.size() > share) {
            own.pollLastEntry().getValue().release();
        }
        for (String key : keys) {
            if (own.size() < share && !own.containsKey(key)) {
                lock.tryAcquire(LockRequest.exclusive(key).nonReentrant(), Duration.ZERO)
                        .ifPresent(hold -> own.put(key, hold));
            }
        }
        return Map.copyOf(own);
    }
}
