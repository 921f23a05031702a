package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.jdbc.Dialect.Undo;
import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;

/** Row locks on MySQL, and what MariaDB shares with them. */
sealed class MySqlRowLocks extends RowLocks permits MariaDbRowLocks {
    static final String READ_COMMITTED = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED";

    private final boolean streams;

    MySqlRowLocks(MySqlDialect dialect) {
        super(dialect);
        this.streams = dialect.streams();
    }

    /** Galera 4 can certify a write before its transaction ends, and then every node keeps its row locked. */
    @Override
    final Undo lockOnAllNodes(Connection connection) throws SQLException {
        return streams ? MySqlDialect.set(connection, Map.of("wsrep_trx_fragment_size", 1L)) : () -> {};
    }

    @Override
    long overrunMillis() {
        return MySqlDialect.OVERRUN_MILLIS;
    }

    @Override
    final Duration idleLimit(Duration lease) {
        return lease.toSeconds() == 0 ? lease : Duration.ofSeconds(lease.toSeconds());
    }

    @Override
    Undo prepareSession(Connection connection, Duration lease) throws SQLException {
        Map<String, Long> settings = sessionSettings(Math.max(1, lease.toSeconds()));
        if (!preparingBegins()) {
            return MySqlDialect.set(connection, settings);
        }
        // With no scope, this variable is for the next transaction alone. If none follows, setting the session's resets
        // it.
        Sql.run(connection, MySqlDialect.change(settings) + ", @@transaction_isolation = 'READ-COMMITTED'");
        return () -> Sql.run(
                connection,
                MySqlDialect.changeBack(settings)
                        + ", SESSION transaction_isolation = @@SESSION.transaction_isolation");
    }

    @Override
    boolean preparingBegins() {
        return true;
    }

    Map<String, Long> sessionSettings(long idleSeconds) {
        return Map.of("wait_timeout", idleSeconds, "innodb_lock_wait_timeout", 1L, "max_execution_time", 0L);
    }

    /** Under REPEATABLE READ, looking for a missing row would lock the gap where it belongs. */
    @Override
    void begin(Connection connection, Duration lease) throws SQLException {
        Sql.run(connection, READ_COMMITTED);
    }

    @Override
    void insertRow(Connection connection, Journal.Key key) throws SQLException {
        Sql.update(connection, lockingInsert(), Dialect.values(key));
    }

    /** On a duplicate this locks the one row exclusively, where INSERT IGNORE would share it and invite a deadlock. */
    final String lockingInsert() {
        return insertRow() + " ON DUPLICATE KEY UPDATE token = token";
    }

    @Override
    boolean lockOrInsert(Connection connection, Journal.Key key, long waitMillis) throws SQLException {
        Undo settings = MySqlDialect.waitAtMost(connection, waitMillis);
        try (settings) {
            return tryLock(connection, lockingInsert(), key);
        }
    }

    final boolean tryLock(Connection connection, String sql, Journal.Key key) throws SQLException {
        try {
            Sql.update(connection, sql, Dialect.values(key));
            return true;
        } catch (SQLException e) {
            if (!dialect.isLockTimeout(e)) {
                throw e;
            }
            if (e.getErrorCode() == MySqlDialect.LOCK_WAIT_TIMEOUT && rollsBackOnTimeout(connection)) {
                throw new SQLException(
                        "the key was busy, and innodb_rollback_on_timeout rolled the transaction back", "40001", e);
            }
            return false;
        }
    }

    static boolean rollsBackOnTimeout(Connection connection) throws SQLException {
        return Sql.numbers(connection, "SELECT @@innodb_rollback_on_timeout").get(0) != 0;
    }
}
