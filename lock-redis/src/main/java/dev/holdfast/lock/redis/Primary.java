package dev.holdfast.lock.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.concurrent.TimeUnit;

/**
 * One primary, with two pipelines. The prompt one carries everything that needs no replica. On the confirmed one, each flight
 * ends with a WAIT, which blocks only that pipeline. WAIT covers only its own connection's writes, so a grant is confirmed by
 * renewing it there: that write comes after the grant in the replication stream, whoever made the grant.
 *
 * <p>During a failover the pipelines can lead to different servers. So each judges its replies by its own server's {@link
 * Replicas}, which they share only while the replication history is the same.
 *
 * <p>A cluster's primary stops by itself when it is deposed. Any other may go on answering on its old connections, so its
 * address is looked up again and again.
 */
final class Primary {
    private static final int PROMPT_FLIGHTS = 2;
    private static final long ALERT_LOOK_UP = TimeUnit.MILLISECONDS.toNanos(500);

    final String address;
    final Pipeline prompt;
    final Pipeline confirmed;
    /** What the server last said of itself. */
    volatile Info server = Info.NONE;

    private final Router router;
    private volatile Replicas ofPrompt;
    private volatile Replicas ofConfirmed;
    private volatile long alertUntil = System.nanoTime();

    @GuardedBy("this")
    private boolean identified;

    Primary(String address, Router router) {
        this.address = address;
        this.router = router;
        this.ofPrompt = router.known.recall(address, router.replicaAcks, router.lease);
        this.ofConfirmed = ofPrompt;
        this.prompt = newPipeline(false, PROMPT_FLIGHTS);
        this.confirmed = newPipeline(true, 1);
    }

    /** Returns how often to ask again where the primaries are, so that a deposed one's holders learn of it in a lease. */
    static Duration lookUpPeriod(long lease) {
        return Duration.ofNanos(Math.max(ALERT_LOOK_UP, Math.min(lease / 2, TimeUnit.SECONDS.toNanos(30))));
    }

    Pipeline pipeline(boolean waits) {
        return waits ? confirmed : prompt;
    }

    Replicas replicas(boolean waits) {
        return waits ? ofConfirmed : ofPrompt;
    }

    /** Returns whether a grant on the prompt pipeline counts only once it is confirmed. */
    boolean needsReplicas() {
        return ofPrompt.required() > 0;
    }

    void watch(long now) {
        prompt.watch(now);
        confirmed.watch(now);
        if (!router.connector.isCluster()) {
            long period = now - alertUntil < 0 ? ALERT_LOOK_UP : router.lookUpPeriod;
            prompt.lookUpIfNotSince(now - period);
            confirmed.lookUpIfNotSince(now - period);
            if (ofPrompt.couldBeDeposedUnnoticed()) {
                prompt.retireIfOlderThan(now - router.lease);
            }
        }
    }

    void pump() {
        prompt.pump();
        confirmed.pump();
    }

    void close() {
        try {
            prompt.close();
        } finally {
            confirmed.close();
        }
    }

    /** Sends nothing more on the present connections. */
    void lookUpAgain() {
        prompt.retire();
        confirmed.retire();
        router.refreshSoon();
    }

    /** Looks the address up often for a while, since it moves some time after a promotion. */
    void expectMove() {
        alertUntil = System.nanoTime() + router.lookUpPeriod;
    }

    /** Notes a pipeline's history. If its server is not the other pipeline's, one of them is stale, and the other looks again. */
    synchronized Replicas identify(boolean waits, String history) {
        Replicas own = replicas(waits);
        Replicas others = replicas(!waits);
        if (history.equals(others.history)) {
            own = others;
        } else if (!history.equals(own.history)) {
            own = own.succeededBy(history, others);
            pipeline(!waits).retire();
            if (identified) {
                router.serverChanged();
            }
        }
        identified = true;
        if (waits) {
            ofConfirmed = own;
        } else {
            ofPrompt = own;
            router.known.remember(address, router.lease, own);
        }
        return own;
    }

    private Pipeline newPipeline(boolean waits, int flights) {
        Pipeline.Owner owner = new Pipeline.Owner() {
            @Override
            public Session open(Runnable onBreak) {
                long lookedUpAt = System.nanoTime();
                return new Session(router, Primary.this, waits, router.connector.open(address, onBreak), lookedUpAt);
            }

            @Override
            public void connectionFailed() {
                router.refreshSoon();
            }
        };
        return new Pipeline(owner, router, flights);
    }
}
