package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** MariaDB, which adds RETURNING and settings for one statement to {@link MySqlDialect}. */
final class MariaDbDialect extends MySqlDialect {
    static final int STATEMENT_TIMEOUT = 1969;

    MariaDbDialect(Product product, String table) {
        super(product, table);
    }

    /**
     * In auto-commit, MySQL's driver may change servers after any statement, and would drop a hold. Galera certifies a
     * hold at the end of a statement, which has to be its own.
     */
    @Override
    RowLocks rowLocks() {
        return product.setting("driver").startsWith("mariadb") && !streams()
                ? new CompoundRowLocks(this)
                : new MariaDbRowLocks(this);
    }

    @Override
    String least() {
        return "10.6";
    }

    @Override
    boolean isLockTimeout(SQLException failure) {
        return super.isLockTimeout(failure) || failure.getErrorCode() == STATEMENT_TIMEOUT;
    }

    /** Whole seconds, and none at all where one would be far too long. */
    @Override
    long longestWait(long waitMillis) {
        return (waitMillis + 800) / 1_000 * 1_000;
    }

    /** It has no limit on the statement's time, which would also cut short a wait for a semi-synchronous replica. */
    @Override
    List<Journal.Row> append(Connection connection, List<Journal.Append> appends, boolean durable, long waitMillis)
            throws SQLException {
        long seconds = longestWait(waitMillis) / 1_000;
        return Sql.query(
                connection,
                "SET STATEMENT max_statement_time = 0, innodb_lock_wait_timeout = " + seconds + ", lock_wait_timeout = "
                        + seconds + " FOR " + upsert(appends.size()) + " RETURNING " + columns(),
                MySqlDialect::read,
                values(appends));
    }
}
