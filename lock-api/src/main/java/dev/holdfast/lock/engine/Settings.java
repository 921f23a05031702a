package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockListener;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.List;

/** What the builder collected. */
public record Settings(
        String namespace,
        String application,
        Duration lease,
        Duration storeTimeout,
        boolean strictOrder,
        long tokenOffset,
        boolean lazy,
        List<LockListener> listeners) {

    /** With a heartbeat every third of it, dead waiters delay the line by 4 s at most. */
    private static final Duration WAITING_LEASE = Duration.ofSeconds(3);

    Duration waitingLease() {
        return lease.compareTo(WAITING_LEASE) < 0 ? lease : WAITING_LEASE;
    }

    StoreSettings forStore(String clientId) {
        return new StoreSettings(namespace, clientId, lease, waitingLease(), storeTimeout, strictOrder);
    }
}
