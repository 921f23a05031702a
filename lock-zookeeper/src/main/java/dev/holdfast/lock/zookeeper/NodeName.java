package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import java.time.Duration;
import java.util.Locale;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;

/**
 * A claim as its node's name tells it: {@code _c_<id>-v1<terms>-lock-<sequence>}, where the terms are {@code x}, {@code
 * s}, or {@code p} and a limit. Any other name that ends in {@code lock-<sequence>}, such as Curator's, is exclusive.
 *
 * @param order its place in line, lowest first
 * @param signals whether it is an exclusive claim of this library, whose release may tell that nothing is ahead
 */
record NodeName(String name, long order, LockMode mode, int limit, boolean signals) {
    /** The sequence sticks at this number, or goes below zero, once the parent's counter has run out. */
    private static final long LAST_SEQUENCE = Integer.MAX_VALUE;

    private static final String LOCK = "lock-";
    private static final String VERSION = "-v1";

    /** Returns the name of a claim's node, up to the sequence that the server adds. */
    static String stem(Claim claim) {
        String terms = switch (claim.mode()) {
            case EXCLUSIVE -> "x";
            case SHARED -> "s";
            case PERMIT -> "p" + claim.limit();
        };
        return "_c_" + claim.id() + VERSION + terms + '-' + LOCK;
    }

    static String name(Claim claim, int sequence) {
        return stem(claim) + String.format(Locale.ROOT, "%010d", sequence);
    }

    /** Returns the sequence in the name of a node that this library made. */
    static int sequence(String name) {
        return Integer.parseInt(name, name.lastIndexOf(LOCK) + LOCK.length(), name.length(), 10);
    }

    /** Returns null for a child that is no claim. */
    static @Nullable NodeName parse(String name) {
        int lock = name.lastIndexOf(LOCK);
        long sequence = lock < 0 ? Long.MIN_VALUE : number(name, lock + LOCK.length(), name.length());
        if (sequence == Long.MIN_VALUE) {
            return null;
        }
        long order = sequence < 0 ? LAST_SEQUENCE : sequence;
        int version = name.lastIndexOf(VERSION, lock);
        int terms = version + VERSION.length();
        char mode = version < 0 ? '?' : name.charAt(terms);
        long limit = mode == 'p' ? number(name, terms + 1, lock - 1) : 0;
        if (limit > 0) {
            return new NodeName(name, order, LockMode.PERMIT, (int) limit, false);
        }
        return mode == 's' && terms + 2 == lock
                ? new NodeName(name, order, LockMode.SHARED, Integer.MAX_VALUE, false)
                : new NodeName(name, order, LockMode.EXCLUSIVE, 1, mode == 'x');
    }

    /** Follows the order of creation, which is the order of the line, and outlives the parent and its counter. */
    static long token(Stat stat) {
        return Math.multiplyExact(stat.getCzxid(), Claim.TOKEN_BLOCK);
    }

    /** Returns whether the sequence no longer tells its place. */
    boolean overflowed() {
        return order >= LAST_SEQUENCE;
    }

    /** Places an overflowed node behind all that have a true sequence, and among the rest by its creation. */
    NodeName orderedBy(Stat stat) {
        return new NodeName(name, LAST_SEQUENCE + stat.getCzxid(), mode, limit, signals);
    }

    ClaimInfo describe(byte @Nullable [] data, Stat stat, boolean granted, int sessionMillis) {
        return new ClaimInfo(
                mode,
                Owner.parse(data == null ? "" : new String(data, UTF_8)),
                Duration.ofMillis(Math.max(0, System.currentTimeMillis() - stat.getCtime())),
                granted ? token(stat) : 0,
                Duration.ofMillis(sessionMillis));
    }

    private static long number(String text, int from, int to) {
        try {
            return from < to ? Integer.parseInt(text, from, to, 10) : Long.MIN_VALUE;
        } catch (NumberFormatException e) {
            return Long.MIN_VALUE;
        }
    }
}
