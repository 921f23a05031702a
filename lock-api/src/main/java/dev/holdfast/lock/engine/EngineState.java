package dev.holdfast.lock.engine;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.LockBackend;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What the parts of one engine share. All that is mutable here, and in those parts, is under {@link #guard}.
 *
 * <p>A call, a claim, a departure or an errand is registered before anything is done for it, and until nothing is left to
 * do. All else can be derived from those, and {@link #repair} does so after a throw. So no single line has to be safe.
 */
final class EngineState implements Guard.Mender {
    static final Logger LOG = LoggerFactory.getLogger(DistributedLock.class);
    static final Logger LOSS_LOG = LoggerFactory.getLogger(Handle.class);
    static final long MILLISECOND = 1_000_000;
    static final CompletableFuture<Boolean> DONE = CompletableFuture.completedFuture(true);

    final Settings settings;
    final Environment environment;
    final Guard guard = new Guard(this);
    final TimerQueue timers;
    final Events events;
    final Links links;
    final Renewals renewals;
    final Departures departures;
    final Holds holds;
    final Deadlocks deadlocks;
    final Calls calls = new Calls(this);
    final KeyLines lines;
    final Errands errands;
    /** How often a waiting claim is renewed at least. */
    final long heartbeat;

    /** The claims that have not ended. */
    Set<LiveClaim> claims = new LinkedHashSet<>();

    private final RepairPace repairs;
    private long lastNumber;

    EngineState(Settings settings, Environment environment, LockBackend backend) {
        this.settings = settings;
        this.environment = environment;
        this.events = new Events(settings.listeners(), environment.listeners());
        this.holds = new Holds(guard);
        this.deadlocks = new Deadlocks(holds);
        this.timers = new TimerQueue(environment, guard, holds::forgetUnreachable);
        this.heartbeat = settings.waitingLease().toNanos() / 3;
        this.links = new Links(this, backend);
        this.renewals = new Renewals(this);
        this.departures = new Departures(this);
        this.lines = new KeyLines(this);
        this.errands = new Errands(this);
        this.repairs = new RepairPace(settings.lease().toNanos(), now());
    }

    long now() {
        return environment.nanoTime();
    }

    long nextNumber() {
        return ++lastNumber;
    }

    long storeTimeout(LockRequest request) {
        return request.storeTimeout().orElse(settings.storeTimeout()).toNanos();
    }

    @Override
    public void ringSoon(Throwable cause) {
        environment.noteThrow(cause);
        timers.arm(TimerQueue.later(now() + TimerQueue.SOON, repairs.nextRepair()));
    }

    @Override
    public boolean hasRested() {
        return now() - repairs.nextRepair() >= 0;
    }

    /**
     * Keeps the holds that callers have, withdraws every other claim, and lines the waiting calls up again in their order.
     * It leaves all requests to the timers, so that a throw that keeps coming back cannot make it recurse.
     */
    @Override
    public void repair(Throwable cause) {
        environment.noteThrow(cause);
        timers.clear();
        long now = now();
        long resumeAt = repairs.resumeAfterRepair(now);
        renewals.clear();
        lines.clear();
        departures.repair(resumeAt);
        List<LiveClaim> known =
                claims.stream().filter(claim -> !claim.hasEnded()).toList();
        claims = new LinkedHashSet<>(known);
        known.forEach(claim -> claim.repair(resumeAt));
        holds.repair(claims);
        errands.repair(resumeAt);
        calls.repair(now, resumeAt);
        deadlocks.repair();
        lines.resume(resumeAt);
        links.repair(resumeAt);
        tell(() -> LOG.warn(
                "The lock has recovered from a throw. Open holds were kept, and waiting calls queue again", cause));
    }

    /** Logs off the engine's own threads, which a slow appender must not hold up. */
    void tell(Runnable logging) {
        guard.after(() -> {
            try {
                environment.losses().execute(logging);
            } catch (Error expected) {
                // There is no thread for it. A repair would only want to log again.
            }
        });
    }

    /** Waits through interrupts, and leaves the thread's flag as they set it. */
    void awaitUninterruptibly(CompletableFuture<?> signal, long deadline) {
        boolean interrupted = false;
        while (!signal.isDone() && now() - deadline < 0) {
            try {
                environment.await(signal, deadline);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    static Throwable unwrap(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof CompletionException && cause != null ? cause : failure;
    }

    /** Returns the end of a message about a store that failed with {@code cause}, or was silent. */
    static String trouble(@Nullable Throwable cause) {
        return cause == null ? "the store did not answer" : "the store failed with " + cause;
    }
}
