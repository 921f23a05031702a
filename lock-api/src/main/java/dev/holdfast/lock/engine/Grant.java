package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockMode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** What a granted claim is used for: its turn, and the holds that it has served. Only readers have several at a time. */
final class Grant {
    private static final long TURN = 10 * EngineState.MILLISECOND;

    final LiveClaim claim;
    final List<Hold> holds = new ArrayList<>(1);

    private final EngineState engine;
    private final LocalQueue queue;
    private long token;
    private long turnEnd;
    private int served;
    /** How many of its holds have reached a caller. */
    private int uses;

    private @Nullable Confirmations confirmations;
    private @Nullable Throwable trouble;

    Grant(EngineState engine, LocalQueue queue, LiveClaim claim) {
        this.engine = engine;
        this.queue = queue;
        this.claim = claim;
    }

    void begin(long storedToken, long now) {
        token = storedToken + engine.settings.tokenOffset();
        turnEnd = now + TURN;
        queue.granted(this, now);
    }

    /** Returns whether it may serve another call, if it may serve {@code most} in all. */
    boolean isInTurn(int most, long now) {
        return served < most && now - turnEnd < 0 && claim.isFresh(now);
    }

    /** Only exclusive holds get the further tokens of the block, since a store need reserve none for the other modes. */
    Hold serve(Call call, long now) {
        Hold hold = new Hold(engine, this, call, claim.mode() == LockMode.EXCLUSIVE ? token + served : token, now);
        served++;
        holds.add(hold);
        claim.passTo(call.thread, now);
        return hold;
    }

    void countUse(int change) {
        uses += change;
    }

    boolean wasUsed() {
        return uses > 0;
    }

    /** Ends a hold, if it has not ended. Returns the claim's departure if that leaves it without a use. */
    @Nullable
    Departure drop(Hold hold, long now) {
        Departure departure = holds.remove(hold) && holds.isEmpty() ? queue.vacated(this, now) : null;
        if (departure != null && confirmations != null) {
            confirmations.left(departure);
        }
        return departure;
    }

    /** Returns a future that is false if the store no longer has the claim, which must not have ended. */
    CompletableFuture<Boolean> confirm(long now) {
        if (confirmations == null) {
            confirmations = new Confirmations(engine, claim);
        }
        return confirmations.ask(now);
    }

    /** Is {@link #confirm} for a hold that has ended while others stay. Within the turn the answer is taken for granted. */
    CompletableFuture<Boolean> confirmIfShared(long now) {
        return holds.isEmpty() || now - turnEnd < 0 ? EngineState.DONE : confirm(now);
    }

    /** Loses every hold, and only then gives up the claim. */
    void lose(boolean goneFromStore) {
        String reason = goneFromStore
                ? "the store no longer has it: it expired, was released by force, or was not kept"
                : "its lease ran out before a renewal was confirmed";
        holds.forEach(hold -> hold.lose(reason, trouble));
        holds.clear();
        if (confirmations != null) {
            confirmations.lost(goneFromStore);
        }
        queue.lost(this, trouble);
    }

    void renewed(long number, long now) {
        trouble = null;
        holds.forEach(Hold::renewed);
        if (confirmations != null) {
            confirmations.renewed(number, now);
        }
    }

    void renewalFailed(Throwable failure) {
        if (trouble == null) {
            holds.forEach(hold -> hold.renewalFailed(failure));
        }
        trouble = failure;
    }

    @Nullable
    Throwable trouble() {
        return trouble;
    }

    /** Returns whether a caller still holds it after a repair. */
    boolean repair() {
        holds.removeIf(hold -> !hold.repair());
        return !holds.isEmpty();
    }
}
