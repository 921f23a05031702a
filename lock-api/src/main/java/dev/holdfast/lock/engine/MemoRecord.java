package dev.holdfast.lock.engine;

import static java.lang.Long.parseLong;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * A memo in format 1. Its stamp is {@code <token>-<number>}, and its content {@code 1 <checksum> <write> <until> <text>}.
 *
 * @param token the store's, of the last hold that read or wrote it
 * @param write the number of that hold's last write, or 0
 * @param until when the text expires, or 0 if there is none
 */
record MemoRecord(long token, long write, long until, String text) {
    static final MemoRecord NONE = new MemoRecord(0, 0, 0, "");

    private static final Pattern STAMP = Pattern.compile("(\\d{1,19})-\\d{1,19}");
    private static final Pattern CONTENT = Pattern.compile("(?s)1 (\\p{XDigit}{8}) ((\\d{1,19}) (\\d{1,19}) (.*))");

    /** Returns what a reading has, without a text that has expired. */
    static MemoRecord of(MemoStore.Reading reading) {
        MemoStore.Entry entry = reading.entry();
        if (entry == null) {
            return NONE;
        }
        Matcher stamp = STAMP.matcher(entry.stamp());
        Matcher content = CONTENT.matcher(entry.content());
        if (!stamp.matches()
                || !content.matches()
                || !content.group(1).equals(checksum(entry.stamp(), content.group(2)))) {
            throw new RefusedException("its record is damaged, or in a format that is newer than 1", null);
        }
        long token = parseLong(stamp.group(1));
        long write = parseLong(content.group(3));
        long until = parseLong(content.group(4));
        return until > reading.now()
                ? new MemoRecord(token, write, until, content.group(5))
                : new MemoRecord(token, write, 0, "");
    }

    @Nullable
    String textIfAny() {
        return until == 0 ? null : text;
    }

    /** Returns the same text, as the hold with {@code holder} finds it. */
    MemoRecord stampedBy(long holder) {
        return holder == token ? this : new MemoRecord(holder, 0, until, text);
    }

    MemoStore.Entry entry(long number) {
        String stamp = token + "-" + number;
        String rest = write + " " + until + " " + text;
        return new MemoStore.Entry(stamp, "1 " + checksum(stamp, rest) + " " + rest);
    }

    private static String checksum(String stamp, String rest) {
        CRC32 crc = new CRC32();
        crc.update((stamp + " " + rest).getBytes(UTF_8));
        return HexFormat.of().toHexDigits((int) crc.getValue());
    }
}
