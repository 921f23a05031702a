package dev.holdfast.lock.spi;

import java.time.Duration;

/**
 * What a store needs to know of its lock.
 *
 * @param namespace any text of up to 256 UTF-8 bytes, or empty for none. No two pairs of namespace and key may share a
 *     line
 * @param clientId unique to this lock, and made of {@code 0-9a-z}
 * @param lease how long a granted claim lives after its join or renewal
 * @param waitingLease how long a waiting claim does; never longer than {@code lease}
 * @param storeTimeout how long callers wait for an answer by default. One request may ask for longer
 * @param strictOrder whether the user asked that every call be served in the order of its arrival
 */
public record StoreSettings(
        String namespace,
        String clientId,
        Duration lease,
        Duration waitingLease,
        Duration storeTimeout,
        boolean strictOrder) {

    /** Returns how long a connection may be silent before it is given up: the store timeout, from a second to the lease. */
    public Duration patience() {
        return bounded(storeTimeout);
    }

    /** Is {@link #patience()} for a request about one claim, whose call may have asked for longer. */
    public Duration patience(Claim claim) {
        return bounded(claim.storeTimeout()
                .filter(own -> own.compareTo(storeTimeout) > 0)
                .orElse(storeTimeout));
    }

    private Duration bounded(Duration timeout) {
        return Duration.ofMillis(Math.max(1_000, Math.min(timeout.toMillis(), lease.toMillis())));
    }
}
