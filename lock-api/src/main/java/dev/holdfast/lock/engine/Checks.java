package dev.holdfast.lock.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Arguments;
import java.time.Duration;

/** Refuses bad arguments, naming the value and the bound. */
public final class Checks {
    public static final Duration LONGEST_HOLD_LIMIT = Duration.ofDays(365);
    static final int MAX_KEY_BYTES = 4_096;

    /** Longer waits are cut to this, so that sums of nanoseconds cannot overflow. */
    private static final Duration FOREVER = Duration.ofDays(50 * 365);

    private Checks() {}

    public static String key(String key) {
        return text("key", key, MAX_KEY_BYTES);
    }

    public static String text(String name, String text, int maxBytes) {
        if (Arguments.present(name, text).isBlank()) {
            throw new IllegalArgumentException(name + " is " + Arguments.quote(text) + ", but must not be blank");
        }
        return wellFormed(name, text, maxBytes);
    }

    static String wellFormed(String name, String text, int maxBytes) {
        Arguments.present(name, text);
        for (int i = 0; i < text.length(); ) {
            int c = text.codePointAt(i);
            if (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE) {
                throw new IllegalArgumentException(name + " " + Arguments.quote(text)
                        + " has an unpaired surrogate at index " + i + ", but must be well-formed");
            }
            i += Character.charCount(c);
        }
        if (text.length() > maxBytes / 3 && text.getBytes(UTF_8).length > maxBytes) {
            throw new IllegalArgumentException(name + " " + Arguments.quote(text) + " has "
                    + text.getBytes(UTF_8).length + " UTF-8 bytes, but must have at most " + maxBytes);
        }
        return text;
    }

    public static Duration storeTimeout(Duration timeout) {
        return between("storeTimeout", timeout, Duration.ofMillis(1), Duration.ofHours(1));
    }

    public static Duration holdLimit(String name, Duration limit) {
        return between(name, limit, Duration.ofMillis(1), LONGEST_HOLD_LIMIT);
    }

    /** Returns a time to wait in nanoseconds. */
    static long waitNanos(String name, Duration wait) {
        if (Arguments.present(name, wait).isNegative()) {
            throw new IllegalArgumentException(name + " is " + Words.of(wait) + ", but must be at least 0");
        }
        return waitNanos(wait);
    }

    static long waitNanos(Duration wait) {
        return (wait.compareTo(FOREVER) < 0 ? wait : FOREVER).toNanos();
    }

    public static Duration between(String name, Duration value, Duration min, Duration max) {
        if (Arguments.present(name, value).compareTo(min) < 0 || value.compareTo(max) > 0) {
            throw outside(name, Words.of(value), Words.of(min), Words.of(max));
        }
        return value;
    }

    public static long between(String name, long value, long min, long max) {
        if (value < min || value > max) {
            throw outside(name, value, min, max);
        }
        return value;
    }

    private static IllegalArgumentException outside(String name, Object value, Object min, Object max) {
        return new IllegalArgumentException(name + " is " + value + ", but must be from " + min + " to " + max);
    }
}
