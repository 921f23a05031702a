package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.spi.Arguments;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ThreadLocalRandom;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * Changes a row of your own table with no lock: it reads the row, applies your function, and writes only if the row's
 * version is unchanged. If not, it starts again after a random pause. It is immutable and thread-safe.
 *
 * <pre>{@code
 * static final OptimisticUpdate ACCOUNT = OptimisticUpdate.of("account", "id", "version");
 *
 * ACCOUNT.apply(dataSource, 42, row -> Map.of("balance", row.getLong("balance") - amount));
 * }</pre>
 *
 * <p>Everything else that writes the row must raise its version too.
 */
public final class OptimisticUpdate {
    private static final int DEFAULT_ATTEMPTS = 20;
    /** The longest pause doubles from 2 ms this many times. */
    private static final int DOUBLINGS = 7;

    private final SqlName table;
    private final SqlName idColumn;
    private final SqlName versionColumn;
    private final int attempts;

    /** Works out a row's new values. It may run more than once, so it should have no other effect. */
    @FunctionalInterface
    public interface Change {

        /**
         * Returns the new value of each column to write, or an empty map to write nothing. What it throws ends the update.
         *
         * @param row all of the row's columns. Do not move or keep it
         */
        Map<String, ? extends @Nullable Object> apply(ResultSet row) throws SQLException;
    }

    private record Proposal(long version, Map<String, ? extends @Nullable Object> values) {}

    @FunctionalInterface
    private interface Attempt {
        OptionalLong run() throws SQLException;
    }

    private OptimisticUpdate(SqlName table, SqlName idColumn, SqlName versionColumn, int attempts) {
        this.table = table;
        this.idColumn = idColumn;
        this.versionColumn = versionColumn;
        this.attempts = attempts;
    }

    /**
     * Returns an update of at most 20 attempts. Names are read as in SQL: put one in double quotes to keep its letter
     * case.
     *
     * @param table {@code name} or {@code schema.name}
     * @param idColumn a unique column
     * @param versionColumn an integer column, which each write raises by one. Null counts as 0
     */
    public static OptimisticUpdate of(String table, String idColumn, String versionColumn) {
        return new OptimisticUpdate(
                SqlName.table(table),
                SqlName.column("idColumn", idColumn),
                SqlName.column("versionColumn", versionColumn),
                DEFAULT_ATTEMPTS);
    }

    /** Returns a copy with another limit. The pause between attempts is up to 2 ms at first, and up to 256 ms later. */
    public OptimisticUpdate attempts(int attempts) {
        if (attempts < 1) {
            throw new IllegalArgumentException("attempts is " + attempts + ", but must be at least 1");
        }
        return new OptimisticUpdate(table, idColumn, versionColumn, attempts);
    }

    /**
     * Updates a row and commits. It borrows a connection for each attempt, and holds none while it pauses.
     *
     * <p>It never ends a transaction that it did not begin. In one of Spring's, a {@code TransactionAwareDataSourceProxy}
     * makes it part of that transaction, as {@link #apply(Connection, Object, Change)} is.
     *
     * @return the row's version afterwards
     * @throws UpdateConflictException if every attempt met another write
     * @throws MissingRowException if no row has the id
     * @throws LockInterruptedException if the thread is interrupted in a pause. Its flag stays set
     * @throws IllegalStateException if any other data source gives a connection that has uncommitted work
     */
    public long apply(DataSource dataSource, Object id, Change change) throws SQLException {
        Arguments.present("dataSource", dataSource);
        return retry(id, change, true, () -> {
            try (Connection connection = dataSource.getConnection()) {
                if (connection.getAutoCommit()) {
                    return attempt(connection, id, change);
                }
                if (CallersTransaction.has(dataSource, connection)) {
                    return OptionalLong.of(apply(connection, id, change));
                }
                try {
                    OptionalLong version = attempt(connection, id, change);
                    connection.commit();
                    return version;
                } catch (Throwable e) {
                    if (!connection.isClosed()) {
                        connection.rollback();
                    }
                    throw e;
                }
            }
        });
    }

