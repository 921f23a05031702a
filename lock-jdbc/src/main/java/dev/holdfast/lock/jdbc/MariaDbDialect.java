package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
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

    /**
     * Writers queue for a named lock before they touch a row, and let go of it once they have written. Without that,
     * hundreds of them on a row that has outgrown its page spin on one latch of InnoDB's, and stall the server for
     * minutes. Exclusion does not rest on it, so a writer goes on once a row has used up its share of the wait.
     *
     * <p>There is no limit on the statement's time, which would also cut short a wait for a semi-synchronous replica.
     */
    @Override
    List<Journal.Row> append(Connection connection, Journal.Write write) throws SQLException {
        List<Journal.Append> appends = write.appends();
        long rowWait = longestWait(write.rowWait().toMillis());
        String start = "SET STATEMENT max_statement_time = 0, innodb_lock_wait_timeout = " + rowWait / 1_000
                + ", lock_wait_timeout = " + rowWait / 1_000 + " FOR ";
        String returning = " RETURNING " + columns();
        long queueWait = Math.min(rowWait, write.timeout().toMillis() - rowWait - SqlJournal.MILLIS_TO_WRITE);
        // Galera may refuse named locks, and a log of statements warns of each.
        if (isGalera() || logsStatements() || queueWait <= 0) {
            return Sql.query(
                    connection, start + upsert("?", appends.size()) + returning, MySqlDialect::read, values(appends));
        }
        List<Object> values = new ArrayList<>();
        for (Journal.Append append : appends) {
            Collections.addAll(values, append.key().id(), append.key().id());
            Collections.addAll(values, values(List.of(append)));
        }
        long millisForARow = queueWait / appends.size();
        String queuedId = "IF(GET_LOCK(" + queue("?") + ", " + millisForARow / 1e3 + "), ?, ?)";
        String sql = start + upsert(queuedId, appends.size()) + returning + ", RELEASE_LOCK(" + queue("id") + ")";
        try {
            return Sql.query(connection, sql, MySqlDialect::read, values.toArray());
        } catch (SQLException e) {
            try {
                Object[] ids = appends.stream().map(append -> append.key().id()).toArray();
                Sql.update(connection, "DO " + Sql.repeat("RELEASE_LOCK(" + queue("?") + ")", ", ", ids.length), ids);
            } catch (SQLException broken) {
                e.addSuppressed(broken); // the end of the session frees them
            }
            throw e;
        }
    }

    /** Names a row's queue. All of a server's databases and tables share these names. */
    String queue(String id) {
        return "CONVERT(CONCAT_WS(' ', " + id + ", CRC32(DATABASE()), " + table.hashCode() + ") USING ascii)";
    }
}
