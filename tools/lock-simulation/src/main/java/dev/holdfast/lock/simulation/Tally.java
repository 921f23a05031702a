package dev.holdfast.lock.simulation;

import java.util.Arrays;
import java.util.Locale;
import java.util.stream.Collectors;

/** Counts what happened, so that a run in which nothing did cannot pass for evidence. */
final class Tally {
    enum Kind {
        GRANT,
        SHARED_GRANT,
        PERMIT_GRANT,
        ALL_OF_GRANT,
        AT_LEAST_GRANT,
        AT_MOST_GRANT,
        LOCAL_PASS,
        REENTRY,
        TIMEOUT,
        STORE_FAILURE,
        LOSS,
        BACKLOG_GRANT,
        REOPENING,
        JOURNAL_WRITE,
        ONCE_RESULT,
        TICK,
        TICK_TAKEN_OVER,
        REDEMPTION,
        CANCELLATION,
        INTERRUPT,
        LOST_MESSAGE,
        REPEATED_MESSAGE,
        DELAYED_MESSAGE,
        REFUSAL,
        PREEMPTION,
        PAUSE,
        CUT,
        CRASH,
        SHUTDOWN,
        FORCED_RELEASE,
        DATA_LOSS,
        THROW,
        WEDGE
    }

    private final long[] counts = new long[Kind.values().length];

    @SuppressWarnings("EnumOrdinal")
    void add(Kind kind) {
        counts[kind.ordinal()]++;
    }

    @SuppressWarnings("EnumOrdinal")
    long of(Kind kind) {
        return counts[kind.ordinal()];
    }

    /** Returns the number of faults injected, which are the kinds from {@link Kind#CANCELLATION} on. */
    long faults() {
        return Arrays.stream(Kind.values())
                .filter(kind -> kind.compareTo(Kind.CANCELLATION) >= 0)
                .mapToLong(this::of)
                .sum();
    }

    @Override
    public String toString() {
        return Arrays.stream(Kind.values())
                .map(kind -> String.format(
                        Locale.ROOT,
                        "%,14d %s",
                        of(kind),
                        kind.name().toLowerCase(Locale.ROOT).replace('_', ' ')))
                .collect(Collectors.joining("\n"));
    }
}
