package dev.holdfast.lock.engine;

import org.jspecify.annotations.Nullable;

/** The latest word on why calls wait. It is what tells a busy key from an outage. */
final class Outlook {
    @Nullable
    Conflict conflict;

    /** The failure of the latest request, if it failed. */
    @Nullable
    Throwable trouble;

    /** Returns the conflict if it was seen since {@code since}, is not older than {@code age}, and nothing failed since. */
    @Nullable
    Conflict conflictSince(long since, long age, long now) {
        Conflict seen = conflict;
        return seen != null && trouble == null && seen.seenAt() - since >= 0 && now - seen.seenAt() < age ? seen : null;
    }
}
