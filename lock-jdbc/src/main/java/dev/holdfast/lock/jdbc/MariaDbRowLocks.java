package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/** Row locks on MariaDB, which has limits for one statement. */
sealed class MariaDbRowLocks extends MySqlRowLocks permits CompoundRowLocks {

    MariaDbRowLocks(MariaDbDialect dialect) {
        super(dialect);
    }

    @Override
    long overrunMillis() {
        return 0;
    }

    /** Its variable for the isolation level changed its name in 11.1. */
    @Override
    boolean preparingBegins() {
        return false;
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
    void insertRow(Connection connection, Journal.Key key) throws SQLException {
        if (!lockOrInsert(connection, key, 100)) {
            throw new SQLException("another transaction has the row", "HY000", MariaDbDialect.STATEMENT_TIMEOUT);
        }
    }

    /**
     * A statement's time limit has fractions of a second, and never rolls the transaction back. But a short one can also
     * end a statement that was only slow, so the last word goes to an attempt that does not wait.
     */
    @Override
    boolean lockOrInsert(Connection connection, Journal.Key key, long waitMillis) throws SQLException {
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
