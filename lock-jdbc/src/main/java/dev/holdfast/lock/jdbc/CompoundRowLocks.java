package dev.holdfast.lock.jdbc;

import static java.util.stream.Collectors.joining;

import dev.holdfast.lock.jdbc.Dialect.Undo;
import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Row locks on MariaDB, with one compound statement for each step. That needs no driver option and no right. The
 * session's settings change when a transaction begins, and change back when it ends. An id is hex, so it needs no binding.
 */
final class CompoundRowLocks extends MariaDbRowLocks {
    /** One by one, since a cancellation can stop a compound statement between any two assignments. */
    private final String restore = sessionSettings(0).keySet().stream()
            .map(name -> "IF @holdfast_" + name + " IS NOT NULL THEN SET " + MySqlDialect.restore(name) + "; END IF;")
            .collect(joining(" "));

    CompoundRowLocks(MariaDbDialect dialect) {
        super(dialect);
    }

    @Override
    boolean ignoresAutoCommit() {
        return true;
    }

    /** The driver follows the server's auto-commit, so that telling the pool of it then takes no request. */
    @Override
    Map<String, Long> sessionSettings(long idleSeconds) {
        Map<String, Long> settings = new HashMap<>(super.sessionSettings(idleSeconds));
        settings.put("autocommit", 0L);
        return settings;
    }

    @Override
    Undo prepareSession(Connection connection, Duration lease) {
        return () -> {};
    }

    @Override
    void begin(Connection connection, Duration lease) throws SQLException {
        Sql.run(connection, compound(start(lease)));
    }

    /**
     * It never trusts a transaction to be open still, since outside one the stamp would commit and leave the row free.
     * Each inner statement reads the clock anew.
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
        String sql = (begun ? "ROLLBACK; " + restore + " " : "") + start(lease)
                + " IF EXISTS (SELECT 1" + row(key) + " " + lockingClause(wait) + ") THEN "
                + stamp("'" + key.id() + "'") + "; SELECT token, " + dialect.readOnly() + row(key) + " FOR UPDATE;"
                + " ELSE SELECT " + BUSY + ", 0" + row(key) + "; END IF;";
        try (Statement statement = connection.createStatement()) {
            cancellable.accept(statement);
            try (ResultSet row = statement.executeQuery(compound(sql))) {
                if (!row.next()) {
                    return List.of();
                }
                Dialect.checkWritable(row, 2);
                return List.of(row.getLong(1));
            }
        }
    }

    /** The driver does not know this for a commit, and may send it again on a new connection. The token tells. */
    @Override
    void release(Connection connection, Journal.Key key, long token) throws SQLException {
        Sql.run(
                connection,
                compound("IF NOT EXISTS (SELECT 1" + row(key) + " AND token = " + token + ") THEN"
                        + " SIGNAL SQLSTATE '25000' SET MESSAGE_TEXT = 'the transaction of the hold has ended'; END IF; COMMIT; "
                        + restore));
    }

    @Override
    void commit(Connection connection) throws SQLException {
        Sql.run(connection, compound("COMMIT; " + restore));
    }

    @Override
    void rollback(Connection connection) throws SQLException {
        Sql.run(connection, compound("ROLLBACK; " + restore));
    }

    private String start(Duration lease) {
        return MySqlDialect.change(sessionSettings(Math.max(1, lease.toSeconds()))) + "; " + READ_COMMITTED
                + "; START TRANSACTION;";
    }

    private String row(Journal.Key key) {
        return " FROM " + table + " WHERE id = '" + key.id() + "'";
    }

    private static String compound(String statements) {
        return "BEGIN NOT ATOMIC " + statements + " END";
    }
}
