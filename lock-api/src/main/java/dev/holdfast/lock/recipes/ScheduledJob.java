package dev.holdfast.lock.recipes;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.LockedTask;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Claim;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs each tick of a schedule once over a whole fleet, however far its clocks are apart. It is immutable and thread-safe.
 *
 * <pre>{@code
 * ScheduledJob report = ScheduledJob.of(lock, "nightly-report").attempts(3);
 * boolean ranHere = report.runOnce(tick, Duration.ofHours(1), held -> export());
 * }</pre>
 *
 * <p>A tick is the time for which a run was planned, so every instance names the same. Runs hold the key {@code
 * holdfast:job:<name>}, and so never overlap. The last one is remembered for a year.
 *
 * <p>A failure and a crash each use up an attempt. A runner that dies between its work and its memo looks like any crash, so
 * where attempts are left the work is done again.
 */
public final class ScheduledJob {
    private static final Logger LOG = LoggerFactory.getLogger(ScheduledJob.class);
    private static final int MAX_ATTEMPTS = 1_000;
    private static final Instant LAST_TICK = Instant.parse("9999-12-31T23:59:59.999Z");
    private static final Duration FIRST_TURN = Duration.ofMillis(50);
    private static final Duration LONGEST_TURN = Duration.ofSeconds(5);

    private final DistributedLock client;
    private final LockRequest request;
    private final String key;
    private final int attempts;

    /** How a run stands. */
    public enum State {
        /** Its runner has the key. */
        RUNNING,
        /** The work returned. */
        SUCCEEDED,
        /** The work threw. */
        FAILED,
        /** Its runner died or lost the key before it had stored the outcome. */
        ABANDONED
    }

    /**
     * A job's last run. Its times are those of the runner's clock.
     *
     * @param tick what it ran for
     * @param attempt from 1
     * @param owner who ran it
     * @param start when it began
     * @param duration how long it took, or zero if it is running or was abandoned
     * @param state how it stands
     * @param failure what it threw, cut to 1,000 characters
     * @param lastSuccess when this run or an earlier one last succeeded
     */
    public record Run(
            Instant tick,
            int attempt,
            Owner owner,
            Instant start,
            Duration duration,
            State state,
            Optional<String> failure,
            Optional<Instant> lastSuccess) {}

    private ScheduledJob(DistributedLock client, LockRequest request, int attempts) {
        this.client = client;
        this.request = request;
        this.key = Memos.keyOf(request);
        this.attempts = attempts;
    }

    /** Returns a job with one attempt for each tick, and no limit on a run. */
    public static ScheduledJob of(DistributedLock lock, String name) {
        return new ScheduledJob(Arguments.present("lock", lock), Memos.request("job", "name", name), 1);
    }

    /**
     * Returns the job with so many attempts for each tick, over all instances.
     *
     * @param attempts from 1 to 1,000
     */
    public ScheduledJob attempts(int attempts) {
        if (attempts < 1 || attempts > MAX_ATTEMPTS) {
            throw new IllegalArgumentException("attempts is " + attempts + ", but must be from 1 to " + MAX_ATTEMPTS);
        }
        return new ScheduledJob(client, request, attempts);
    }

    /**
     * Returns the job with a {@linkplain LockRequest#holdAtMost limit} on each run. One that reaches it is not stopped. It
     * loses the key, and counts as abandoned.
     */
    public ScheduledJob holdAtMost(Duration limit) {
        return new ScheduledJob(client, request.holdAtMost(limit), attempts);
    }

    /**
     * Makes one attempt at a tick, unless it has succeeded, has no attempts left, or a later tick has begun. While another
     * caller runs and attempts are left, this one stands by to take over. What the work throws comes out as it is.
     *
     * @param tick in whole milliseconds, from 1970 to 9999. {@link Instant#now()} would differ between instances
     * @param standBy how long to wait for the key. Allow a second or more, in which another instance can note that it began
     * @return true if the work ran here and succeeded; false only if this tick or a later one has begun elsewhere or before
     * @throws LockTimeoutException if the key stayed busy and the tick has not begun, as when an earlier one is still running
     * @throws dev.holdfast.lock.LockLostException if the hold was lost before the outcome was stored
     */
    public <E extends Exception> boolean runOnce(Instant tick, Duration standBy, LockedTask<E> work) throws E {
        long millis = millisOf(tick);
        if (Arguments.present("standBy", standBy).isNegative()) {
            throw new IllegalArgumentException("standBy is " + standBy + ", but must be at least 0");
        }
        Arguments.present("work", work);
        LockHandle held = awaitKey(millis, standBy);
        if (held == null) {
            return false;
        }
        try {
            JobMemo last = JobMemo.parse(key, Memos.insist(held::memo));
            if (isOver(millis, last)) {
                return false;
            }
            run(JobMemo.begin(last, millis, held.fencingToken(), owner(held)), held, work);
            return true;
        } finally {
            held.release();
        }
    }