    /**
     * Is {@link #apply(DataSource, Object, Change)} on your connection, as part of its transaction if it has one. Above
     * READ COMMITTED a transaction would only read the same version again, so there the first conflict is final.
     */
    public long apply(Connection connection, Object id, Change change) throws SQLException {
        boolean alone = Arguments.present("connection", connection).getAutoCommit();
        return retry(id, change, alone, () -> {
            OptionalLong version = attempt(connection, id, change);
            if (version.isEmpty()
                    && !alone
                    && connection.getTransactionIsolation() > Connection.TRANSACTION_READ_COMMITTED) {
                throw new UpdateConflictException(
                        table, id, "it changed after this transaction's snapshot, so run the transaction again", null);
            }
            return version;
        });
    }

    private long retry(Object id, Change change, boolean ownTransactions, Attempt attempt) throws SQLException {
        Arguments.present("id", id);
        Arguments.present("change", change);
        for (int made = 1; ; made++) {
            try {
                OptionalLong version = attempt.run();
                if (version.isPresent()) {
                    return version.getAsLong();
                }
            } catch (SQLException e) {
                if (!Dialect.isCollisionOnAny(e)) {
                    throw e;
                }
                if (!ownTransactions) {
                    throw new UpdateConflictException(table, id, "it collided, so run the transaction again", e);
                }
            }
            if (made == attempts) {
                throw new UpdateConflictException(
                        table, id, "others changed it during each of " + attempts + " attempts", null);
            }
            pause(id, made);
        }
    }

    private OptionalLong attempt(Connection connection, Object id, Change change) throws SQLException {
        DatabaseMetaData database = connection.getMetaData();
        String name = table.in(database);
        String byId = " WHERE " + idColumn.in(database) + " = ?";
        String version = versionColumn.in(database);
        List<Proposal> found = Sql.query(
                connection,
                "SELECT t.*, t." + version + " AS holdfast_version FROM " + name + " t" + byId
                        + lockIfDirty(connection),
                row -> new Proposal(row.getLong("holdfast_version"), change.apply(row)),
                id);
        if (found.isEmpty()) {
            throw new MissingRowException(table, idColumn, id);
        }
        if (found.size() > 1) {
            throw new IllegalArgumentException("idColumn is " + idColumn + ", but must be unique: " + found.size()
                    + " rows have " + Arguments.quote(id));
        }
        Proposal proposal = found.get(0);
        if (Arguments.present("the change's result", proposal.values).isEmpty()) {
            return OptionalLong.of(proposal.version);
        }
        StringBuilder update = new StringBuilder("UPDATE " + name + " SET ");
        List<@Nullable Object> values = new ArrayList<>();
        for (String given : proposal.values.keySet()) {
            String column = SqlName.column("a changed column", given).in(database);
            if (column.equalsIgnoreCase(version)) {
                throw new IllegalArgumentException("the change sets " + given + ", but must leave the version alone");
            }
            update.append(column).append(" = ?, ");
            values.add(proposal.values.get(given));
        }
        update.append(version + " = ?" + byId + " AND COALESCE(" + version + ", 0) = ?");
        values.addAll(List.of(proposal.version + 1, id, proposal.version));
        return Sql.update(connection, update.toString(), values.toArray()) == 0
                ? OptionalLong.empty()
                : OptionalLong.of(proposal.version + 1);
    }

    /** An uncommitted version can be rolled back and given out again, and a write would then take it for unchanged. */
    private static String lockIfDirty(Connection connection) throws SQLException {
        boolean readsDirty = List.of("MySQL", "MariaDB", "H2")
                        .contains(connection.getMetaData().getDatabaseProductName())
                && connection.getTransactionIsolation() == Connection.TRANSACTION_READ_UNCOMMITTED;
        return readsDirty ? " FOR UPDATE" : "";
    }

    private void pause(Object id, int attemptsMade) {
        try {
            Thread.sleep(1 + ThreadLocalRandom.current().nextLong(2L << Math.min(attemptsMade - 1, DOUBLINGS)));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockInterruptedException(
                    id.toString(), "Row " + Arguments.quote(id) + " of " + table + " not updated: interrupted");
        }
    }
}
