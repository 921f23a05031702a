package dev.holdfast.lock.engine;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;

/** Durations as they stand in messages. */
public final class Words {
    private Words() {}

    /** Returns {@code 250 ms}, {@code 41.5 s}, {@code 24 h} and the like. */
    public static String of(Duration duration) {
        BigDecimal seconds = BigDecimal.valueOf(duration.getSeconds()).add(BigDecimal.valueOf(duration.getNano(), 9));
        if (seconds.abs().compareTo(BigDecimal.ONE) < 0) {
            return plain(seconds.movePointRight(3)) + " ms";
        }
        if (duration.getNano() == 0 && duration.getSeconds() % 3_600 == 0) {
            return duration.toHours() + " h";
        }
        return plain(seconds.setScale(3, RoundingMode.HALF_UP)) + " s";
    }

    /** Returns a measured time, to the millisecond. */
    static String ofNanos(long nanos) {
        return of(Duration.ofMillis(nanos / 1_000_000));
    }

    private static String plain(BigDecimal number) {
        return number.stripTrailingZeros().toPlainString();
    }
}
