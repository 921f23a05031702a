package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** Row locks on PostgreSQL. Every setting is local to its transaction. */
final class PostgresRowLocks extends RowLocks {
    private static final String TOO_LATE_FOR_ISOLATION = "25001";

    PostgresRowLocks(Dialect dialect) {
        super(dialect);
    }

    @Override
    void begin(Connection connection, Duration lease) throws SQLException {
        Sql.run(connection, settings(lease));
    }

    private String settings(Duration lease) {
        return "SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = 1000;"
                + " SET LOCAL statement_timeout = 0;"
                + (dialect.product.isOlderThan("17") ? "" : " SET LOCAL transaction_timeout = 0;")
                // The commit is the release. If a crash loses its token, the clock gives a larger one.
                + " SET LOCAL synchronous_commit = off;"
                + " SET LOCAL idle_in_transaction_session_timeout = " + lease.toMillis();
    }

    /**
     * The driver sends these together, as long as no result has a column of unbounded size. The subquery waits, and not
     * the update, which would keep a clock from before its wait if the holder rolled back.
     */
    @Override
    List<Long> take(
            Connection connection,
            Journal.Key key,
            boolean wait,
            Duration lease,
            boolean begun,
            Consumer<Statement> cancellable)
            throws SQLException {
        String sql = (begun ? "" : settings(lease) + "; ") + "WITH taken AS ("
                + stamp("(SELECT id FROM " + table + " WHERE id = ? " + lockingClause(wait) + ")")
                + " RETURNING token) SELECT COALESCE((SELECT token FROM taken), " + BUSY + ") FROM " + table
                + " WHERE id = ?";
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            cancellable.accept(statement);
            return Sql.query(statement, row -> row.getLong(1), key.id(), key.id());
        } catch (SQLException e) {
            if (begun || !Sql.state(e).equals(TOO_LATE_FOR_ISOLATION)) {
                throw e;
            }
        }
        // With prepareThreshold=-1 the driver has the statement described first, which takes the snapshot.
        connection.rollback();
        begin(connection, lease);
        return take(connection, key, wait, lease, true, cancellable);
    }

    @Override
    void insertRow(Connection connection, Journal.Key key) throws SQLException {
        Sql.run(connection, "SET LOCAL lock_timeout = 100");
        Sql.update(connection, insertRow() + " ON CONFLICT (id) DO NOTHING", Dialect.values(key));
    }

    @Override
    boolean lockOrInsert(Connection connection, Journal.Key key, long waitMillis) throws SQLException {
        Savepoint before = connection.setSavepoint();
        try {
            Object[] found = Sql.query(
                            connection,
                            "SELECT current_setting('lock_timeout'), current_setting('statement_timeout')",
                            row -> new Object[] {row.getString(1), row.getString(2)})
                    .get(0);
            // lock_timeout starts again for each holder ahead, so the statement needs a limit too.
            limit(connection, Long.toString(Math.max(1, waitMillis)), Long.toString(waitMillis + 250));
            // "WHERE false" locks the row and writes nothing.
            Sql.update(
                    connection,
                    insertRow() + " ON CONFLICT (id) DO UPDATE SET token = 0 WHERE false",
                    Dialect.values(key));
            limit(connection, found);
            connection.releaseSavepoint(before);
            return true;
        } catch (SQLException e) {
            if (connection.isClosed()) {
                throw e;
            }
            connection.rollback(before);
            connection.releaseSavepoint(before);
            if (dialect.isLockTimeout(e) || dialect.isCancelled(e)) {
                return false;
            }
            throw e;
        }
    }

    private static void limit(Connection connection, Object... lockAndStatement) throws SQLException {
        Sql.query(
                connection,
                "SELECT set_config('lock_timeout', ?, true), set_config('statement_timeout', ?, true)",
                row -> true,
                lockAndStatement);
    }

    @Override
    long nextToken(Connection connection, Journal.Key key) throws SQLException {
        return Sql.numbers(connection, stamp("?") + " RETURNING token", key.id())
                .get(0);
    }
}
