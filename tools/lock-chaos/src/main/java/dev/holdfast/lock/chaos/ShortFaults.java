package dev.holdfast.lock.chaos;

import dev.holdfast.lock.chaos.History.Episode;
import dev.holdfast.lock.chaos.History.Span;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The rule that a pause or an outage of under a quarter of the lease loses no hold. It goes by measured time: all the
 * faults that a hold met count together and in full, with every moment in which its JVM, the relays or the store were
 * seen to stand still. Only holds with the long lease are judged, since a busy machine can hide a quarter of the short.
 */
final class ShortFaults {
    private final History history;
    private final List<Episode> faults;
    private final Store store;
    private final Consumer<Finding> violations;

    ShortFaults(History history, Store store, Consumer<Finding> violations) {
        this.history = history;
        this.faults = history.faults();
        this.store = store;
        this.violations = violations;
    }

    /** Returns how many holds were kept from before a short fault until after it. */
    int check() {
        int kept = 0;
        for (Hold hold : history.holds) {
            boolean judged = hold.lease() == Rules.LONG_LEASE.toNanos()
                    && hold.job != Job.BOUNDED_TRANSFER
                    && (hold.outcome == Hold.Outcome.LOST || hold.outcome == Hold.Outcome.RELEASED);
            if (judged && judge(hold)) {
                kept++;
            }
        }
        return kept;
    }

    private boolean judge(Hold hold) {
        List<Episode> met = faults.stream()
                .filter(fault -> fault.touches(hold.slot()) && fault.effect() != Effect.NONE)
                .filter(fault -> fault.effect() != Effect.CLOCK_BACK || mayLoseHolds(fault))
                .filter(fault -> fault.start() <= hold.endedAt && hold.askedAt <= reach(fault, hold))
                .toList();
        if (met.stream().anyMatch(this::mayLoseHolds) || (met.isEmpty() && hold.outcome != Hold.Outcome.LOST)) {
            return false;
        }
        long disturbed = Span.total(Stream.concat(
                met.stream().map(fault -> new Span(fault.start(), fault.end())),
                history.pauses(hold.slot(), hold.askedAt, hold.endedAt)));
        if (disturbed >= hold.lease() / 4) {
            return false;
        }
        if (hold.outcome == Hold.Outcome.LOST) {
            String detail = String.format(
                    Locale.ROOT,
                    "%s lost %s, with a lease of %d s, to %.2f s of pauses and faults %s",
                    hold,
                    hold.key,
                    Rules.LONG_LEASE.toSeconds(),
                    disturbed / 1e9,
                    met.stream().map(Episode::name).toList());
            violations.accept(new Finding(hold.endedAt, "lease", detail));
            return false;
        }
        return met.stream().anyMatch(fault -> hold.grantedAt <= fault.start() && fault.end() <= hold.heldUntil);
    }

    /** A client has a lease to get over a spike, and to find out which of its connections are stranded. */
    private static long reach(Episode fault, Hold hold) {
        return outlastsItsEnd(fault) ? fault.end() + hold.lease() : fault.end();
    }

    private boolean mayLoseHolds(Episode fault) {
        return outlastsItsEnd(fault) || store.mayDropHolds(fault.effect());
    }

    private static boolean outlastsItsEnd(Episode fault) {
        return fault.effect() == Effect.MEMORY_SPIKE || fault.effect() == Effect.STRANDED_CONNECTION;
    }
}
