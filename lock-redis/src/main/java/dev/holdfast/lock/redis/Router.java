package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes each request to the primary that serves its key, and follows slots when they move. It has no lock: whatever a
 * thread fails to do, the next tick of its timer does.
 */
final class Router {
    private static final Logger LOG = LoggerFactory.getLogger(Router.class);
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);
    private static final Duration TICK = Duration.ofMillis(100);
    private static final Duration REDIRECT_PAUSE = Duration.ofMillis(20);

    final Connector connector;
    final Threads threads;
    final Warnings warnings;
    final KnownReplicas known;
    final int replicaAcks;
    final long lease;
    /** How long a server may be silent before its connection is replaced. */
    final long patience;

    final long lookUpPeriod;

    private final Map<String, Primary> primaries = new ConcurrentHashMap<>();
    private final Attempts refreshing;
    private final AtomicInteger epoch = new AtomicInteger();
    private volatile int epochInWhichSlotsMix = -1;
    private volatile long refreshedAt = System.nanoTime();
    private volatile boolean startedOnReplica;
    private volatile boolean started;
    private volatile boolean closed;

    Router(
            Connector connector,
            Threads threads,
            Warnings warnings,
            StoreSettings settings,
            KnownReplicas known,
            int replicaAcks) {
        this.connector = connector;
        this.threads = threads;
        this.warnings = warnings;
        this.known = known;
        this.replicaAcks = replicaAcks;
        this.lease = settings.lease().toNanos();
        this.patience = Math.max(SECOND, Math.min(settings.storeTimeout().toNanos(), lease / 3));
        this.lookUpPeriod = Primary.lookUpPeriod(lease).toNanos();
        this.refreshing = new Attempts(this, this::refresh);
        threads.every(TICK, this::tick);
    }

    /** Starts to time connections out. Until then the check at start sets the limit, since a cold JVM is slow. */
    void started() {
        started = true;
    }

    boolean isStarted() {
        return started;
    }

    /** Returns a number that changes when the address has led to another server, of which nothing is known yet. */
    int epoch() {
        return epoch.get();
    }

    void serverChanged() {
        if (!connector.isCluster()) {
            epoch.incrementAndGet();
        }
    }

    /** Returns whether one script call may have keys of several slots. */
    boolean slotsMix() {
        return epochInWhichSlotsMix == epoch.get();
    }

    void slotsMixIn(int epoch) {
        epochInWhichSlotsMix = epoch;
    }

    /** Throws, unless the lock was set up on a writable replica. Any other is a primary that has been demoted. */
    void metReplica() {
        if (connector.isCluster()) {
            return;
        }
        if (!started) {
            startedOnReplica = true;
            warnings.add("This Redis is a replica, whose writes reach no other server and are lost when it"
                    + " synchronises, so a key can have two holders. Give the primary's address");
        } else if (!startedOnReplica) {
            throw new ErrorReply("READONLY The server has become a replica");
        }
    }

    CompletableFuture<String> send(Request request) {
        primaryOf(request.keys()).prompt.submit(List.of(request));
        return request.reply();
    }

    /** Sends requests together, so that they share script calls. */
    void send(List<Request> requests, boolean confirmed) {
        requests.stream()
                .collect(Collectors.groupingBy(request -> primaryOf(request.keys())))
                .forEach((primary, own) -> primary.pipeline(confirmed).submit(own));
    }

    boolean needsReplicas(List<String> keys) {
        return primaryOf(keys).needsReplicas();
    }

    /** Returns the reply to a request that was sent promptly, or if that grants, to its renewal once replicas have it. */
    CompletableFuture<String> confirm(Request request, Supplier<Request> renewal) {
        return request.reply().thenCompose(reply -> {
            if (!reply.startsWith("granted") || !needsReplicas(request.keys())) {
                return request.reply();
            }
            Request again = renewal.get();
            primaryOf(again.keys()).confirmed.submit(List.of(again));
            return again.reply();
        });
    }

    List<Primary> primaries() {
        return connector.primaries().stream().map(this::primaryAt).toList();
    }

    Primary primaryOf(List<String> keys) {
        return primaryAt(connector.isCluster() ? connector.primaryOf(KeyNames.slot(keys)) : Connector.ONLY);
    }

    /** Sends requests again that a cluster turned away unrun. */
    void redirect(List<Request> requests, boolean confirmed, ErrorReply error) {
        refreshSoon();
        if (System.nanoTime() - requests.get(0).madeAt() > patience) {
            Request.fail(requests, error);
            return;
        }
        threads.after(REDIRECT_PAUSE, () -> {
            try {
                send(requests, confirmed);
            } catch (Throwable e) {
                Request.fail(requests, e);
            }
        });
    }

    void refreshSoon() {
        if (connector.isCluster() && !closed && System.nanoTime() - refreshedAt > 2 * REDIRECT_PAUSE.toNanos()) {
            refreshing.begin();
        }
    }

    void close() {
        closed = true;
        try (threads;
                connector) {
            primaries.keySet().forEach(this::forget);
        } finally {
            threads.interrupt(); // those that still wait for a dead host
        }
    }

    private void tick() {
        long now = System.nanoTime();
        for (Primary primary : primaries.values()) {
            if (started) {
                primary.watch(now);
            }
            primary.pump();
        }
        if (started && now - refreshedAt > lookUpPeriod) {
            refreshSoon();
        }
    }

    private void refresh() {
        try {
            refreshedAt = System.nanoTime();
            connector.refresh();
            List<String> current = connector.primaries();
            primaries.keySet().stream()
                    .filter(address -> !current.contains(address))
                    .forEach(address -> {
                        forget(address);
                        known.forget(address, lease);
                    });
        } catch (RuntimeException e) {
            LOG.debug("The cluster's layout could not be read, so the known one stays", e);
        } finally {
            refreshedAt = System.nanoTime();
        }
    }

    private Primary primaryAt(String address) {
        Primary primary = primaries.computeIfAbsent(address, at -> new Primary(at, this));
        if (closed) {
            primary.close();
        }
        return primary;
    }

    private void forget(String address) {
        Primary old = primaries.remove(address);
        if (old != null) {
            old.close();
        }
    }
}
