package dev.holdfast.lock.simulation;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.StoreSettings;

/** What has really happened to a claim, on both sides of the network. */
final class Ticket {
    final Client client;
    final Claim claim;
    final StoreSettings settings;
    final long joinedAt;

    /** Its join has gone out. */
    boolean sent;
    /** The client has heard that the store does not have it, or has begun to leave. */
    boolean knownOver;
    /** The store has carried out a leave, or has said that it stored nothing. */
    boolean settled;
    /** The store has carried out a leave, and no join since. */
    boolean absent;
    /** The store has carried out its join. */
    boolean stored;
    /** The store has granted it. */
    boolean granted;
    /** Whether a durable write to the journal has found it granted. */
    boolean grantedDurably;
    /** Its connection has been closed. */
    boolean cutOff;

    private long firstLeave = Long.MAX_VALUE;
    private long lastLeave;

    Ticket(Client client, Claim claim, StoreSettings settings, long joinedAt) {
        this.client = client;
        this.claim = claim;
        this.settings = settings;
        this.joinedAt = joinedAt;
    }

    void leaving(long now) {
        firstLeave = Math.min(firstLeave, now);
        lastLeave = now;
    }

    /** Returns whether the client went on sending leaves until the claim must have expired. */
    boolean wasOutwaited() {
        return lastLeave - firstLeave > settings.lease().toNanos();
    }

    @Override
    public String toString() {
        return claim.id() + " (" + claim.mode() + " on " + claim.key() + ")";
    }
}
