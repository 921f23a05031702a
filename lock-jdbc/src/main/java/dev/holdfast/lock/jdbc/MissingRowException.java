package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.LockException;
import dev.holdfast.lock.spi.Arguments;

/** A {@link Fence} or an {@link OptimisticUpdate} found no row. {@link #key()} is the id that it looked for. */
public final class MissingRowException extends LockException {
    private static final long serialVersionUID = 1;

    MissingRowException(SqlName table, SqlName idColumn, Object id) {
        super(id.toString(), table + " has no row with " + idColumn + " " + Arguments.quote(id), null);
    }
}
