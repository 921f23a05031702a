package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.LockException;
import dev.holdfast.lock.spi.Arguments;
import org.jspecify.annotations.Nullable;

/** An {@link OptimisticUpdate} wrote nothing, because others changed the row each time. {@link #key()} is its id. */
public final class UpdateConflictException extends LockException {
    private static final long serialVersionUID = 1;

    UpdateConflictException(SqlName table, Object id, String reason, @Nullable Throwable cause) {
        super(id.toString(), "Row " + Arguments.quote(id) + " of " + table + " not updated: " + reason, cause);
    }
}
