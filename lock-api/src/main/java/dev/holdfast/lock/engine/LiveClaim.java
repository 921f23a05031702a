package dev.holdfast.lock.engine;

import static dev.holdfast.lock.engine.EngineState.MILLISECOND;
import static dev.holdfast.lock.engine.TimerQueue.earlier;
import static dev.holdfast.lock.engine.TimerQueue.later;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One claim, from its join until it ends: what the store has said of it, and for how long that can be believed.
 *
 * <p>It goes JOINING, WAITING, GRANTED, ENDED, may skip a stage, and never goes back. Answers and wake-ups can be lost,
 * repeated and reordered, and a repeated join can even make the claim again after it expired. So:
 *
 * <ul>
 *   <li>Word of a grant counts only if its token is above the last one that a "waiting" answer named.
 *   <li>A grant is taken only with at least half of its lease left. A hand-over that keeps the short waiting
 *       lease is first confirmed by a renewal, unless the two leases are alike.
 *   <li>A granted claim that passes its {@link Deadline} is lost, whatever arrives later.
 * </ul>
 */
final class LiveClaim extends TimerQueue.Item implements Claim {
    private static final long LONGEST_RETRY = 250 * MILLISECOND;

    private enum Stage {
        JOINING,
        WAITING,
        GRANTED,
        ENDED
    }

    final Link link;
    final JoinGate gate = new JoinGate();
    final Grant grant;

    private final EngineState engine;
    private final LocalQueue queue;
    private final String id;
    private final Deadline deadline;
    private final @Nullable Duration storeTimeout;
    private volatile String thread;
    private volatile BooleanSupplier dropped = () -> false;

    private Stage stage = Stage.JOINING;
    /** The highest token that the store has offered. It is the grant's once the stage is GRANTED. */
    private long token;
    /** The lease that came with that offer, if any. */
    private Duration offeredLease = Duration.ZERO;
    /** Offers at or below this are stale. */
    private long lastToken;

    private long askedAt;
    private boolean recheckWanted;

