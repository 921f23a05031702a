package dev.holdfast.lock.chaos;

import static java.util.stream.Collectors.groupingBy;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The rules that an id, a tick, a seat and a ticket each happen once. The only excuse is a listed fault that loses data.
 *
 * <pre>
 * began NAME ASKED      a call's work has begun
 * settled NAME RESULT   a call has returned: an id's result, a tick that ran here, a reserved seat, or a sale
 * dropped NAME ASKED    a caller stopped standing by, and then found that its tick had attempts left
 * </pre>
 */
final class Recipes {
    static final int ATTEMPTS = 3;

    private static final Set<Effect> LOSE_DATA = Set.of(Effect.EMPTY_RESTART, Effect.UNACKNOWLEDGED_FAILOVER);

    private final History history;
    private final Store store;
    private final Consumer<Finding> violations;

    /** One of the lines above. */
    record Event(long time, String kind, String name, String value) {}

    Recipes(History history, Store store, Consumer<Finding> violations) {
        this.history = history;
        this.store = store;
        this.violations = violations;
    }

    void check() {
        history.recipes.stream()
                .sorted(Comparator.comparingLong(Event::time))
                .collect(groupingBy(Event::name))
                .forEach(this::check);
    }

    /** Returns the kinds of name of which none was settled. */
    List<String> unsettled() {
        return Stream.of("id", "tick", "seat", "ticket")
                .filter(kind -> history.recipes.stream()
                        .noneMatch(event -> event.kind.equals("settled") && event.name.startsWith(kind + ':')))
                .toList();
    }

    private void check(String name, List<Event> events) {
        int mostAttempts = name.startsWith("tick:") ? ATTEMPTS : name.startsWith("ticket:") ? 1 : Integer.MAX_VALUE;
        Event settled = null;
        int attempts = 0;
        for (Event event : events) {
            String breach = null;
            if (event.kind.equals("began")) {
                if (++attempts > mostAttempts) {
                    breach = "began " + attempts + " times";
                } else if (settled != null && settled.time < Long.parseLong(event.value)) {
                    breach = "began again after it was settled";
                }
            } else if (event.kind.equals("dropped")) {
                // Its look may have seen a write that was never confirmed, which any fault of the store may take back.
                boolean shaken = during(Long.parseLong(event.value), event.time)
                        .findAny()
                        .isPresent();
                breach = shaken ? null : "was given up with attempts left";
            } else if (settled == null) {
                settled = event;
            } else if (!settled.value.equals(event.value)) {
                breach = "was settled by " + settled.value + " and by " + event.value;
            }
            if (breach != null && !lostData(events.get(0).time, event.time)) {
                violations.accept(new Finding(event.time, "once", name + " " + breach));
            }
        }
    }

    private boolean lostData(long from, long to) {
        return during(from, to)
                .anyMatch(fault -> LOSE_DATA.contains(fault.effect()) && store.mayDropHolds(fault.effect()));
    }

    /** A client may stay with a deposed primary for a lease, and an answer may be as late. */
    private Stream<History.Episode> during(long from, long to) {
        return history.faults().stream()
                .filter(fault -> fault.target().equals(History.STORE)
                        && fault.start() <= to
                        && from <= fault.end() + Rules.LONG_LEASE.toNanos());
    }
}
