package dev.holdfast.lock.chaos;

import static java.util.stream.Collectors.groupingBy;

import dev.holdfast.lock.chaos.History.Episode;
import dev.holdfast.lock.chaos.History.Sighting;
import dev.holdfast.lock.chaos.History.Span;
import dev.holdfast.lock.spi.Claim;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The rules that claims go away and work goes on: no orphans, resumption after a fault, recovery after a spike. */
final class Liveness {
    private final History history;
    private final List<Episode> faults;
    private final Map<String, List<Hold>> byKey;
    private final Consumer<Finding> violations;

    Liveness(History history, Consumer<Finding> violations) {
        this.history = history;
        this.faults = history.faults();
        this.byKey = history.holds.stream().collect(groupingBy(hold -> hold.key));
        this.violations = violations;
    }

    /** Returns the longest time from a fault's end until all work had resumed. */
    long check() {
        checkOrphans();
        List<Episode> spikes = faults.stream()
                .filter(fault -> fault.effect() == Effect.MEMORY_SPIKE)
                .toList();
        spikes.forEach(this::checkRecovery);
        history.starvations.forEach(starved -> {
            if (spikes.stream().noneMatch(spike -> explains(spike, starved))) {
                violations.accept(starved);
            }
        });
        return faults.stream().mapToLong(this::checkResumption).max().orElse(0);
    }

    /** A fault starts the count again, since it can delay a request or keep a session alive. A kill does neither. */
    private void checkOrphans() {
        record Grant(String key, long token) {}
        Map<Grant, Long> lastUse = new HashMap<>();
        Set<Grant> reported = new HashSet<>();
        for (Sighting seen : history.sightings) {
            Grant grant = new Grant(seen.key(), seen.token());
            long since = lastUse.computeIfAbsent(grant, unused -> Math.max(seen.answeredAt(), endOfUse(seen)));
            for (Episode fault : faults) {
                boolean delays = fault.effect() != Effect.DEATH_OF_WORKER
                        && (fault.target().equals(History.STORE)
                                || !seen.owner().matches("w\\d+\\..*")
                                || seen.owner().startsWith(fault.target() + "."));
                if (delays && fault.start() <= seen.answeredAt()) {
                    since = Math.max(since, fault.end());
                }
            }
            if (seen.token() != 0 && isOverALease(seen.owner(), since, seen.askedAt()) && reported.add(grant)) {
                String detail = seen.key() + " is still held by " + seen.owner() + ", with token " + seen.token();
                violations.accept(new Finding(seen.askedAt(), "orphan", detail));
            }
        }
        history.leftovers.forEach(violations);
    }

    private long endOfUse(Sighting seen) {
        return byKey.getOrDefault(seen.key(), List.of()).stream()
                .filter(hold -> seen.token() <= hold.token && hold.token < seen.token() + Claim.TOKEN_BLOCK)
                .mapToLong(hold -> hold.endedAt)
                .max()
                .orElse(0);
    }

    private void checkRecovery(Episode spike) {
        long next = history.holds.stream()
                .filter(hold -> hold.slot().equals(spike.target()) && hold.askedAt > spike.end() && hold.wasHeld())
                .mapToLong(hold -> hold.grantedAt)
                .findFirst()
                .orElse(history.end);
        if (isOverALease(spike.target(), spike.end(), next)) {
            String detail = spike.target() + " had no grant within a lease of its memory spike";
            violations.accept(new Finding(spike.end(), "recovery", detail));
        }
    }

    private boolean explains(Episode spike, Finding starved) {
        return starved.detail().startsWith(spike.target() + ".")
                && spike.start() <= starved.time()
                && !isOverALease(spike.target(), spike.end(), starved.time());
    }

    /** Time in which the machine stood still does not count. */
    private boolean isOverALease(String worker, long from, long to) {
        long over = to - from - Rules.lease(worker).plus(Rules.SLACK).toNanos();
        return over > 0 && over > Span.total(history.pauses(History.slot(worker), from, to));
    }

    /** Returns how long after a fault every worker and every account had a new grant. */
    private long checkResumption(Episode fault) {
        long healedAt = faults.stream()
                .filter(other -> other.start() <= fault.end())
                .mapToLong(Episode::end)
                .max()
                .orElseThrow();
        Set<String> idle = new TreeSet<>(Rules.ACCOUNTS);
        IntStream.rangeClosed(1, Rules.WORKERS).forEach(i -> idle.add("w" + i));
        long limit = Rules.RESUME_LIMIT.toNanos();
        for (Hold hold : history.holds) {
            if (hold.askedAt > healedAt && hold.grantedAt - healedAt <= limit) {
                idle.remove(hold.slot());
                idle.remove(hold.key);
                if (idle.isEmpty()) {
                    return hold.grantedAt - healedAt;
                }
            }
        }
        String detail = "no grant for " + idle + " within " + Rules.RESUME_LIMIT.toSeconds() + " s of " + fault.name();
        violations.accept(new Finding(healedAt, "resumption", detail));
        return 0;
    }
}
