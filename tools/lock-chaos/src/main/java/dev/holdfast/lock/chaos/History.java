package dev.holdfast.lock.chaos;

import static java.lang.Long.parseLong;

import dev.holdfast.lock.LockMode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A campaign's log, read back. Each line is a time, an event and its fields; one writer's lines are in order.
 *
 * <pre>
 * grant HOLD JOB MODE LIMIT KEY TOKEN ASKED MINIMUM    one line for each key
 * held|moved|fenced|released|lost HOLD
 * planned NAME                                         a kind of fault that the decks have
 * fault NUMBER TARGET EFFECT NAME                      ended by: healed NUMBER
 * seen KEY TOKEN ANSWERED OWNER                        what the store said, at the time of asking
 * paused WORKER|store SINCE                            it stood still until the line's time
 * starved WORKER TEXT                                  a call failed for lack of memory
 * killed WORKER, error WORKER TEXT, leftover TEXT, books TOTAL WRONG_ACCOUNTS
 * </pre>
 *
 * {@link Recipes} has three more. Other events are only counted.
 */
final class History {
    /** The target of a fault of the servers. */
    static final String STORE = "store";

    /** In the order of their grants. */
    final List<Hold> holds = new ArrayList<>();

    final List<Sighting> sightings = new ArrayList<>();
    final List<Finding> errors = new ArrayList<>();
    final List<Finding> leftovers = new ArrayList<>();
    final List<Finding> starvations = new ArrayList<>();
    final List<Recipes.Event> recipes = new ArrayList<>();
    Bank.@Nullable Books books;
    long end;

    private final List<String> planned = new ArrayList<>();
    private final Map<String, Episode> faults = new LinkedHashMap<>();
    private final Map<String, List<Hold>> open = new HashMap<>();
    private final Map<String, List<Span>> pauses = new HashMap<>();
    private final Map<String, Integer> counts = new HashMap<>();

    /** A fault, from its beginning until it was healed. */
    record Episode(long start, long end, String target, Effect effect, String name) {
        boolean touches(String slot) {
            return target.equals(STORE) || target.equals(slot);
        }
    }

    record Span(long start, long end) {
        /** Returns how much time the spans cover together. */
        static long total(Stream<Span> spans) {
            long total = 0;
            long covered = Long.MIN_VALUE;
            for (Span span : spans.sorted(Comparator.comparingLong(Span::start)).toList()) {
                total += Math.max(0, span.end - Math.max(span.start, covered));
                covered = Math.max(covered, span.end);
            }
            return total;
        }
    }

    /** The store had a grant at some time from {@code askedAt} to {@code answeredAt}. */
    record Sighting(long askedAt, long answeredAt, String key, long token, String owner) {}

    History(List<String> lines) {
        lines.forEach(line -> read(line.split(" ", -1)));
        holds.sort(Comparator.comparingLong(hold -> hold.grantedAt));
    }

    static Hold grant(String[] f) {
        return new Hold(
                f[2],
                Job.valueOf(f[3]),
                LockMode.valueOf(f[4]),
                Integer.parseInt(f[5]),
                f[6],
                parseLong(f[7]),
                parseLong(f[8]),
                parseLong(f[9]),
                parseLong(f[0]));
    }

    List<Episode> faults() {
        return List.copyOf(faults.values());
    }

    /** Returns the kinds of fault that the run was too short for. */
    List<String> undealt() {
        List<String> left = new ArrayList<>(planned);
        faults.values().forEach(fault -> left.remove(fault.name()));
        return left;
    }

    /** Returns the name that a worker shares with those that replace it. */
    static String slot(String worker) {
        int dot = worker.indexOf('.');
        return dot < 0 ? worker : worker.substring(0, dot);
    }

    /** Returns the pauses of a worker and of the store that reach into a time. */
    Stream<Span> pauses(String slot, long from, long to) {
        return Stream.of(slot, STORE)
                .flatMap(who -> pauses.getOrDefault(who, List.of()).stream())
                .filter(pause -> pause.start <= to && from <= pause.end);
    }

    int count(String event) {
        return counts.getOrDefault(event, 0);
    }

    private void read(String[] f) {
        long time = parseLong(f[0]);
        end = Math.max(end, time);
        counts.merge(f[1], 1, Integer::sum);
        switch (f[1]) {
            case "grant" -> {
                Hold hold = grant(f);
                holds.add(hold);
                open.computeIfAbsent(hold.id, id -> new ArrayList<>(2)).add(hold);
            }
            case "held" -> holdsOf(f[2]).forEach(hold -> hold.heldUntil = time);
            case "fenced" -> holdsOf(f[2]).forEach(hold -> hold.fencedAt = time);
            case "released" -> close(f[2], time, Hold.Outcome.RELEASED);
            case "lost" -> close(f[2], time, Hold.Outcome.LOST);
            case "killed" ->
                List.copyOf(open.keySet()).stream()
                        .filter(id -> id.startsWith(f[2] + "/"))
                        .forEach(id -> close(id, time, Hold.Outcome.KILLED));
            case "planned" -> planned.add(rest(f, 2));
            case "fault" -> faults.put(f[2], new Episode(time, time, f[3], Effect.valueOf(f[4]), rest(f, 5)));
            case "healed" ->
                faults.computeIfPresent(
                        f[2], (number, was) -> new Episode(was.start, time, was.target, was.effect, was.name));
            case "seen" -> sightings.add(new Sighting(time, parseLong(f[4]), f[2], parseLong(f[3]), rest(f, 5)));
            case "paused" ->
                pauses.computeIfAbsent(slot(f[2]), who -> new ArrayList<>()).add(new Span(parseLong(f[3]), time));
            case "starved" -> starvations.add(new Finding(time, "memory", f[2] + ": " + rest(f, 3)));
            case "error" -> errors.add(new Finding(time, "error", f[2] + ": " + rest(f, 3)));
            case "leftover" -> leftovers.add(new Finding(time, "orphan", "after all work, " + rest(f, 2)));
            case "began", "settled", "dropped" -> recipes.add(new Recipes.Event(time, f[1], f[2], f[3]));
            case "books" -> books = new Bank.Books(parseLong(f[2]), parseLong(f[3]));
            default -> {}
        }
    }

    private List<Hold> holdsOf(String id) {
        return Objects.requireNonNull(open.get(id), () -> "The history has no open hold " + id);
    }

    private void close(String id, long time, Hold.Outcome outcome) {
        for (Hold hold : holdsOf(id)) {
            hold.endedAt = time;
            hold.outcome = outcome;
        }
        open.remove(id);
    }

    private static String rest(String[] fields, int from) {
        return String.join(" ", Arrays.copyOfRange(fields, from, fields.length));
    }
}
