package dev.holdfast.lock.engine;

import dev.holdfast.lock.spi.Standing;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Gathers the claims that fall due together, and renews them in one call to the store. */
final class Renewals {
    private final EngineState engine;
    private final long origin;
    private final Map<Link, Set<LiveClaim>> due = new LinkedHashMap<>();

    private record Batch(List<LiveClaim> claims, long number) {}

    Renewals(EngineState engine) {
        this.engine = engine;
        this.origin = engine.now();
    }

    /** Returns a time up to a quarter of a period before {@code from + period}, on which other claims fall too. */
    static long nextSlot(long from, long period) {
        return (from + period) & -Long.highestOneBit(Math.max(1, period / 4));
    }

    /** Is {@link #nextSlot} with slots of this client's own, so that a crowd on one host does not ask all at once. */
    long nextHeartbeat(long from, long period) {
        return origin + nextSlot(from - origin, period);
    }

    void add(LiveClaim claim, long now) {
        due.computeIfAbsent(claim.link, link -> {
                    link.asking(now);
                    engine.guard.after(() -> send(link));
                    return new LinkedHashSet<>();
                })
                .add(claim);
    }

    void clear() {
        due.clear();
    }

    private Batch take(Link link) {
        Set<LiveClaim> claims = Objects.requireNonNullElseGet(due.remove(link), LinkedHashSet::new);
        claims.removeIf(LiveClaim::hasEnded); // since it fell due, while the guard was free
        return new Batch(List.copyOf(claims), engine.nextNumber());
    }

    private void send(Link link) {
        Batch batch = engine.guard.get(() -> take(link));
        List<LiveClaim> claims = batch.claims;
        if (claims.isEmpty()) {
            return;
        }
        long sentAt = engine.now();
        List<CompletableFuture<Standing>> answers = link.call(
                store -> store.renew(Collections.unmodifiableList(claims)),
                failure -> Collections.nCopies(claims.size(), CompletableFuture.failedFuture(failure)));
        for (int i = 0; i < claims.size(); i++) {
            claims.get(i).awaitRenewal(answers.get(i), sentAt, batch.number);
        }
    }
}
