package dev.holdfast.lock.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.StoreSettings;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * The text of a row, format 1. A record is a line feed and then fields of printable ASCII, with spaces between them.
 * Times are in microseconds. {@link Replay} gives them their meaning.
 */
final class RowFormat {
    static final String SEAL = "#1";

    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    private RowFormat() {}

    static String join(Claim claim, StoreSettings settings) {
        return terms("\nJ ", claim, settings);
    }

    static String renew(Claim claim, StoreSettings settings) {
        return terms("\nR ", claim, settings);
    }

    static String leave(Claim claim, boolean used) {
        return "\nL " + claim.id() + (used ? " 1" : " 0");
    }

    static String forceRelease(long token) {
        return "\nF " + token;
    }

    /** Returns the start of the record that ends a write. The store adds its time. */
    static String seal(String writeId) {
        return "\n" + SEAL + ' ' + writeId + ' ';
    }

    private static String terms(String kind, Claim claim, StoreSettings settings) {
        return kind
                + claim.id()
                + ' '
                + claim.mode().name().charAt(0)
                + ' '
                + claim.limit()
                + ' '
                + escape(claim.owner())
                + (claim.waits() ? " 1 " : " 0 ")
                + micros(settings.lease())
                + ' '
                + micros(settings.waitingLease())
                + ' '
                + micros(claim.minimumHold());
    }

    static String entry(Line.Entry entry) {
        return "\nC " + entry.id() + ' ' + entry.mode().name().charAt(0) + ' ' + entry.limit() + ' '
                + escape(entry.owner()) + ' ' + entry.since() + ' ' + entry.expiry() + ' ' + entry.token() + ' '
                + entry.keptUntil();
    }

    static Line.Entry entry(String[] fields) {
        return new Line.Entry(
                fields[1],
                mode(fields[2]),
                Integer.parseInt(fields[3]),
                owner(fields[4]),
                Long.parseLong(fields[5]),
                Long.parseLong(fields[6]),
                Long.parseLong(fields[7]),
                Long.parseLong(fields[8]));
    }

    /** Returns the claim of a join or renewal. */
    static Claim claim(String[] fields) {
        return new Recorded(
                fields[1],
                mode(fields[2]),
                Integer.parseInt(fields[3]),
                owner(fields[4]),
                fields[5].equals("1"),
                duration(fields[8]));
    }

    /** Returns an exclusive claim that does not wait, for the start check. */
    static Claim trial(String id) {
        return new Recorded(id, LockMode.EXCLUSIVE, 1, new Owner("holdfast", "start", "check"), false, Duration.ZERO);
    }

    /** Returns the leases of a join or renewal, which are all of the settings that a line reads. */
    static StoreSettings leases(String[] fields) {
        return new StoreSettings("", "", duration(fields[6]), duration(fields[7]), Duration.ZERO, false);
    }

    /** Returns the fields of each record. */
    static List<String[]> split(String text) {
        return text.lines().skip(1).map(record -> record.split(" ", -1)).toList();
    }

    static long micros(Duration duration) {
        return TimeUnit.MICROSECONDS.convert(duration);
    }

    private static Duration duration(String micros) {
        return Duration.of(Long.parseLong(micros), ChronoUnit.MICROS);
    }

    private static LockMode mode(String letter) {
        return switch (letter) {
            case "E" -> LockMode.EXCLUSIVE;
            case "S" -> LockMode.SHARED;
            case "P" -> LockMode.PERMIT;
            default -> throw new IllegalArgumentException("unknown mode " + Arguments.quote(letter));
        };
    }

    private static Owner owner(String escaped) {
        return Owner.parse(URLDecoder.decode(escaped, UTF_8));
    }

    private static String escape(Owner owner) {
        StringBuilder escaped = new StringBuilder();
        for (byte b : owner.toString().getBytes(UTF_8)) {
            if (b > ' ' && b != '%' && b != '+') {
                escaped.append((char) b);
            } else {
                escaped.append('%').append(HEX.toHexDigits(b));
            }
        }
        return escaped.toString();
    }

    /** Any client's claim, as far as a line needs it. Its own client learns of a grant from its own replay. */
    private record Recorded(String id, LockMode mode, int limit, Owner owner, boolean waits, Duration minimumHold)
            implements Claim {
        @Override
        public String key() {
            throw new UnsupportedOperationException("A line does not know its key");
        }

        @Override
        public void handedOver(long token) {
            throw new UnsupportedOperationException("A line wakes nobody");
        }

        @Override
        public void recheck() {
            throw new UnsupportedOperationException("A line wakes nobody");
        }
    }
}
