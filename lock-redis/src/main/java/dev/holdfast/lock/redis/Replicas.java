package dev.holdfast.lock.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.List;

/**
 * How many replicas must acknowledge a grant, on the server of one replication history. A promoted replica or a restarted
 * server has a new history, and owes nothing to the old one's replicas.
 *
 * <p>Unless the number is fixed, it is one once a replica has acknowledged anything. A primary whose replicas vanish may
 * have been deposed, so it is held to that for one more lease, which ends every hold that it granted, and then until a new
 * connection has looked it up. Where INFO leaves it open whether a replica would acknowledge, one grant after each greeting
 * probes that with a short WAIT.
 */
final class Replicas {
    /** The setting that is no fixed number. */
    static final int AUTOMATIC = -1;

    /** The replication id, or empty where INFO has not told it. */
    final String history;

    private final int setting;
    private final long lease;
    /** The history of the server from which this one was promoted. */
    @GuardedBy("this")
    private String promotedFrom = "";

    @GuardedBy("this")
    private boolean present;

    @GuardedBy("this")
    private boolean everPresent;

    @GuardedBy("this")
    private boolean vanished;

    @GuardedBy("this")
    private long vanishedAt;

    @GuardedBy("this")
    private boolean blind;

    @GuardedBy("this")
    private boolean unsure = true;

    @GuardedBy("this")
    private boolean probed;

    @GuardedBy("this")
    private boolean waitRefused;

    private volatile int required;

    Replicas(int setting, long lease, String history) {
        this.setting = setting;
        this.lease = lease;
        this.history = history;
        decide();
    }

    /**
     * Returns those of the server that has taken this one's place. It may be one that was deposed, by a stale address.
     *
     * @param other what the primary's other pipeline knows
     */
    @SuppressWarnings("GuardedBy") // no other thread has the new one yet
    Replicas succeededBy(String history, Replicas other) {
        Replicas next = new Replicas(setting, lease, history);
        for (Replicas known : List.of(this, other)) {
            synchronized (known) {
                next.everPresent |= known.everPresent;
                next.present |= !history.isEmpty() && history.equals(known.promotedFrom);
            }
        }
        return next;
    }

    int required() {
        return required;
    }

    /** Returns how many are known to be needed, which leaves a probe out. */
    synchronized int acknowledging() {
        return isProbing() ? 0 : required;
    }

    /** Returns whether INFO says nothing of replicas. */
    synchronized boolean isBlind() {
        return blind;
    }

    /** Returns whether this server could be failed over, with no acknowledgement to reveal it. */
    synchronized boolean couldBeDeposedUnnoticed() {
        return acknowledging() == 0 && (everPresent || blind);
    }

    /** Returns whether the next WAIT only asks whether there are replicas at all. */
    synchronized boolean isProbing() {
        return setting == AUTOMATIC && unsure && !present;
    }

    synchronized void onGreeting(boolean waitRefused) {
        this.waitRefused = waitRefused;
        probed = false;
        decide();
    }

    synchronized void onInfo(Info info, long now, long lookedUpAt) {
        blind = !info.tellsOfReplicas();
        promotedFrom = info.get("master_replid2");
        boolean seen = info.hasAcknowledgingReplica();
        unsure = !seen && info.mayHaveReplica();
        probed &= unsure;
        if (!blind) {
            observe(seen, now, lookedUpAt);
        }
        decide();
    }

    /** Takes the count of a WAIT that followed a write. */
    synchronized void onWait(int asked, long count, long now, long lookedUpAt) {
        if (count > 0 || (blind && asked > 0)) {
            observe(count > 0, now, lookedUpAt);
        }
        probed |= asked > 0;
        decide();
    }

    @GuardedBy("this")
    private void observe(boolean seen, long now, long lookedUpAt) {
        if (present && !seen && !vanished) {
            vanishedAt = now;
        }
        vanished = present && !seen;
        present = seen || (vanished && lookedUpAt - vanishedAt < lease);
        everPresent |= seen;
    }

    @GuardedBy("this")
    private void decide() {
        required = setting != AUTOMATIC ? setting : !waitRefused && (present || (unsure && !probed)) ? 1 : 0;
    }
}
