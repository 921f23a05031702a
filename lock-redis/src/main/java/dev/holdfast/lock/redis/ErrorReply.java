package dev.holdfast.lock.redis;

import java.util.Arrays;
import java.util.List;

/** An error with which the server answered. */
final class ErrorReply extends RuntimeException {
    private static final long serialVersionUID = 1;

    ErrorReply(String message) {
        super(message, null, false, false);
    }

    /** Returns a {@link Connector.Wire}'s reply, or throws it if it is an error. */
    static List<?> orThrow(Object reply) {
        if (reply instanceof ErrorReply error) {
            throw error;
        }
        return (List<?>) reply;
    }

    boolean is(String... codes) {
        String message = String.valueOf(getMessage());
        return Arrays.stream(codes).anyMatch(code -> message.startsWith(code + ' '));
    }

    boolean mentions(String text) {
        return String.valueOf(getMessage()).contains(text);
    }

    /** Returns whether a cluster turned the command away unrun, and will take it elsewhere or later. */
    boolean isRedirection() {
        return is("MOVED", "ASK", "TRYAGAIN", "CLUSTERDOWN");
    }

    /** Returns whether this is a replica's answer to WAIT. */
    boolean isFromReplica() {
        return mentions("WAIT cannot be used with");
    }

    /**
     * Returns whether the server is not, or not yet, a working primary, so that this says nothing of the command. Redis 6
     * wraps READONLY in a script's error.
     */
    boolean isPassing() {
        return is("LOADING", "MASTERDOWN", "UNBLOCKED", "BUSY", "NOREPLICAS", "MISCONF", "REDIRECT")
                || isRedirection()
                || mentions("READONLY ")
                || mentions("max number of clients");
    }
}