    /** Returns the last run that began on any instance. It takes no lock. */
    public Optional<Run> lastRun() {
        JobMemo last = look();
        while (last != null
                && last.state() == State.RUNNING
                && holder(last.token()).isEmpty()) {
            JobMemo again = look(); // it may have ended between the two questions
            if (last.equals(again)) {
                return Optional.of(last.run(State.ABANDONED));
            }
            last = again;
        }
        return last == null ? Optional.empty() : Optional.of(last.run(last.state()));
    }

    /**
     * Forgets the last run, so that any tick can run again, as after one that lay far in the future.
     *
     * @throws LockTimeoutException if a run is under way, and lasts five more seconds
     */
    public void reset() {
        LockHandle held = client.acquire(request, LONGEST_TURN);
        try {
            Memos.store(held::clearMemo);
        } finally {
            held.release();
        }
    }

    /** Returns null if there is nothing to do. Until the tick has begun it waits in turns, since that may end the need. */
    private @Nullable LockHandle awaitKey(long tick, Duration standBy) {
        Duration left = standBy;
        LockTimeoutException busy = null;
        for (Duration turn = FIRST_TURN; ; turn = shorter(turn.multipliedBy(2), LONGEST_TURN)) {
            boolean last = busy != null && left.isZero();
            Duration wait = shorter(turn, left);
            try {
                JobMemo seen = look();
                boolean begun = seen != null && seen.tick() == tick;
                if (isOver(tick, seen) || (last && begun)) {
                    return null;
                }
                wait = begun ? left : wait;
            } catch (LockStoreException away) {
                if (last || Memos.isFinal(away)) {
                    throw away;
                }
                wait = left; // a call waits for the store by itself
            }
            if (busy != null && last) {
                throw busy;
            }
            left = left.minus(wait);
            try {
                return client.acquire(request, wait);
            } catch (LockTimeoutException timeout) {
                busy = timeout;
            } catch (LockStoreException away) {
                if (left.isZero() || Memos.isFinal(away)) {
                    throw away;
                }
            }
        }
    }

    private boolean isOver(long tick, @Nullable JobMemo last) {
        if (last != null && last.tick() > tick) {
            LOG.warn(
                    "The tick {} of {} is skipped, since {} has begun. If that lies in the future, reset the job",
                    Instant.ofEpochMilli(tick),
                    request,
                    Instant.ofEpochMilli(last.tick()));
            return true;
        }
        return last != null && last.tick() == tick && (last.state() == State.SUCCEEDED || last.attempt() >= attempts);
    }

    private <E extends Exception> void run(JobMemo run, LockHandle held, LockedTask<E> work) throws E {
        keep(held, run);
        long start = System.nanoTime();
        try {
            work.run(held);
        } catch (Throwable failure) {
            try {
                keep(held, run.failed(NANOSECONDS.toMillis(System.nanoTime() - start), failure));
            } catch (RuntimeException notStored) {
                failure.addSuppressed(notStored);
            }
            throw failure;
        }
        JobMemo done = run.succeeded(NANOSECONDS.toMillis(System.nanoTime() - start));
        Memos.storeDone(() -> held.keepMemo(done.text(), Memos.LONGEST));
    }

    private static void keep(LockHandle held, JobMemo run) {
        Memos.store(() -> held.keepMemo(run.text(), Memos.LONGEST));
    }

    private @Nullable JobMemo look() {
        return JobMemo.parse(key, client.memo(key));
    }

    /** The store knows this client's name. No run should fail for the lack of it. */
    private Owner owner(LockHandle held) {
        Owner known = new Owner("", "", "");
        try {
            known = holder(held.fencingToken()).map(ClaimInfo::owner).orElse(known);
        } catch (LockStoreException | UnsupportedOperationException e) {
            LOG.debug("The owner of {} is not known", request, e);
        }
        return new Owner(
                known.application(), known.host(), Thread.currentThread().getName());
    }

    private Optional<ClaimInfo> holder(long token) {
        return client.inspect(key).holders().stream()
                .filter(claim -> claim.token() <= token && token < claim.token() + Claim.TOKEN_BLOCK)
                .findAny();
    }

    private static long millisOf(Instant tick) {
        if (!Arguments.present("tick", tick).truncatedTo(ChronoUnit.MILLIS).equals(tick)
                || tick.isBefore(Instant.EPOCH)
                || tick.isAfter(LAST_TICK)) {
            throw new IllegalArgumentException(
                    "tick is " + tick + ", but must be in whole milliseconds, from 1970 to 9999."
                            + " Give the time for which the run was planned, which all instances agree on, not Instant.now()");
        }
        return tick.toEpochMilli();
    }

    private static Duration shorter(Duration one, Duration other) {
        return one.compareTo(other) < 0 ? one : other;
    }
}
