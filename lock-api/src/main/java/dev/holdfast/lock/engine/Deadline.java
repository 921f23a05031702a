package dev.holdfast.lock.engine;

import static dev.holdfast.lock.engine.EngineState.MILLISECOND;

import java.time.Duration;

/** How long the store can be trusted to keep a claim: the time at which a request was <em>sent</em>, plus what its answer promised. */
final class Deadline {
    private volatile long time;
    /** When the request behind it was sent. */
    private long confirmedAt;

    private long promise;

    Deadline(long now) {
        this.time = now;
        this.confirmedAt = now;
    }

    long time() {
        return time;
    }

    /** Returns how often to renew. */
    long period() {
        return promise / 3;
    }

    long nextRenewal() {
        return Renewals.nextSlot(confirmedAt, period());
    }

    /** May be called without the guard. */
    boolean isAhead(long now) {
        return now - time < 0;
    }

    /** Returns whether half of the promise is left. That outlasts a pause or outage of a quarter, and the renewal after it. */
    boolean hasHalfLeft(long now) {
        return time - now >= promise / 2;
    }

    /** Returns whether as much is left as a holder has that is renewed on time, under a promise of {@code lease}. */
    boolean covers(long lease, long now) {
        return time - now >= Math.max(lease, promise) / 5 * 3;
    }

    void promised(Duration remaining, long sentAt) {
        long promised = Checks.waitNanos(remaining);
        // The margin is for clocks that drift apart, and for stores that count in whole milliseconds.
        long usable = promised - promised / 20 - 2 * MILLISECOND;
        if (sentAt + usable - time >= 0) {
            time = sentAt + usable;
            confirmedAt = sentAt;
            promise = promised;
        }
    }

    /** Takes word that the store has made more of the request behind the deadline than its answer promised. */
    void extended(Duration lease) {
        promised(lease, confirmedAt);
    }
}
