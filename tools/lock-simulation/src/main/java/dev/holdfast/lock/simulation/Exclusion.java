package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MICROSECOND;

import dev.holdfast.lock.LockMode;
import java.util.ArrayList;
import java.util.List;

/**
 * The safety rules of one key: exclusion, fencing and minimum holds. An overlap can only begin at a grant, so that is
 * when each earlier holder is asked whether it still believes in its hold.
 */
final class Exclusion {
    private final World world;
    private final String key;
    private final List<Attempt> open = new ArrayList<>();
    private final List<Attempt> minimums = new ArrayList<>();
    private long highestToken;

    Exclusion(World world, String key) {
        this.world = world;
        this.key = key;
    }

    void granted(Attempt attempt) {
        long token = attempt.handle().fencingToken(key);
        if (!attempt.grantOf(key).betrayed) {
            checkOverlap(attempt);
            checkMinimums(attempt);
            world.check(
                    attempt.request.mode() != LockMode.EXCLUSIVE || token > highestToken,
                    "fencing",
                    () -> attempt + " got token " + token + " after " + highestToken);
        }
        highestToken = Math.max(highestToken, token);
        open.add(attempt);
        if (!attempt.request.minimumHold().isZero()) {
            minimums.add(attempt);
        }
    }

    void ended(Attempt attempt) {
        open.remove(attempt);
    }

    private void checkOverlap(Attempt attempt) {
        int holders = 1;
        int limit = attempt.request.limit();
        for (Attempt other : List.copyOf(open)) {
            if (!other.grantOf(key).betrayed && world.referee.believes(other)) {
                world.check(!attempt.conflictsWith(other), "exclusion", () -> attempt + " overlaps " + other);
                holders++;
                // Callers may get their grants in another order than the store made them.
                limit = Math.max(limit, other.request.limit());
            }
        }
        world.check(holders <= limit, "exclusion", () -> attempt + " is one holder too many");
    }

    private void checkMinimums(Attempt attempt) {
        for (Attempt other : minimums) {
            Grant grant = other.grantOf(key);
            long end = grant.answeredAt + other.request.minimumHold().toNanos() - 2 * MICROSECOND;
            world.check(
                    grant.answeredAt >= 0 && (grant.betrayed || world.now() >= end || !attempt.conflictsWith(other)),
                    "holdAtLeast",
                    () -> attempt + " was granted within the minimum of " + other);
        }
    }
}
