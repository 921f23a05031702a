package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.Claim;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A client's one subscription, on which it hears of hand-overs. Messages are for speed only: without a subscription
 * waiters poll. A subscription can die silently, so it is made again when a waiter finds a grant that no message brought,
 * and when the address has led to another server. A refusal holds for 30 s.
 */
final class WakeUps {
    private static final Logger LOG = LoggerFactory.getLogger(WakeUps.class);
    private static final Duration POLL = Duration.ofMillis(25);
    private static final Duration HEARTBEAT_ONLY = Duration.ofHours(1);
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final long REFUSAL_HOLDS = TimeUnit.SECONDS.toNanos(30);
    /** The claim's id, the token, and a mark if the grant has its whole lease. */
    private static final Pattern HAND_OVER = Pattern.compile("([^ +]+)\\S* (\\d+)( \\+)?");

    private final Router router;
    private final String channel;
    private final Listener onHandOver;
    private final Attempts subscribing;
    private final Map<String, Claim> waiting = new ConcurrentHashMap<>();
    private final AtomicReference<@Nullable Subscription> subscription = new AtomicReference<>();
    private final CompletableFuture<Boolean> firstAttempt = new CompletableFuture<>();
    private volatile boolean stopped;
    private volatile long pausedUntil = System.nanoTime();
    private volatile long heardAt = System.nanoTime();

    interface Listener {
        void handedOver(Claim claim, long token, boolean withLease);
    }

    private record Subscription(Runnable end, int epoch) {}

    WakeUps(Router router, String channel, Listener onHandOver) {
        this.router = router;
        this.channel = channel;
        this.onHandOver = onHandOver;
        this.subscribing = new Attempts(router, this::subscribe);
    }

    /** Subscribes, and keeps doing so. The result is false if the server refuses. */
    CompletableFuture<Boolean> start() {
        subscribeIfNeeded();
        router.threads.every(Duration.ofMillis(250), this::subscribeIfNeeded);
        return firstAttempt;
    }

    /** Has waiters poll for a while. */
    void pause() {
        pausedUntil = System.nanoTime() + REFUSAL_HOLDS;
        end(subscription.get());
    }

    void stop() {
        stopped = true;
        end(subscription.get());
    }

    /** Returns how long a waiter may go without asking. */
    Duration poll() {
        return subscription.get() == null ? POLL : HEARTBEAT_ONLY;
    }

    void add(Claim claim) {
        waiting.put(claim.id(), claim);
    }

    boolean isWaiting(Claim claim) {
        return waiting.containsKey(claim.id());
    }

    boolean remove(Claim claim) {
        return waiting.remove(claim.id()) != null;
    }

    /** Notes that a waiter learnt of its grant by asking. Its message should be close behind, or just have come. */
    void expectMessage() {
        long now = System.nanoTime();
        Subscription current = subscription.get();
        if (now - heardAt > SECOND.toNanos() && current != null) {
            heardAt = now;
            router.threads.after(SECOND, () -> {
                if (heardAt == now) {
                    end(current);
                }
            });
        }
    }

    private boolean isWanted() {
        return !stopped && System.nanoTime() - pausedUntil >= 0;
    }

    private void subscribeIfNeeded() {
        Subscription current = subscription.get();
        if (current != null && current.epoch != router.epoch()) {
            end(current);
        }
        if (isWanted() && subscription.get() == null) {
            subscribing.begin();
        }
    }

    private void subscribe() {
        try {
            int epoch = router.epoch();
            CompletableFuture<Boolean> broken = new CompletableFuture<>();
            Subscription made = new Subscription(
                    router.connector.subscribe(channel, message -> hear(message, epoch), () -> broken.complete(true)),
                    epoch);
            if (!subscription.compareAndSet(null, made)) {
                made.end.run();
            } else if (isWanted()) {
                broken.thenRun(() -> end(made));
            } else {
                end(made);
            }
            firstAttempt.complete(true);
        } catch (Throwable e) {
            if (e instanceof ErrorReply error && !error.isPassing()) {
                pause();
                if (!error.mentions("OOM ")) { // a full Redis 8.8 refuses SUBSCRIBE, but no right is missing
                    firstAttempt.complete(false);
                }
            }
            firstAttempt.completeExceptionally(e);
            LOG.debug("Subscribing to {} failed. Waiters poll meanwhile", channel, e);
        }
    }

    private void end(@Nullable Subscription ending) {
        if (ending != null && subscription.compareAndSet(ending, null)) {
            ending.end.run();
            if (!stopped) {
                waiting.values().forEach(Claim::recheck); // which starts their polling
            }
        }
    }

    /** A message from an earlier server is no word of a grant. */
    private void hear(String message, int epoch) {
        heardAt = System.nanoTime();
        Matcher words = HAND_OVER.matcher(message);
        Claim claim = words.matches() && epoch == router.epoch() ? waiting.remove(words.group(1)) : null;
        if (claim != null) {
            onHandOver.handedOver(claim, Long.parseLong(words.group(2)), words.group(3) != null);
        }
    }
}
