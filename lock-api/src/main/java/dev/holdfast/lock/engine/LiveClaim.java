package dev.holdfast.lock.engine;

import static dev.holdfast.lock.engine.Agenda.earlier;
import static dev.holdfast.lock.engine.Agenda.later;
import static dev.holdfast.lock.engine.Core.MILLISECOND;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One claim, from its join until it ends: what the store has said of it, and for how long that can be believed.
 *
 * <p>It goes JOINING, WAITING, GRANTED, ENDED, may skip a stage, and never goes back. Answers and wake-ups can be lost,
 * repeated and reordered, and a repeated join can even make the claim again after it expired. So:
 *
 * <ul>
 *   <li>The deadline is the time at which a request was <em>sent</em>, plus what its answer promised, less a margin.
 *   <li>Word of a grant counts only if its token is above the last one that a "waiting" answer named.
 *   <li>A granted claim that passes its deadline is lost, whatever arrives later.
 * </ul>
 */
final class LiveClaim extends Agenda.Item implements Claim {
    /** A hand-over inherits the short waiting lease. A hold that outlasts this gets the full one. */
    private static final long EXTEND_AFTER = 20 * MILLISECOND;

    private static final long LONGEST_RETRY = 250 * MILLISECOND;

    private enum Stage {
        JOINING,
        WAITING,
        GRANTED,
        ENDED
    }

    private final Core core;
    private final LocalQueue queue;
    private final String id;
    private volatile String thread;
    private volatile long deadline;
    private volatile boolean joinCalled;

    private Stage stage = Stage.JOINING;
    /** The highest token that the store has offered. It is the grant's once the stage is GRANTED. */
    private long token;
    /** Offers at or below this are stale. */
    private long lastToken;
    /** When the request behind the deadline was sent. */
    private long confirmedAt;
    /** A third of the time that its answer promised. */
    private long period;

    private long askedAt;
    private boolean recheckWanted;

