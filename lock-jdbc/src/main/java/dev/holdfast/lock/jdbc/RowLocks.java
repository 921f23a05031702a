package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.jdbc.Dialect.Undo;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/** The part of a {@link Dialect} that locks rows, for FOR UPDATE and the transaction lock. Each statement is part of an open transaction. */
abstract class RowLocks {
    /** Stands for the token of a row that another transaction has. */
    static final long BUSY = 0;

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

    /** Returns whether transactions begin and end in SQL, whatever the connection's auto-commit. */
    boolean ignoresAutoCommit() {
        return false;
    }

    /** Readies a session for {@link #begin}. The result is closed after its last transaction. */
    Undo prepareSession(Connection connection, Duration lease) throws SQLException {
        return () -> {};
    }

    /** Returns whether {@link #prepareSession} also begins the first transaction. */
    boolean preparingBegins() {
        return false;
    }

    /** Starts a transaction in READ COMMITTED, which the database ends if it is idle for {@code lease}. */
    abstract void begin(Connection connection, Duration lease) throws SQLException;

    /**
     * Begins a transaction unless one has {@code begun}, locks a key's row, and then gives it its next token.
     *
     * @param cancellable is given the statement that may wait, before it runs
     * @return the token or {@link #BUSY}, or nothing if the key has no row
     */
    List<Long> take(
            Connection connection,
            Journal.Key key,
            boolean wait,
            Duration lease,
            boolean begun,
            Consumer<Statement> cancellable)
            throws SQLException {
        if (!begun) {
            begin(connection, lease);
        }
        String select = "SELECT " + BUSY + " FROM " + table + " WHERE id = ? ";
        try (PreparedStatement statement = connection.prepareStatement(select + lockingClause(wait))) {
            cancellable.accept(statement);
            if (Sql.query(statement, row -> true, key.id()).isEmpty()) {
                return wait ? List.of() : Sql.numbers(connection, select, key.id());
            }
        }
        Undo everywhere = lockOnAllNodes(connection);
        try (everywhere) {
            return List.of(nextToken(connection, key));
        }
    }

    /** Commits the transaction that was given {@code token}. It fails if that has ended. */
    void release(Connection connection, Journal.Key key, long token) throws SQLException {
        commit(connection);
    }

    void commit(Connection connection) throws SQLException {
        connection.commit();
    }

    void rollback(Connection connection) throws SQLException {
        connection.rollback();
    }

    final String lockingClause(boolean wait) {
        return wait ? forUpdate() : "FOR UPDATE SKIP LOCKED";
    }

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
        Sql.update(connection, stamp("?"), key.id());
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

    /** Returns the update that gives a row its next token. {@code id} is an expression. */
    final String stamp(String id) {
        return "UPDATE %s SET previous = token, token = GREATEST(token + %s, %s), busy_until = %3$s WHERE id = %4$s"
                .formatted(table, Claim.TOKEN_BLOCK, movingNow(), id);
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
