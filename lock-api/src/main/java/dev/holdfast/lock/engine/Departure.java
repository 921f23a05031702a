package dev.holdfast.lock.engine;

import static dev.holdfast.lock.engine.EngineState.MILLISECOND;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Tells the store that a claim is over, again and again until it confirms or the claim has long expired. */
final class Departure extends TimerQueue.Item {
    private static final long PERSISTENCE = 60_000 * MILLISECOND;

    /** Completes when the store has confirmed, or when trying has stopped. */
    final CompletableFuture<Boolean> done = new CompletableFuture<>();

    final LiveClaim claim;
    private final EngineState engine;
    private final long giveUpAt;
    private int attempts;
    private boolean finished;
    private boolean confirmed;
    private boolean foundGone;
    /** Claims of queues with a higher number wait for it. 0 while it holds none back. */
    private long number;

    private @Nullable Throwable failure;

    Departure(EngineState engine, LiveClaim claim) {
        this.engine = engine;
        this.claim = claim;
        this.giveUpAt = engine.now() + engine.settings.lease().toNanos() + PERSISTENCE;
    }

    boolean isConfirmed() {
        return confirmed;
    }

    boolean isFinished() {
        return finished;
    }

    /** Returns whether the store has had its chance to confirm, if it was given until {@code time}. */
    boolean isOverdue(long time) {
        return finished || engine.now() - time >= 0;
    }

    /** Returns whether the store had dropped the claim while its holder still believed in it. */
    boolean foundGone() {
        return foundGone;
    }

    long number() {
        return number;
    }

    @Nullable
    Throwable failure() {
        return failure;
    }

    /** Holds back new claims on the key until this one is gone, so that the client never waits behind itself. */
    void unsettle() {
        if (number == 0 && !finished) {
            number = engine.nextNumber();
            engine.departures.holdBack(this);
        }
    }

    void send(long now) {
        if (claim.gate.shut()) {
            confirmed = true;
            finish();
        } else if (!claim.gate.isPassed()) {
            engine.timers.set(this, now + MILLISECOND); // a leave must not overtake the call of join
        } else {
            int attempt = beginAttempt(now);
            boolean used = claim.grant.wasUsed();
            engine.guard.after(() -> awaitAnswer(claim.link.ask(store -> store.leave(claim, used)), attempt));
        }
    }

    /** Counts a request that the caller is about to send, and plans the next in case no answer comes. */
    int beginAttempt(long now) {
        claim.link.asking(now);
        engine.timers.set(this, now + Math.max(engine.settings.storeTimeout().toNanos(), engine.departures.pace()));
        return ++attempts;
    }

    /** Is called outside the guard. */
    void awaitAnswer(CompletableFuture<Boolean> answer, int attempt) {
        claim.link.onAnswer(answer, (found, cause) -> {
            long now = engine.now();
            if (finished) {
                return;
            }
            if (cause == null) {
                confirmed = true;
                // A second attempt may have met the first one's work, and a late one a claim that expired unused.
                foundGone = !found && attempts == 1 && claim.isWithinDeadline(now);
                finish();
            } else if (attempt == attempts) {
                failure = cause;
                unsettle();
                engine.timers.set(this, now + Math.max(KeyLine.backOff(attempts), engine.departures.pace()));
            }
        });
    }

    /** Has it sent again, since a throw may have lost its request or its answer. */
    void repair(long resumeAt) {
        number = 0;
        unsettle();
        engine.timers.set(this, resumeAt);
    }

    @Override
    void fire(long now) {
        if (claim.link.isClosed()) {
            finish();
        } else if (now - giveUpAt >= 0) {
            send(now); // a pause may have used up the time, with no attempt since the store came back
            finish();
        } else {
            unsettle();
            send(now);
        }
    }

    void finish() {
        engine.guard.after(() -> done.complete(true));
        finished = true;
        engine.timers.cancel(this);
        engine.departures.remove(this);
    }
}
