package dev.holdfast.lock.journal;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * This client's waiting claims on one key, and what it has seen of how fast the line moves. The {@link Watches} guard it.
 *
 * <p>A claim sleeps for a good part of the time that the line needs to reach it. So one far back asks little more often than one
 * near the front, and a store that slows down is asked less.
 */
final class Watch {
    private static final long MOST_PER_TURN = 10_000_000;
    private static final long STILL = 50_000_000;
    private static final int NEAR_TURNS = 2;
    private static final int FEW_TURNS = 8;
    private static final int RENEWALS_FOR_A_TURN = 2;

    final Map<String, Claim> claims = new HashMap<>(2);
    final String id;
    long version;
    long dueAt;
    /** Whether the key may have been freed since its row was last asked for. */
    boolean stale = true;

    private long lastToken;
    /** How many turns all waiters need. */
    private double turnsInLine;
    /** How many turns of other waiters come before its first claim. */
    private double turnsAhead;

    private final Pace pace = new Pace();
    private long movedAt;
    private int renewals;

    Watch(String id, long now) {
        this.id = id;
        this.movedAt = now;
        this.dueAt = now;
    }

    /** Notes where the claims stand in {@code line}, and returns those that no longer wait there, which it forgets. */
    List<Claim> update(Line line, long now) {
        Map<String, Claim> unseen = new HashMap<>(claims);
        double turns = 0;
        double first = -1;
        LockMode before = null;
        for (Line.Entry entry : line.entries()) {
            if (entry.token() == 0) {
                // Readers in a row get one turn together, and each permit has its share of one.
                boolean sharesTurn = entry.mode() == LockMode.SHARED && before == LockMode.SHARED;
                if (unseen.remove(entry.id()) != null && first < 0) {
                    first = sharesTurn ? turns - 1 : turns;
                }
                turns += sharesTurn ? 0 : entry.mode() == LockMode.PERMIT ? 1.0 / entry.limit() : 1;
                before = entry.mode();
            }
        }
        turnsInLine = turns;
        pace.saw(line.takeHandedOver(), lastToken);
        moveTo(Math.max(0, first), line.lastToken(), now);
        claims.keySet().removeAll(unseen.keySet());
        return List.copyOf(unseen.values());
    }

    /** Returns whether a join or renewal of the claim would most likely find it waiting. */
    boolean expectsWait(Request.Kind kind, Claim claim, long now) {
        return kind == Request.Kind.JOIN
                ? claim.waits() && turnsInLine > 0 && (turnsAhead > NEAR_TURNS || !isStill(now))
                : claims.containsKey(claim.id()) && turnsAhead > NEAR_TURNS;
    }

    /** Returns how long the line surely needs to reach a claim. Long holds may end at any time, but a {@code handOver} not. */
    long sleep(long handOver) {
        return (long) (turnsAhead * Math.min(0.9 * pace.quickTurn(), (double) Math.max(MOST_PER_TURN, handOver)));
    }

    long stillFor(long now) {
        return now - movedAt;
    }

    boolean isStill(long now) {
        return stillFor(now) > STILL;
    }

    /** Returns whether a claim is next in a line so short that its client will soon be next again. */
    boolean isNextOfFew() {
        return turnsAhead < 1 && turnsInLine <= FEW_TURNS;
    }

    /** Returns whether to ask by a renewal, since the line moves in a few writes' time and is about to reach a claim. */
    boolean triesRenewal(long write, long now) {
        boolean tries = turnsAhead <= NEAR_TURNS && pace.quickTurn() < 4 * write && !isStill(now);
        return tries && renewals++ < RENEWALS_FOR_A_TURN;
    }

    private void moveTo(double turns, long token, long now) {
        if (turns != turnsAhead || token != lastToken) {
            movedAt = now;
            renewals = 0;
        }
        turnsAhead = turns;
        lastToken = token;
    }
}