    LiveClaim(Core core, LocalQueue queue, String thread) {
        this.core = core;
        this.queue = queue;
        this.id = core.clientId + '.' + Long.toString(core.nextNumber(), 36);
        this.thread = thread;
        this.askedAt = core.now();
        this.confirmedAt = askedAt;
        this.deadline = askedAt;
        // A store fails what it cannot deliver. This is for one that does not: any answer would be stale by then.
        long patience = Math.max(core.settings.lease().toNanos(), core.storeTimeout(queue.request));
        core.agenda.set(this, askedAt + patience);
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public String key() {
        return queue.key;
    }

    @Override
    public LockMode mode() {
        return queue.request.mode();
    }

    @Override
    public int limit() {
        return queue.request.limit();
    }

    @Override
    public Duration minimumHold() {
        return queue.request.minimumHold();
    }

    @Override
    public boolean waits() {
        return queue.waits;
    }

    @Override
    public Owner owner() {
        return new Owner(core.settings.application(), core.environment.host(), thread);
    }

    @Override
    public Optional<Duration> storeTimeout() {
        return queue.request.storeTimeout();
    }

    @Override
    public void handedOver(long offered) {
        if (!minimumHold().isZero()) {
            recheck(); // the minimum is stored only when the store itself answers "granted"
            return;
        }
        core.guard.run(() -> {
            if (stage == Stage.JOINING || stage == Stage.WAITING) {
                token = Math.max(token, offered);
            }
            if (stage == Stage.WAITING && token > lastToken) {
                acceptOrAsk(core.now());
            }
        });
    }

    @Override
    public void recheck() {
        core.guard.run(() -> {
            if (stage == Stage.JOINING) {
                recheckWanted = true;
            } else if (stage != Stage.ENDED) {
                fire(core.now());
            }
        });
    }

    long token() {
        return token;
    }

    /** May be called without the guard. */
    boolean isWithinDeadline(long now) {
        return now - deadline < 0;
    }

    /** Returns whether enough of the promised time is left to hand the grant out. */
    boolean isFresh(long now) {
        return now - confirmedAt < (deadline - confirmedAt) / 4 * 3;
    }

    /** A leave must not overtake the call of {@code join}, which is made outside the guard. */
    boolean mayLeave() {
        return joinCalled;
    }

    /** Names the thread that now has the grant. A later renewal tells the store, if the hold lasts. */
    void passTo(String holder, long now) {
        if (!holder.equals(thread)) {
            thread = holder;
            core.agenda.setNoLaterThan(this, now + core.heartbeat);
        }
    }

    /** Makes sure that a waiting claim asks the store by {@code time}. */
    void askBy(long time) {
        if (stage == Stage.WAITING) {
            core.agenda.setNoLaterThan(this, time);
        }
    }

    boolean hasEnded() {
        return stage == Stage.ENDED;
    }

    /** Stops renewing, for good. */
    void end() {
        stage = Stage.ENDED;
        core.agenda.cancel(this);
    }

    /** Loses a granted claim whose deadline has passed, and returns whether it did. */
    boolean expire(long now) {
        if (stage != Stage.GRANTED || isWithinDeadline(now)) {
            return false;
        }
        queue.claimLost("its lease ran out before a renewal was confirmed");
        return true;
    }

    /** Is called outside the guard, with the store's answer to a join that was made at {@code sentAt}. */
    void awaitJoin(CompletableFuture<Standing> answer, long sentAt) {
        joinCalled = true;
        answer.whenComplete((standing, failure) ->
                core.guard.run(() -> joined(standing, failure == null ? null : Core.unwrap(failure), sentAt)));
    }

    /** Is called outside the guard, with the store's answer to a renewal that was made at {@code sentAt}. */
    void awaitRenewal(CompletableFuture<Standing> answer, long sentAt) {
        answer.whenComplete((standing, failure) -> core.guard.run(() -> {
            long now = core.now();
            if (stage == Stage.ENDED || expire(now)) {
                return;
            }
            if (failure == null) {
                answered(standing, sentAt, now);
            } else if (sentAt - askedAt >= 0) {
                queue.renewalFailed(Core.unwrap(failure));
                askAt(now + Math.min(period / 8, LONGEST_RETRY), now);
            }
        }));
    }

    @Override
    void fire(long now) {
        if (stage == Stage.JOINING) {
            queue.joinFailed(new TimeoutException("no answer in " + Words.ofNanos(now - askedAt)));
        } else if (!expire(now)) {
            askedAt = now;
            core.renewals.add(this);
            askAt(now + (stage == Stage.GRANTED ? period / 2 : core.heartbeat), now); // in case no answer comes
        }
    }

    private void joined(Standing standing, @Nullable Throwable failure, long sentAt) {
        boolean nothingStored = standing instanceof Standing.Busy || failure instanceof RefusedException;
        if (stage == Stage.ENDED) {
            if (!nothingStored) {
                core.departures.withdrawAgain(this);
            }
        } else if (failure instanceof RefusedException) {
            queue.refused(failure);
        } else if (failure != null) {
            queue.joinFailed(failure);
        } else if (standing instanceof Standing.Busy busy) {
            queue.turnedAway(busy);
        } else {
            stage = Stage.WAITING;
            answered(standing, sentAt, core.now());
            if (recheckWanted && stage == Stage.WAITING) {
                fire(core.now());
            }
        }
    }

    private void answered(Standing standing, long sentAt, long now) {
        // Only the answer to the latest request plans the next, or a slow store would get ever more of them.
        boolean latest = sentAt - askedAt >= 0;
        if (stage == Stage.GRANTED) {
            answeredHolder(standing, sentAt, now, latest);
            return;
        }
        if (standing instanceof Standing.Granted granted) {
            token = Math.max(token, granted.token());
            promised(granted.remaining(), sentAt);
            if (latest) {
                askAt(now, now); // unless it is accepted below
            }
        } else if (standing instanceof Standing.Waiting waiting) {
            lastToken = Math.max(lastToken, waiting.lastToken());
            promised(waiting.remaining(), sentAt);
            if (latest) {
                long heartbeat = Renewals.nextSlot(sentAt, Math.min(period, core.heartbeat));
                long recheck = now + Math.min(core.heartbeat, Checks.waitNanos(waiting.recheckIn()));
                askAt(token > lastToken ? now : earlier(heartbeat, recheck), now);
            }
            queue.blocked(waiting.ahead(), waiting.holder(), now);
        } else {
            queue.joinFailed(null);
            return;
        }
        if (token > lastToken && isFresh(now)) {
            accept(now, standing instanceof Standing.Granted);
        }
    }

    private void answeredHolder(Standing standing, long sentAt, long now, boolean latest) {
        if (standing instanceof Standing.Granted granted && granted.token() == token) {
            promised(granted.remaining(), sentAt);
            queue.renewed();
            if (latest) {
                askAt(Renewals.nextSlot(sentAt, period), now);
            }
        } else if (!predatesGrant(standing)) {
            queue.claimLost("the store no longer has it: it expired, was released by force, or was not kept");
        }
    }

    private boolean predatesGrant(Standing standing) {
        return (standing instanceof Standing.Waiting waiting && waiting.lastToken() < token)
                || (standing instanceof Standing.Granted granted && granted.token() < token);
    }

    private void promised(Duration remaining, long sentAt) {
        long promise = Checks.waitNanos(remaining);
        // The margin is for clocks that drift apart, and for stores that count in whole milliseconds.
        long usable = promise - promise / 20 - 2 * MILLISECOND;
        if (sentAt + usable - deadline >= 0) {
            deadline = sentAt + usable;
            confirmedAt = sentAt;
            period = promise / 3;
        }
    }

    private void acceptOrAsk(long now) {
        if (isFresh(now)) {
            accept(now, false);
        } else {
            fire(now);
        }
    }

    private void accept(long now, boolean hasFullLease) {
        stage = Stage.GRANTED;
        long renewal = Renewals.nextSlot(confirmedAt, period);
        askAt(hasFullLease || period > core.heartbeat ? renewal : earlier(renewal, now + EXTEND_AFTER), now);
        queue.granted(now);
    }

    private void askAt(long time, long now) {
        long due = later(time, now + MILLISECOND);
        core.agenda.set(this, stage == Stage.GRANTED ? earlier(due, deadline) : due);
    }
}
