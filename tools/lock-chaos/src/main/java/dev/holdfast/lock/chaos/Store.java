package dev.holdfast.lock.chaos;

import java.util.Map;

/** The rows of the table in docs/guarantees.md that says after what a key can have two holders. */
enum Store {
    REDIS(
            "Redis",
            Map.of(
                    Effect.UNACKNOWLEDGED_FAILOVER, "did not acknowledge",
                    Effect.EMPTY_RESTART, "without its data",
                    Effect.CLOCK_AHEAD, "jumps ahead")),
    ZOOKEEPER("ZooKeeper", Map.of()),
    VERSION_COLUMN(
            "SQL, version column", Map.of(Effect.CLOCK_AHEAD, "jumps ahead", Effect.CLOCK_BACK, "back while writes")),
    FOR_UPDATE("SQL, `FOR UPDATE`", Map.of(Effect.ENDED_CONNECTION, "ends the holder's connection")),
    MONGODB("MongoDB", Map.of());

    final String row;

    /** The listed cases that the campaign brings about, each with words from the row. A test looks them up there. */
    @SuppressWarnings("ImmutableEnumChecker") // is a Map.of
    final Map<Effect, String> cases;

    Store(String row, Map<Effect, String> cases) {
        this.row = row;
        this.cases = cases;
    }

    boolean mayDropHolds(Effect effect) {
        return cases.containsKey(effect);
    }
}
