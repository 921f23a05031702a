package dev.holdfast.lock.engine;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The claims that are over here, and that the store may still have. */
final class Departures {
    private final EngineState engine;
    private Set<Departure> pending = new LinkedHashSet<>();
    /** By key and oldest first, those of the current link that are not a prompt release. New claims wait for them. */
    private final Map<String, Set<Departure>> unsettled = new HashMap<>();

    Departures(EngineState engine) {
        this.engine = engine;
    }

    /** Ends a granted claim whose holders have finished. */
    Departure release(LiveClaim claim) {
        Departure departure = begin(claim);
        departure.send(engine.now());
        return departure;
    }

    /** Ends a claim for whose departure no holder waits. */
    Departure abandon(LiveClaim claim) {
        Departure departure = release(claim);
        departure.unsettle();
        return departure;
    }

    /** Ends a client's turn, and joins the back of the line in the same request. */
    Departure rejoin(LiveClaim leaving, LiveClaim joining) {
        Departure departure = begin(leaving);
        int attempt = departure.beginAttempt(engine.now());
        engine.guard.after(() -> joining.sendRejoin(leaving, left -> departure.awaitAnswer(left, attempt)));
        return departure;
    }

    /** Ends a claim, and leaves the sending to the caller. */
    Departure begin(LiveClaim claim) {
        Departure departure = new Departure(engine, claim);
        pending.add(departure);
        claim.end();
        return departure;
    }

    /** Returns one that a queue with this number must wait for before it makes a claim on {@code key}. */
    @Nullable
    Departure ahead(String key, long number) {
        Set<Departure> departures = unsettled.get(key);
        Departure oldest = departures == null ? null : departures.iterator().next();
        return oldest != null && oldest.number() < number ? oldest : null;
    }

    List<Departure> all() {
        return List.copyOf(pending);
    }

    /** Returns the least time between one's attempts, which keeps all of them under 10,000 requests a second. */
    long pace() {
        return pending.size() * (EngineState.MILLISECOND / 10);
    }

    /** Returns a future of the caller's own that completes when all of {@code departures} are done. */
    static CompletableFuture<Boolean> whenDone(List<Departure> departures) {
        return switch (departures.size()) {
            case 0 -> EngineState.DONE;
            case 1 -> departures.get(0).done.copy();
            default ->
                CompletableFuture.allOf(departures.stream().map(d -> d.done).toArray(CompletableFuture<?>[]::new))
                        .thenApply(unused -> true);
        };
    }

    void holdBack(Departure departure) {
        if (departure.claim.link == engine.links.current()) {
            unsettled
                    .computeIfAbsent(departure.claim.key(), key -> new LinkedHashSet<>(2))
                    .add(departure);
        }
    }

    /** Lets new claims go ahead, since the link whose departures held them back has been replaced. */
    void holdNothingBack() {
        unsettled.clear();
    }

    void remove(Departure departure) {
        pending.remove(departure);
        String key = departure.claim.key();
        Set<Departure> sameKey = unsettled.get(key);
        if (sameKey != null && sameKey.remove(departure)) {
            if (sameKey.isEmpty()) {
                unsettled.remove(key);
            }
            engine.lines.advance(key);
        }
    }

    void repair(long resumeAt) {
        unsettled.clear();
        pending = new LinkedHashSet<>(
                pending.stream().filter(departure -> !departure.isFinished()).toList());
        pending.forEach(departure -> departure.repair(resumeAt));
    }
}
