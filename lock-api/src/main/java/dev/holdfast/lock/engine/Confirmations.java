package dev.holdfast.lock.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Those who wait to hear whether the store still has one granted claim. Only a request that is sent after a question
 * answers it. Questions that come while one is on its way share the next.
 */
final class Confirmations {
    /** A request that has taken longer may have been lost. */
    private static final long PATIENCE = 50 * EngineState.MILLISECOND;

    private final EngineState engine;
    private final LiveClaim claim;
    private List<Question> open = new ArrayList<>(2);
    private long askedAt;

    private record Question(long number, CompletableFuture<Boolean> found) {}

    Confirmations(EngineState engine, LiveClaim claim) {
        this.engine = engine;
        this.claim = claim;
    }

    /** Returns a future that is false if the store no longer has the claim, and true if it has, or if the claim ends. */
    CompletableFuture<Boolean> ask(long now) {
        Question question = new Question(engine.nextNumber(), new CompletableFuture<>());
        open.add(question);
        if (open.size() == 1 || now - askedAt > PATIENCE) {
            renew(now);
        }
        return question.found;
    }

    void renewed(long number, long now) {
        List<Question> answered =
                open.stream().takeWhile(question -> question.number < number).toList();
        if (!answered.isEmpty()) {
            engine.guard.after(() -> tell(answered, true));
            open = new ArrayList<>(open.subList(answered.size(), open.size()));
            if (!open.isEmpty()) {
                renew(now);
            }
        }
    }

    void lost(boolean goneFromStore) {
        engine.guard.after(() -> tell(open, !goneFromStore));
    }

    void left(Departure departure) {
        engine.guard.after(() -> departure.done.thenRun(() -> tell(open, !departure.foundGone())));
    }

    private void renew(long now) {
        askedAt = now;
        claim.renewNow(now);
    }

    private static void tell(List<Question> questions, boolean found) {
        questions.forEach(question -> question.found.complete(found));
    }
}
