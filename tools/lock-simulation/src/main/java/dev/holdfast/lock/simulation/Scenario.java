package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MILLISECOND;

import java.util.List;

/**
 * What a seed decides before its run begins. Each kind of fault is off in many runs, since all of them at once would
 * mostly hide each other.
 *
 * @param wake how the store tells a waiter of its grant
 * @param lost percent of messages that never arrive
 * @param repeated percent of requests and wake-ups that arrive twice
 * @param delayed percent of messages that take up to three leases
 * @param faults percent of calls and grants that set off a pause, a cut, a crash and so on
 * @param forgetful whether those include forced releases and a store that loses its data
 * @param throwing whether they include Errors in a client
 * @param crowded whether one client also has a backlog, far deeper than its places in a line
 * @param plain percent of requests that are plain exclusive ones, and so share a claim
 * @param recipes whether the threads call the recipes over memos, in place of the lock
 */
record Scenario(
        Weather weather,
        Wake wake,
        long lease,
        long storeTimeout,
        boolean strictOrder,
        int keys,
        int lost,
        int repeated,
        int delayed,
        int faults,
        boolean forgetful,
        boolean throwing,
        boolean crowded,
        int plain,
        boolean recipes) {

    enum Weather {
        /** Nothing goes wrong, so order and promptness can be checked too. */
        CALM,
        /** The store is away once, or every client pauses once, for under a quarter of the lease. */
        BRIEF_OUTAGE,
        /** Errors are thrown into the clients, and nothing else goes wrong. */
        ERRORS,
        STORM
    }

    /** The ways of the real stores. */
    enum Wake {
        HAND_OVER,
        HAND_OVER_WITH_LEASE,
        RECHECK,
        POLL,
        /** The library's journal backend runs too, and finds out by itself. */
        JOURNAL
    }

    private static final List<Long> LEASE_MILLIS = List.of(300L, 1_000L, 1_000L, 3_000L, 9_000L, 30_000L);
    private static final List<Wake> WAKES =
            List.of(Wake.HAND_OVER, Wake.HAND_OVER_WITH_LEASE, Wake.RECHECK, Wake.POLL, Wake.JOURNAL);

    private static final List<Weather> MILD = List.of(Weather.CALM, Weather.BRIEF_OUTAGE, Weather.ERRORS);

    static Scenario draw(Dice dice) {
        Weather weather = dice.percent(65) ? Weather.STORM : dice.oneOf(MILD);
        boolean storm = weather == Weather.STORM;
        long lease = dice.oneOf(LEASE_MILLIS) * MILLISECOND;
        Wake wake = dice.oneOf(WAKES);
        boolean recipes = weather != Weather.ERRORS && wake != Wake.JOURNAL && dice.percent(10);
        return new Scenario(
                weather,
                wake,
                lease,
                dice.between(lease / 5, lease),
                dice.percent(25),
                1 + dice.below(3),
                storm && dice.percent(60) ? dice.below(25) : 0,
                storm && dice.percent(60) ? dice.below(40) : 0,
                storm && dice.percent(70) ? dice.below(40) : 0,
                storm && dice.percent(80) ? dice.below(25) : 0,
                storm && dice.percent(recipes ? 60 : 30),
                storm && !recipes && dice.percent(35),
                !recipes && dice.percent(2),
                dice.percent(30) ? 90 : 30,
                recipes);
    }

    boolean calm() {
        return weather == Weather.CALM;
    }
}
