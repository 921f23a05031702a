package dev.holdfast.lock.chaos;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The sizes and times of a campaign, on which the workers and the checker agree. */
final class Rules {
    static final int WORKERS = 3;
    static final int THREADS = 3;
    static final long OPENING_BALANCE = 1_000;

    static final List<String> ACCOUNTS =
            IntStream.range(0, 8).mapToObj(i -> "account:" + i).toList();
    static final String COUNTERS = "counters";
    static final String SCHEDULED = "scheduled";
    static final List<String> KEYS =
            Stream.concat(ACCOUNTS.stream(), Stream.of(COUNTERS, SCHEDULED)).toList();

    /** Of all workers but the last, so that most faults can outlast a lease. */
    static final Duration SHORT_LEASE = Duration.ofSeconds(3);
    /** Of the last worker. A quarter of it is more than the 3 s for which a store keeps a waiting claim. */
    static final Duration LONG_LEASE = Duration.ofSeconds(16);

    static final Duration STORE_TIMEOUT = Duration.ofSeconds(1);
    static final Duration LONGEST_WAIT = Duration.ofSeconds(1);
    /** What a limit of one lease is given on top: the wait of a call for another key, and a second. */
    static final Duration SLACK = LONGEST_WAIT.plusSeconds(1);
    /** How soon after a fault every worker and every account must have had a grant. */
    static final Duration RESUME_LIMIT = Duration.ofSeconds(30);
    /** How long JVMs may take to start, on a machine that runs every campaign. */
    static final Duration START_LIMIT = Duration.ofMinutes(3);

    static final List<String> SMALL_JVM =
            List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms24m");

    private Rules() {}

    /** Returns the lease of whoever's name begins as {@code w1.2} does. Any other client has the long one. */
    static Duration lease(String name) {
        return name.matches("w[12]\\b.*") ? SHORT_LEASE : LONG_LEASE;
    }
}
