package dev.holdfast.lock.simulation;

import dev.holdfast.lock.simulation.Tally.Kind;
import dev.holdfast.lock.spi.MemoStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Holds the recipes to their promises. No fault is an excuse: the store keeps its memos even when it loses its lines, and
 * work that is done again is allowed only where the first call did not return.
 */
final class RecipeReferee {
    private static final Pattern JOB = Pattern.compile(" 1 (running|succeeded|failed) (\\d+) (\\d+) ");

    final long keepFor;
    final int attempts;
    final List<Seat> seats = new ArrayList<>();

    private final World world;
    /** By the result, which names its work. */
    private final List<Work> works = new ArrayList<>();

    private final Map<Integer, Integer> attemptsMade = new HashMap<>();
    private final TreeMap<Integer, Long> succeededAt = new TreeMap<>();

    private static final class Work {
        final String id;
        final long keptUntil;
        long answeredAt = Long.MAX_VALUE;

        Work(String id, long keptUntil) {
            this.id = id;
            this.keptUntil = keptUntil;
        }
    }

    static final class Seat {
        final String ticket;
        final long keptUntil;
        int uses;
        boolean sold;

        Seat(String ticket, long keptUntil) {
            this.ticket = ticket;
            this.keptUntil = keptUntil;
        }
    }

    RecipeReferee(World world) {
        this.world = world;
        this.keepFor = world.scenario.lease() * world.dice.oneOf(List.of(1, 5, 10_000));
        this.attempts = world.dice.oneOf(List.of(1, 2, 3, 3));
    }

    /** Returns the store's time, by which memos expire. It steps ahead when the lines are lost. */
    long now() {
        return world.server.micros() * Scheduler.MICROSECOND;
    }

    String worked(String id, long askedAt) {
        for (Work earlier : works) {
            boolean known = world.scenario.calm() || earlier.answeredAt < askedAt;
            world.check(
                    !earlier.id.equals(id) || !known || now() >= earlier.keptUntil,
                    "once",
                    () -> id + " was done again while its result was remembered");
        }
        works.add(new Work(id, now() + keepFor));
        return Integer.toString(works.size() - 1);
    }

    void answered(String id, String result) {
        world.tally.add(Kind.ONCE_RESULT);
        Work work = works.get(Integer.parseInt(result));
        world.check(work.id.equals(id), "once", () -> id + " got another id's result");
        work.answeredAt = Math.min(work.answeredAt, now());
        for (Work other : works) {
            boolean bothAnswered = other != work && other.id.equals(id) && other.answeredAt != Long.MAX_VALUE;
            world.check(
                    !bothAnswered || now() >= Math.min(work.keptUntil, other.keptUntil),
                    "once",
                    () -> id + " has two results");
        }
    }

    void attempting(int tick, long askedAt) {
        world.check(
                attemptsMade.merge(tick, 1, Integer::sum) <= attempts,
                "one run a tick",
                () -> tick + " has too many attempts");
        world.check(
                succeededAt.tailMap(tick).values().stream().noneMatch(time -> time < askedAt),
                "one run a tick",
                () -> tick + " runs after it or a later one succeeded");
    }

    void succeeded(int tick) {
        world.tally.add(attemptsMade.getOrDefault(tick, 0) > 1 ? Kind.TICK_TAKEN_OVER : Kind.TICK);
        world.check(succeededAt.put(tick, now()) == null, "one run a tick", () -> tick + " succeeded twice");
    }

    /** Is told of a caller that gave up its stand-by early. */
    void skipped(int tick) {
        MemoStore.Entry entry =
                world.server.memos.read("holdfast:job:job").join().entry();
        Matcher last = JOB.matcher(entry == null ? "" : entry.content());
        int stored = last.find() ? Integer.parseInt(last.group(2)) : -1;
        world.check(
                stored > tick
                        || (stored == tick
                                && (last.group(1).equals("succeeded") || Integer.parseInt(last.group(3)) >= attempts)),
                "no tick is lost",
                () -> tick + " was given up with attempts left");
    }

    void reserved(String ticket, long askedAt) {
        Seat next = new Seat(ticket, askedAt + keepFor);
        for (Seat seat : seats) {
            // Its answer may have been so late that the other came after its end.
            world.check(
                    seat.sold || now() >= Math.min(seat.keptUntil, next.keptUntil),
                    "one ticket",
                    () -> "the seat has two tickets");
        }
        seats.add(next);
    }

    boolean sold(Seat seat) {
        world.tally.add(Kind.REDEMPTION);
        world.check(!seat.sold, "one ticket", () -> "a ticket was redeemed twice");
        seat.sold = true;
        return true;
    }

    void refused(Seat seat) {
        boolean mayBeSpent = world.scenario.calm() ? seat.sold : seat.uses > 1;
        world.check(mayBeSpent || now() >= seat.keptUntil, "one ticket", () -> "a good ticket was refused");
    }
}
