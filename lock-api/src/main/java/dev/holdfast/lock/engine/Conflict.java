package dev.holdfast.lock.engine;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.spi.Standing;
import org.jspecify.annotations.Nullable;

/** What was seen ahead of a call, and when. */
record Conflict(long ahead, @Nullable ClaimInfo holder, long seenAt) {

    /** Another thread of this client has just had the key. */
    static Conflict local(long now) {
        return new Conflict(0, null, now);
    }

    /** Returns the end of a timeout's message. */
    String describe(long now) {
        if (ahead == 0) {
            return "other threads of this client were ahead";
        }
        String line = (ahead < Standing.MAX_AHEAD ? ahead : Standing.MAX_AHEAD + " or more") + " ahead in line";
        return holder == null
                ? line
                : "held for " + Words.ofNanos(holder.age().toNanos() + now - seenAt) + " by " + holder.owner() + ", "
                        + line;
    }
}
