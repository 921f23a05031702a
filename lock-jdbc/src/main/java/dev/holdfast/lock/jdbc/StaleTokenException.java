package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.LockException;
import dev.holdfast.lock.spi.Arguments;

/** A {@link Fence} refused a token, because a later holder has stamped the row. {@link #key()} is the row's id. */
public final class StaleTokenException extends LockException {
    private static final long serialVersionUID = 1;

    private final long token;
    private final long rowToken;

    StaleTokenException(SqlName table, Object id, long token, long rowToken) {
        super(
                id.toString(),
                "Token " + token + " is stale: row " + Arguments.quote(id) + " of " + table + " has token " + rowToken,
                null);
        this.token = token;
        this.rowToken = rowToken;
    }

    /** Returns the token that was refused. */
    public long token() {
        return token;
    }

    /** Returns the larger token that the row has. */
    public long rowToken() {
        return rowToken;
    }
}
