package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.jdbc.Dialect.Undo;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** The part of a {@link Dialect} that locks rows, for FOR UPDATE and the transaction lock. Each statement is part of an open transaction. */
abstract class RowLocks {
    final Dialect dialect;
    final String table;

    RowLocks(Dialect dialect) {
        this.dialect = dialect;
        this.table = dialect.table;
    }

    /** Returns how long the database keeps an idle transaction when it is asked for {@code lease}, at least. */
    Duration idleLimit(Duration lease) {
        return lease;
    }

    /** Readies a session for {@link #begin}. The result is closed after its last transaction. */
    abstract Undo prepareSession(Connection connection, Duration lease) throws SQLException;

    /** Starts a transaction in READ COMMITTED, which the database ends if it is idle for {@code lease}. */
    abstract void begin(Connection connection, Duration lease) throws SQLException;

    /** Returns a locking clause that waits for a second at most. */
    String forUpdate() {
        return "FOR UPDATE";
    }

    /** Returns by how many milliseconds the database may overrun the limit of a wait for a row. */
    long overrunMillis() {
        return 0;
    }

    /** Makes up for a locking clause that does not wait. */
    void pauseAfterLockTimeout() {}

    /** Inserts a key's row unless it is there, waiting for a second at most. */
    abstract void insertRow(Connection connection, Journal.Key key) throws SQLException;

    /**
     * Locks a key's row in a user's transaction, and inserts it if it is missing. It takes no snapshot that outlasts it
     * where the database allows that, and leaves the transaction usable if it times out.
     *
     * @return false if it timed out
     */
    abstract boolean lockOrInsert(Connection connection, Journal.Key key, long waitMillis) throws SQLException;

    /** Gives a locked row its next token, from a clock that is read now. */
    long nextToken(Connection connection, Journal.Key key) throws SQLException {
        Sql.update(connection, stamp(), key.id());
        return tokens(connection, key, " FOR UPDATE").get(0);
    }

    /** Makes the rows that are written until the result is closed count as locked on every node of a cluster. */
    Undo lockOnAllNodes(Connection connection) throws SQLException {
        return () -> {};
    }

    /** Reads the token of a key's row, if it has one, from a server that can still write. */
    final List<Long> tokens(Connection connection, Journal.Key key, String lockingClause) throws SQLException {
        String sql = "SELECT token, " + dialect.readOnly() + " FROM " + table + " WHERE id = ?" + lockingClause;
        return Sql.query(
                connection,
                sql,
                row -> {
                    Dialect.checkWritable(row, 2);
                    return row.getLong(1);
                },
                key.id());
    }

    final String stamp() {
        return "UPDATE %s SET previous = token, token = GREATEST(token + %s, %s), busy_until = %3$s WHERE id = ?"
                .formatted(table, Claim.TOKEN_BLOCK, movingNow());
    }

    /** Is {@link Dialect#now} for a statement that need not be the first of its transaction. */
    String movingNow() {
        return dialect.now();
    }

    final String insertRow() {
        return "INSERT INTO " + table
                + " (id, namespace, lock_key, token, previous, busy_until) VALUES (?, ?, ?, 0, 0, " + movingNow() + ")";
    }
}