    LiveClaim(EngineState engine, LocalQueue queue, Call call) {
        this.engine = engine;
        this.queue = queue;
        this.link = Objects.requireNonNull(engine.links.current());
        this.id = link.clientId + '.' + Long.toString(engine.nextNumber(), 36);
        this.thread = call.thread;
        this.storeTimeout = call.request.storeTimeout().orElse(null);
        this.askedAt = engine.now();
        this.deadline = new Deadline(askedAt);
        this.grant = new Grant(engine, queue, this);
        engine.claims.add(this);
        link.asking(askedAt);
        // A store fails what it cannot deliver. This is for one that does not: any grant would be stale by then.
        long patience = Math.max(engine.settings.lease().toNanos() / 2, engine.storeTimeout(call.request));
        engine.timers.set(this, askedAt + patience);
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public String key() {
        return queue.line.key;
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
        return queue.line.waits;
    }

    @Override
    public Owner owner() {
        return new Owner(engine.settings.application(), engine.environment.host(), thread);
    }

    @Override
    public Optional<Duration> storeTimeout() {
        return Optional.ofNullable(storeTimeout);
    }

    @Override
    public void handedOver(long offered) {
        handedOver(offered, Duration.ZERO);
    }

    @Override
    public void handedOver(long offered, Duration lease) {
        if (!minimumHold().isZero()) {
            recheck(); // the minimum is stored only when the store itself answers "granted"
            return;
        }
        engine.guard.survive(() -> engine.guard.run(() -> {
            if (stage == Stage.JOINING || stage == Stage.WAITING) {
                offer(offered, lease);
            }
            if (stage == Stage.WAITING && token > lastToken) {
                acceptOrAsk(engine.now());
            }
        }));
    }

    @Override
    public void endsWhen(BooleanSupplier dropped) {
        this.dropped = dropped;
    }

    @Override
    public void recheck() {
        engine.guard.survive(() -> engine.guard.run(() -> renewNow(engine.now())));
    }

    void renewNow(long now) {
        if (stage == Stage.JOINING) {
            recheckWanted = true;
        } else if (stage != Stage.ENDED) {
            fire(now);
        }
    }

    boolean isWithinDeadline(long now) {
        return deadline.isAhead(now);
    }

    /** May be called without the guard. */
    boolean isLive(long now) {
        return isWithinDeadline(now) && !dropped.getAsBoolean();
    }

    /** Returns whether enough of the lease is left to hand the grant out. */
    boolean isFresh(long now) {
        return deadline.hasHalfLeft(now) && !dropped.getAsBoolean();
    }

    /** Names the thread that now has the grant. A later renewal tells the store, if the hold lasts. */
    void passTo(String holder, long now) {
        if (!holder.equals(thread)) {
            thread = holder;
            engine.timers.setNoLaterThan(this, now + engine.heartbeat);
        }
    }

    /** Makes sure that a waiting claim asks the store by {@code time}. */
    void askBy(long time) {
        if (stage == Stage.WAITING) {
            engine.timers.setNoLaterThan(this, time);
        }
    }

    boolean hasEnded() {
        return stage == Stage.ENDED;
    }

    /** Stops renewing, for good. */
    void end() {
        stage = Stage.ENDED;
        engine.timers.cancel(this);
        engine.claims.remove(this);
    }

    /** Loses a granted claim whose deadline has passed or that was dropped, and returns whether it did. */
    boolean expire(long now) {
        if (stage != Stage.GRANTED || isLive(now)) {
            return false;
        }
        grant.lose(isWithinDeadline(now));
        return true;
    }

    /** Goes on if a caller holds the claim, and withdraws it if not. */
    void repair(long resumeAt) {
        queue.retire();
        if (grant.repair()) {
            engine.timers.set(this, earlier(resumeAt, deadline.time()));
        } else {
            engine.departures.begin(this).repair(resumeAt);
        }
    }

    /** Is called outside the guard. */
    void sendJoin() {
        long sentAt = engine.now();
        CompletableFuture<Standing> answer = gate.pass(() -> link.ask(store -> {
            if (engine.settings.lazy()) {
                store.checkSupported(queue.request); // which the call may have come too early for
            }
            return store.join(this);
        }));
        if (answer != null) {
            awaitJoin(answer, sentAt);
        }
    }

    /** Is {@link #sendJoin}, in one request with the leave of another claim. */
    void sendRejoin(LiveClaim leaving, Consumer<CompletableFuture<Boolean>> awaitLeave) {
        long sentAt = engine.now();
        LockStore.Rejoin answers = gate.pass(() -> link.call(
                store -> store.rejoin(leaving, this),
                e -> new LockStore.Rejoin(CompletableFuture.failedFuture(e), CompletableFuture.failedFuture(e))));
        awaitLeave.accept(answers == null ? link.ask(store -> store.leave(leaving, true)) : answers.left());
        if (answers != null) {
            awaitJoin(answers.joined(), sentAt);
        }
    }

    /** Is called outside the guard, with the store's answer to the renewal {@code number}, made at {@code sentAt}. */
    void awaitRenewal(CompletableFuture<Standing> answer, long sentAt, long number) {
        link.onAnswer(answer, (standing, failure) -> {
            long now = engine.now();
            if (stage == Stage.ENDED || expire(now)) {
                return;
            }
            // Only the answer to the latest request plans the next, or a slow store would get ever more of them.
            boolean latest = sentAt - askedAt >= 0;
            if (failure == null && stage == Stage.GRANTED) {
                answeredHolder(standing, sentAt, now, latest, number);
            } else if (failure == null) {
                answeredWaiter(standing, sentAt, now, latest);
            } else if (latest) {
                renewalFailed(failure, now);
            }
        });
    }

    @Override
    void fire(long now) {
        if (stage == Stage.JOINING) {
            TimeoutException silence = new TimeoutException("no answer in " + Words.ofNanos(now - askedAt));
            link.lostRequest(silence);
            queue.joinFailed(this, silence);
        } else if (!expire(now)) {
            askedAt = now;
            engine.renewals.add(this, now);
            // In case no answer comes.
            askAt(now + (stage == Stage.GRANTED ? deadline.period() / 2 : engine.heartbeat), now);
        }
    }

    private void awaitJoin(CompletableFuture<Standing> answer, long sentAt) {
        link.onAnswer(answer, (standing, failure) -> {
            long now = engine.now();
            boolean refused = failure instanceof RefusedException || failure instanceof UnsupportedOperationException;
            if (stage == Stage.ENDED) {
                if (!refused && !(standing instanceof Standing.Busy) && !link.isClosed()) {
                    engine.departures.abandon(this); // once more, since the join may have landed last
                }
            } else if (failure != null && refused) {
                queue.refused(this, failure);
            } else if (failure != null) {
                queue.joinFailed(this, failure);
            } else if (standing instanceof Standing.Busy busy) {
                queue.turnedAway(this, busy, now);
            } else {
                stage = Stage.WAITING;
                answeredWaiter(standing, sentAt, now, true);
                if (recheckWanted && stage == Stage.WAITING) {
                    fire(now);
                }
            }
        });
    }

    private void answeredWaiter(Standing standing, long sentAt, long now, boolean latest) {
        if (standing instanceof Standing.Granted granted) {
            offer(granted.token(), Duration.ZERO);
            link.promise = Checks.waitNanos(granted.remaining());
            deadline.promised(granted.remaining(), sentAt);
            if (token > lastToken && isFresh(now)) {
                accept(now);
            } else if (latest) {
                if (!deadline.hasHalfLeft(now)) {
                    queue.renewalFailed(new TimeoutException("a grant took " + Words.ofNanos(now - sentAt)
                            + " to arrive, which left under half of its lease"));
                }
                askAt(now, now);
            }
        } else if (standing instanceof Standing.Waiting waiting) {
            lastToken = Math.max(lastToken, waiting.lastToken());
            deadline.promised(waiting.remaining(), sentAt);
            if (latest) {
                long heartbeat = engine.renewals.nextHeartbeat(sentAt, Math.min(deadline.period(), engine.heartbeat));
                long recheck = now + Math.min(engine.heartbeat, Checks.waitNanos(waiting.recheckIn()));
                askAt(earlier(heartbeat, recheck), now);
            }
            queue.blocked(waiting.ahead(), waiting.holder(), now);
            if (token > lastToken && latest) {
                acceptOrAsk(now); // word of the grant has overtaken this answer
            }
        } else {
            queue.joinFailed(this, null);
        }
    }

    private void answeredHolder(Standing standing, long sentAt, long now, boolean latest, long number) {
        if (standing instanceof Standing.Granted granted && granted.token() == token) {
            deadline.promised(granted.remaining(), sentAt);
            if (latest) {
                askAt(deadline.nextRenewal(), now);
            }
            grant.renewed(number, now);
        } else if (!predatesGrant(standing)) {
            grant.lose(true);
        }
    }

    private void renewalFailed(Throwable failure, long now) {
        if (stage == Stage.GRANTED) {
            grant.renewalFailed(failure);
        } else {
            queue.renewalFailed(failure);
        }
        askAt(now + Math.min(deadline.period() / 8, LONGEST_RETRY), now);
    }

    private boolean predatesGrant(Standing standing) {
        return (standing instanceof Standing.Waiting waiting && waiting.lastToken() < token)
                || (standing instanceof Standing.Granted granted && granted.token() < token);
    }

    private void offer(long offered, Duration lease) {
        if (offered > token) {
            token = offered;
            offeredLease = lease;
        }
    }

    private void acceptOrAsk(long now) {
        deadline.extended(offeredLease);
        if (deadline.covers(link.promise, now)) {
            accept(now);
        } else {
            fire(now);
        }
    }

    private void accept(long now) {
        stage = Stage.GRANTED;
        askAt(deadline.nextRenewal(), now);
        grant.begin(token, now);
    }

    private void askAt(long time, long now) {
        long due = later(time, now + MILLISECOND);
        engine.timers.set(this, stage == Stage.GRANTED ? earlier(due, deadline.time()) : due);
    }
}
