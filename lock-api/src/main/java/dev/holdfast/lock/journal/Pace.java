package dev.holdfast.lock.journal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.Line;
import java.util.Arrays;
import java.util.List;

/**
 * How fast one key's line moves when nobody holds it up, by the times of the hand-overs that its journal has shown.
 *
 * <p>A mean would not do. One waiter that sleeps too long would slow the pace that all the others see, and they would
 * sleep too long in turn.
 */
final class Pace {
    private static final long UNKNOWN = 2_000_000;

    private final long[] turns = new long[16];
    private long count;
    private long quick = UNKNOWN;

    /** Takes a journal's hand-overs, in order. Those up to the token {@code known} have been counted. */
    void saw(List<Line.Entry> grants, long known) {
        long before = count;
        for (int i = 1; i < grants.size(); i++) {
            Line.Entry grant = grants.get(i);
            long gap = MICROSECONDS.toNanos(grant.since() - grants.get(i - 1).since());
            if (grant.token() > known && gap > 0) {
                turns[(int) (count++ % turns.length)] = grant.mode() == LockMode.PERMIT ? gap * grant.limit() : gap;
            }
        }
        if (count > before) {
            long[] sorted = Arrays.copyOf(turns, (int) Math.min(count, turns.length));
            Arrays.sort(sorted);
            quick = sorted[(sorted.length - 1) / 4];
        }
    }

    /** Returns the nanoseconds within which a quarter of the latest turns were over. */
    long quickTurn() {
        return quick;
    }
}
