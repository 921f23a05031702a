package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How long the database may be silent before a connection is given up. */
record Patience(StoreSettings settings) {
    private static final long SHORTEST_MILLIS = 1_000;

    long millis() {
        return bounded(settings.storeTimeout());
    }

    /** Is for a statement about one claim, whose call may have asked for longer. */
    long millis(@Nullable Claim claim) {
        return claim == null
                ? millis()
                : Math.max(millis(), claim.storeTimeout().map(this::bounded).orElse(0L));
    }

    /** Leaves time to send a renewal again on another connection. */
    long mostForRenewal() {
        return bounded(settings.lease().dividedBy(3));
    }

    /** An answer that takes longer than the lease is of no use. */
    private long bounded(Duration timeout) {
        return Math.max(
                SHORTEST_MILLIS, Math.min(timeout.toMillis(), settings.lease().toMillis()));
    }
}
