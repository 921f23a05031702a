package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.jdbc.Dialect.Undo;
import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Row locks on H2, which cannot end an idle transaction. */
final class H2RowLocks extends RowLocks {
    private static final long POLL_NANOS = 5_000_000;

    H2RowLocks(Dialect dialect) {
        super(dialect);
    }

    /** CURRENT_TIMESTAMP stands still in a transaction. */
    @Override
    String movingNow() {
        return "(SELECT " + H2Dialect.micros("EXECUTING_STATEMENT_START")
                + " FROM INFORMATION_SCHEMA.SESSIONS WHERE SESSION_ID = SESSION_ID())";
    }

    @Override
    Undo prepareSession(Connection connection, Duration lease) throws SQLException {
        int found = connection.getTransactionIsolation();
        if (found == Connection.TRANSACTION_READ_COMMITTED) {
            return () -> {};
        }
        connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
        return () -> connection.setTransactionIsolation(found);
    }

    @Override
    void begin(Connection connection, Duration lease) {
        // The session's isolation level is all that there is to set.
    }

    /** H2's own wait ignores its limit once a statement of the holder's transaction has failed, so waiters poll. */
    @Override
    String forUpdate() {
        return "FOR UPDATE NOWAIT";
    }

    @Override
    void pauseAfterLockTimeout() {
        LockSupport.parkNanos(POLL_NANOS);
    }

    @Override
    long nextToken(Connection connection, Journal.Key key) throws SQLException {
        return Sql.numbers(connection, "SELECT token FROM FINAL TABLE (" + stamp("?") + ")", key.id())
                .get(0);
    }

    @Override
    void insertRow(Connection connection, Journal.Key key) throws SQLException {
        Undo timeout = H2Dialect.waitAtMost(connection, 100);
        try (timeout) {
            Sql.update(connection, insertRow(), Dialect.values(key));
        } catch (SQLException e) {
            if (e.getErrorCode() != H2Dialect.DUPLICATE_KEY) {
                throw e;
            }
        }
    }

    @Override
    boolean lockOrInsert(Connection connection, Journal.Key key, long waitMillis) throws SQLException {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(waitMillis);
        String select = "SELECT token FROM " + table + " WHERE id = ? " + forUpdate();
        boolean mayInsert = true;
        while (true) {
            try {
                if (!Sql.numbers(connection, select, key.id()).isEmpty()) {
                    return true;
                }
                if (mayInsert) {
                    insertRow(connection, key);
                    mayInsert = System.nanoTime() - deadline < 0;
                    continue;
                }
                throw new SQLException("the key's row was made after this transaction's snapshot", "40001");
            } catch (SQLException e) {
                if (!dialect.isLockTimeout(e) && e.getErrorCode() != H2Dialect.CONCURRENT_UPDATE) {
                    throw e;
                }
                if (System.nanoTime() - deadline >= 0) {
                    return false;
                }
                pauseAfterLockTimeout();
            }
        }
    }
}
