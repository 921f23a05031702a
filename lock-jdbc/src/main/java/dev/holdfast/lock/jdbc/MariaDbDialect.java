package dev.holdfast.lock.jdbc;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** MariaDB, which adds RETURNING and settings for one statement to {@link MySqlDialect}. */
final class MariaDbDialect extends MySqlDialect {
    private static final int STATEMENT_TIMEOUT = 1969;

    MariaDbDialect(Product product, String table) {
        super(product, table);
    }

    @Override
    String least() {
        return "10.6";
    }

    @Override
    boolean isLockTimeout(SQLException failure) {
        return super.isLockTimeout(failure) || failure.getErrorCode() == STATEMENT_TIMEOUT;
    }

    @Override
    long overrunMillis() {
        return 0;
    }

    /** Whole seconds, and none at all where one would be far too long. */
    @Override
    long longestWait(long waitMillis) {
        return (waitMillis + 800) / 1_000 * 1_000;
    }

    /** It has no limit on the statement's time, which would also cut short a wait for a semi-synchronous replica. */
    @Override
    List<LineRow> append(Connection connection, List<Append> appends, boolean durable, long waitMillis)
            throws SQLException {
        long seconds = longestWait(waitMillis) / 1_000;
        return Sql.query(
                connection,
                "SET STATEMENT max_statement_time = 0, innodb_lock_wait_timeout = " + seconds + ", lock_wait_timeout = "
                        + seconds + " FOR " + upsert(appends.size()) + " RETURNING " + columns(),
                MySqlDialect::read,
                Append.values(appends));
    }

    @Override
    Map<String, Long> sessionSettings(long idleSeconds) {
        return Map.of(
                "wait_timeout", idleSeconds,
                "idle_transaction_timeout", idleSeconds,
                "idle_write_transaction_timeout", idleSeconds,
                "idle_readonly_transaction_timeout", idleSeconds,
                "innodb_lock_wait_timeout", 1L,
                "max_statement_time", 0L);
    }

    @Override
    void insertRow(Connection connection, RowKey key) throws SQLException {
        if (!lockOrInsert(connection, key, 100)) {
            throw new SQLException("another transaction has the row", "HY000", STATEMENT_TIMEOUT);
        }
    }

    /**
     * A statement's time limit has fractions of a second, and never rolls the transaction back. But a short one can also
     * end a statement that was only slow, so the last word goes to an attempt that does not wait.
     */
    @Override
    boolean lockOrInsert(Connection connection, RowKey key, long waitMillis) throws SQLException {
        if (waitMillis > 0 && tryLock(connection, within(waitMillis) + lockingInsert(), key)) {
            return true;
        }
        String briefly =
                rollsBackOnTimeout(connection) ? within(100) : "SET STATEMENT innodb_lock_wait_timeout = 0 FOR ";
        return tryLock(connection, briefly + lockingInsert(), key);
    }

    private static String within(long millis) {
        return "SET STATEMENT max_statement_time = " + BigDecimal.valueOf(millis, 3) + ", innodb_lock_wait_timeout = "
                + (millis / 1_000 + 2) + " FOR ";
    }
}
