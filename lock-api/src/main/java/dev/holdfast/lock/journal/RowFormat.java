package dev.holdfast.lock.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.HexFormat;
import java.util.concurrent.TimeUnit;

/**
 * The text of a row, format 1. A record is a line feed and then fields of printable ASCII, with spaces between them.
 * Times are in microseconds. {@link Records} reads them, and {@link Replay} gives them their meaning.
 */
final class RowFormat {
    static final String SEAL = "#1";
    /** About how many characters a claim's record has. */
    static final int USUAL_RECORD = 128;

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

    static void addEntry(StringBuilder text, Line.Entry entry) {
        addClaim(text.append("\nC "), entry.id(), entry.mode(), entry.limit(), entry.owner());
        text.append(' ').append(entry.since()).append(' ').append(entry.expiry());
        text.append(' ').append(entry.token()).append(' ').append(entry.keptUntil());
    }

    /** Returns an exclusive claim that does not wait, for the start check. */
    static Claim trial(String id) {
        return new Recorded(id, LockMode.EXCLUSIVE, 1, new Owner("holdfast", "start", "check"), false, Duration.ZERO);
    }

    static long micros(Duration duration) {
        return TimeUnit.MICROSECONDS.convert(duration);
    }

    private static String terms(String kind, Claim claim, StoreSettings settings) {
        StringBuilder text = new StringBuilder(USUAL_RECORD).append(kind);
        addClaim(text, claim.id(), claim.mode(), claim.limit(), claim.owner());
        text.append(claim.waits() ? " 1 " : " 0 ").append(micros(settings.lease()));
        text.append(' ').append(micros(settings.waitingLease())).append(' ').append(micros(claim.minimumHold()));
        return text.toString();
    }

    private static void addClaim(StringBuilder text, String id, LockMode mode, int limit, Owner owner) {
        text.append(id)
                .append(' ')
                .append(mode.name().charAt(0))
                .append(' ')
                .append(limit)
                .append(' ');
        for (byte b : owner.toString().getBytes(UTF_8)) {
            if (b > ' ' && b != '%' && b != '+') {
                text.append((char) b);
            } else {
                text.append('%').append(HEX.toHexDigits(b));
            }
        }
    }

    /** Any client's claim, as far as a line needs it. Its own client learns of a grant from its own replay. */
    record Recorded(String id, LockMode mode, int limit, Owner owner, boolean waits, Duration minimumHold)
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
