package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Arguments;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.List;

/**
 * Makes your own table refuse a holder whose turn is over, for a token from any backend. The table needs a {@code
 * BIGINT} column for it. A fence is immutable and thread-safe.
 *
 * <pre>{@code
 * static final Fence FENCE = Fence.of("account", "id", "fence");
 *
 * connection.setAutoCommit(false);
 * FENCE.stamp(connection, 42, handle.fencingToken());
 * // read the row, write it, commit
 * }</pre>
 *
 * <p>Stamp <em>before</em> you read. If only the write is fenced, an old holder can still write between a new holder's
 * read and its write, and that update is lost. Stamp before the transaction's first read of any table: under MySQL's
 * default isolation that read fixes a snapshot, in which all other rows stay as they were before the last holder wrote.
 */
public final class Fence {
    private final SqlName table;
    private final SqlName idColumn;
    private final SqlName fenceColumn;

    private Fence(SqlName table, SqlName idColumn, SqlName fenceColumn) {
        this.table = table;
        this.idColumn = idColumn;
        this.fenceColumn = fenceColumn;
    }

    /**
     * Returns a fence. Names are read as in SQL: put one in double quotes to keep its letter case.
     *
     * @param table {@code name} or {@code schema.name}
     * @param idColumn a unique column
     * @param fenceColumn the column for the largest token so far. Null counts as none
     */
    public static Fence of(String table, String idColumn, String fenceColumn) {
        return new Fence(
                SqlName.table(table), SqlName.column("idColumn", idColumn), SqlName.column("fenceColumn", fenceColumn));
    }

    /**
     * Writes a token to a row unless it has a larger one, which also locks the row until the transaction ends.
     *
     * @throws StaleTokenException if a later holder has stamped the row. Roll back
     * @throws MissingRowException if no row has the id
     * @throws IllegalArgumentException if the connection is in auto-commit
     */
    public void stamp(Connection connection, Object id, long token) throws SQLException {
        Arguments.present("id", id);
        if (token < 1) {
            throw new IllegalArgumentException("token is " + token + ", but must be at least 1");
        }
        CallersTransaction.require(connection, "a fence");
        DatabaseMetaData database = connection.getMetaData();
        Object[] names = {table.in(database), fenceColumn.in(database), idColumn.in(database)};
        String update = "UPDATE %s SET %s = ? WHERE %s = ? AND (%2$s <= ? OR %2$s IS NULL)".formatted(names);
        if (Sql.update(connection, update, token, id, token) > 0) {
            return;
        }
        List<Long> stamps =
                Sql.numbers(connection, "SELECT %2$s FROM %1$s WHERE %3$s = ? FOR UPDATE".formatted(names), id);
        if (stamps.isEmpty()) {
            throw new MissingRowException(table, idColumn, id);
        }
        if (stamps.get(0) > token) {
            throw new StaleTokenException(table, id, token, stamps.get(0));
        }
        // The row has just appeared, or it has this token and the driver counts only rows that changed.
        Sql.update(connection, update, token, id, token);
    }
}
