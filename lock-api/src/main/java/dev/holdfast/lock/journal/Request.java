package dev.holdfast.lock.journal;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Standing;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One change to a key's line, from the engine's call until its answer. */
final class Request {
    enum Kind {
        JOIN,
        RENEW,
        LEAVE,
        FORCE_RELEASE,
        /** Has no record. The write alone lets time pass in the line. */
        TICK
    }

    final Kind kind;
    final String key;
    final String record;
    final @Nullable Claim claim;
    /** A {@link Standing} for a join or renewal, a {@link KeyStatus} for a tick, and otherwise a boolean. */
    final CompletableFuture<Object> answer = new CompletableFuture<>();

    Request(Kind kind, String key, String record, @Nullable Claim claim) {
        this.kind = kind;
        this.key = key;
        this.record = record;
        this.claim = claim;
    }

    /** Returns a text that two requests share if one can stand for both. */
    String identity() {
        return claim == null ? record : identity(kind, claim);
    }

    static String identity(Kind kind, Claim claim) {
        return kind.name() + claim.id();
    }
}
