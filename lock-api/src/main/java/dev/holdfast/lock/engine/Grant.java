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
    /** The number of the latest renewal that the store has confirmed. */
    private long confirmed;

    private @Nullable CompletableFuture<Boolean> news;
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
        return holds.remove(hold) && holds.isEmpty() ? queue.vacated(this, now) : null;
    }

    /** Loses every hold, and only then gives up the claim. */
    void lose(String reason) {
        holds.forEach(hold -> hold.lose(reason, trouble));
        holds.clear();
        announce();
        queue.lost(this, trouble);
    }

    void renewed(long number) {
        trouble = null;
        confirmed = Math.max(confirmed, number);
        holds.forEach(Hold::renewed);
        announce();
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

    /** Returns null if a renewal above {@code number} has been confirmed, or else a signal of the next answer or loss. */
    @Nullable
    CompletableFuture<Boolean> newsUnlessConfirmed(long number) {
        if (confirmed > number) {
            return null;
        }
        if (news == null) {
            news = new CompletableFuture<>();
        }
        return news;
    }

    /** Returns whether a caller still holds it after a repair. */
    boolean repair() {
        holds.removeIf(hold -> !hold.repair());
        return !holds.isEmpty();
    }

    private void announce() {
        CompletableFuture<Boolean> signal = news;
        if (signal != null) {
            news = null;
            engine.guard.after(() -> signal.complete(true));
        }
    }
}
