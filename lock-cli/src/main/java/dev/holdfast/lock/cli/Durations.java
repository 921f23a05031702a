package dev.holdfast.lock.cli;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Durations as people write and read them. */
final class Durations {
    private static final Pattern SHORT = Pattern.compile("(\\d+D)?((?:[\\d.]+[HMS])*?)(?:(\\d{1,15})MS)?");
    private static final Duration LONGEST = Duration.ofDays(365);

    private Durations() {}

    /** Reads {@code 500ms}, {@code 1.5s}, {@code 1h30m}, {@code 7d} or {@code PT30S}, in any letter case, or {@code 0}. */
    @SuppressWarnings("UnusedException") // it only says that the text cannot be parsed
    static Duration parse(String text) {
        String upper = text.toUpperCase(Locale.ROOT).replace(" ", "");
        try {
            Duration duration = upper.equals("0")
                    ? Duration.ZERO
                    : Duration.parse(iso(upper)).plusMillis(millis(upper));
            if (duration.isNegative() || duration.compareTo(LONGEST) > 0) {
                throw new TypeConversionException("'" + text + "' must be from 0 to 365 days");
            }
            return duration;
        } catch (DateTimeParseException | ArithmeticException e) {
            throw new TypeConversionException("'" + text + "' is no duration such as 500ms, 30s, 1h30m or PT30S");
        }
    }

    private static String iso(String text) {
        Matcher parts = SHORT.matcher(text);
        if (text.isEmpty() || !parts.matches()) {
            return text;
        }
        return "P" + (parts.group(1) == null ? "0D" : parts.group(1))
                + (parts.group(2).isEmpty() ? "" : "T" + parts.group(2));
    }

    private static long millis(String text) {
        Matcher parts = SHORT.matcher(text);
        return parts.matches() && parts.group(3) != null ? Long.parseLong(parts.group(3)) : 0;
    }

    /** Gives the two largest units at most. */
    static String format(Duration duration) {
        if (duration.toDays() > 0) {
            return duration.toDays() + "d" + unlessZero(duration.toHoursPart(), "h");
        } else if (duration.toHours() > 0) {
            return duration.toHours() + "h" + unlessZero(duration.toMinutesPart(), "m");
        } else if (duration.toMinutes() > 0) {
            return duration.toMinutes() + "m" + unlessZero(duration.toSecondsPart(), "s");
        } else if (duration.toSeconds() > 0) {
            int tenths = duration.toSeconds() < 10 ? duration.toMillisPart() / 100 : 0;
            return duration.toSeconds() + (tenths == 0 ? "" : "." + tenths) + "s";
        }
        return Math.max(0, duration.toMillis()) + "ms";
    }

    private static String unlessZero(int amount, String unit) {
        return amount == 0 ? "" : amount + unit;
    }
}
