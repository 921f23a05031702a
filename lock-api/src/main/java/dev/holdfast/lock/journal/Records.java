package dev.holdfast.lock.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.net.URLDecoder;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Reads text in the {@link RowFormat}, one record and one field after another. Every client reads every waiter's record
 * many times, so it copies only what it returns. Damaged text causes an {@link IllegalArgumentException}.
 */
final class Records {
    private static final int SLOT_BITS = 12;

    /** The owners that were read lately, by the hash of their text. Threads race for its slots, which is harmless. */
    private static final @Nullable Known[] OWNERS = new Known[1 << SLOT_BITS];

    private final String text;
    private int start;
    private int end;
    /** Where the latest field begins and ends. */
    private int from;

    private int to;

    private record Known(String escaped, Owner owner) {}

    Records(String text) {
        this.text = text;
        this.end = find('\n', 0);
    }

    /** Moves to the next record and past its kind, or returns false. */
    boolean next() {
        if (end == text.length()) {
            return false;
        }
        start = end;
        end = find('\n', start + 1);
        to = start;
        field();
        return true;
    }

    /** Returns where in the text the record begins. */
    int start() {
        return start;
    }

    int end() {
        return end;
    }

    /** Returns whether the latest field, which is the kind until another is read, is {@code word}. */
    boolean is(String word) {
        return to - from == word.length() && text.startsWith(word, from);
    }

    /** Reads a field, and returns whether it is {@code word}. */
    boolean reads(String word) {
        field();
        return is(word);
    }

    String word() {
        field();
        return text.substring(from, to);
    }

    long number() {
        field();
        return Long.parseLong(text, from, to, 10);
    }

    Line.Entry entry() {
        return new Line.Entry(word(), mode(), limit(), owner(), number(), number(), number(), number());
    }

    /** Reads a join or a renewal, and gives {@code operation} its claim and the settings that a line needs. */
    Standing request(BiFunction<Claim, StoreSettings, Standing> operation) {
        String id = word();
        LockMode mode = mode();
        int limit = limit();
        Owner owner = owner();
        boolean waits = reads("1");
        StoreSettings leases = new StoreSettings("", "", duration(), duration(), Duration.ZERO, false);
        return operation.apply(new RowFormat.Recorded(id, mode, limit, owner, waits, duration()), leases);
    }

    IllegalArgumentException unknown(String what) {
        return new IllegalArgumentException("unknown " + what + " " + Arguments.quote(text.substring(from, to)));
    }

    private Duration duration() {
        return Duration.of(number(), ChronoUnit.MICROS);
    }

    private int limit() {
        field();
        return Integer.parseInt(text, from, to, 10);
    }

    private LockMode mode() {
        if (reads("E")) {
            return LockMode.EXCLUSIVE;
        } else if (is("S")) {
            return LockMode.SHARED;
        } else if (is("P")) {
            return LockMode.PERMIT;
        }
        throw unknown("mode");
    }

    private Owner owner() {
        field();
        int hash = 0;
        for (int i = from; i < to; i++) {
            hash = 31 * hash + text.charAt(i);
        }
        int slot = (hash * 0x9E3779B9)
                >>> (Integer.SIZE - SLOT_BITS); // owners differ by a digit or two, so their hashes cluster
        Known known = OWNERS[slot];
        if (known == null || !is(known.escaped)) {
            String escaped = text.substring(from, to);
            known = new Known(escaped, Owner.parse(URLDecoder.decode(escaped, UTF_8)));
            OWNERS[slot] = known;
        }
        return known.owner;
    }

    private void field() {
        if (to == end) {
            throw new IllegalArgumentException("a record lacks a field");
        }
        from = to + 1;
        to = Math.min(end, find(' ', from));
    }

    private int find(char separator, int index) {
        int found = text.indexOf(separator, index);
        return found < 0 ? text.length() : found;
    }
}
