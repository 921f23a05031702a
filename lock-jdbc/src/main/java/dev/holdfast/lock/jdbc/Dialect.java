package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Claim;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What differs between the databases, for one table. Times are microseconds since the epoch, on the database's clock. */
abstract sealed class Dialect permits PostgresDialect, MySqlDialect, H2Dialect {

    private static final String READ_ONLY = "25006";

    final Product product;
    /** The table's name, quoted. */
    final String table;

    /** Undoes a change to a session's settings. */
    @FunctionalInterface
    interface Undo extends AutoCloseable {
        @Override
        void close() throws SQLException;
    }

    Dialect(Product product, String table) {
        this.product = product;
        this.table = table;
    }

    final String name() {
        return product.name();
    }

    /** Returns an expression for a time no earlier than the start of the statement. */
    abstract String now();

    /** Returns whether a thread may be interrupted inside the driver. */
    boolean survivesInterrupts() {
        return true;
    }

    /** Returns whether a statement changed nothing, and may work if it is sent again. */
    boolean isCollision(SQLException failure) {
        return Sql.isCollision(failure);
    }

    /** Returns whether a statement gave up waiting for a row. */
    abstract boolean isLockTimeout(SQLException failure);

    /** Returns whether a statement was cancelled, as by a driver's query timeout. */
    abstract boolean isCancelled(SQLException failure);

    /** Returns whether the server takes no writes, like an old primary after a switchover. */
    boolean isReadOnly(SQLException failure) {
        return Sql.state(failure).equals(READ_ONLY);
    }

    /** Returns whether a failure is of the moment, and says nothing against the set-up. */
    final boolean isPassing(SQLException failure) {
        return Sql.state(failure).matches("(08|40|53|57|58|70|90067|25S03).*")
                || failure instanceof SQLTransientException
                || failure instanceof SQLNonTransientConnectionException
                || MySqlDialect.isOverQuota(failure)
                || isReadOnly(failure)
                || isCollision(failure)
                || isLockTimeout(failure);
    }

    /** Returns whether a password is wrong, or a database, a table or a permission is missing. */
    static boolean isRefusal(SQLException failure) {
        return Sql.state(failure).matches("(28|3D|3F|42|90079).*") && !MySqlDialect.isOverQuota(failure);
    }

    /** Returns an expression that says whether the server has been made read-only, for {@link #checkWritable}. */
    abstract String readOnly();

    /** An open transaction goes on after a switchover, and MySQL lets an administrator write to any server. */
    static void checkWritable(ResultSet row, int column) throws SQLException {
        if (!isOff(row.getString(column))) {
            throw new SQLException(
                    "the server is read-only: it is a replica, or a primary that was replaced", READ_ONLY);
        }
    }

    static boolean isOff(String setting) {
        return setting.equals("0") || setting.equalsIgnoreCase("off");
    }

    // The start check.

    /** Returns the least version that has all that is used. */
    abstract String least();

    final boolean isTooOld() {
        return product.isOlderThan(least());
    }

    final String needs() {
        return "The server is " + product + ", but Holdfast needs " + name() + " " + least() + " or later";
    }

    /** Returns the schema in which this connection finds a table whose name has none, or null. */
    abstract @Nullable String schemaOf(Connection connection) throws SQLException;

    /** Returns the schemas that have a table of this name, as far as the user may know. */
    List<String> schemasWith(Connection connection, String name) throws SQLException {
        return Sql.ifAllowed(
                connection,
                "SELECT TABLE_SCHEMA FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_NAME = ?",
                row -> row.getString(1),
                name);
    }

    /** Returns whether a key whose row has been written twice has, or could get, a second row. */
    boolean allowsSecondRow(Connection connection, Schema.Kind kind, RowKey key) throws SQLException {
        return Sql.numbers(connection, "SELECT COUNT(*) FROM " + table + " WHERE id = ?", key.id)
                        .get(0)
                > 1;
    }

    /** Returns what a grant of the version column survives. */
    abstract String survives();

    /** Adds a sentence for each guarantee that this server, table or driver cannot keep. */
    abstract void warn(Connection connection, Use use, List<String> warnings) throws SQLException;

    /** Returns sentences on the settings that may be why a trial lock failed. */
    String advice() {
        return "";
    }

    // The version column. Each statement is a transaction of its own.

    /**
     * Adds to the journals of some rows in one atomic statement, as {@link Append} describes.
     *
     * @param appends in the order of their ids, so that two statements cannot deadlock
     * @param durable false if a crash of the database may lose the write
     * @param waitMillis how long to wait for a row, which the database may round
     * @return the rows as they were after it, or later. If an id comes twice, the last counts
     */
    abstract List<LineRow> append(Connection connection, List<Append> appends, boolean durable, long waitMillis)
            throws SQLException;

    /** Returns how long {@link #append} may really wait for a row. */
    long longestWait(long waitMillis) {
        return waitMillis;
    }

    /** Returns the ids that a write would wait for: rows that are locked, or else missing ones whose place may be. */
    final Set<String> locked(Connection connection, List<String> ids) throws SQLException {
        String select = "SELECT id FROM " + table + " WHERE " + among(ids) + " LIMIT " + Database.BATCH;
        List<String> free =
                Sql.ifAllowed(connection, select + " FOR UPDATE SKIP LOCKED", row -> row.getString(1), ids.toArray());
        Set<String> locked = new HashSet<>(Sql.texts(connection, select, ids.toArray()));
        free.forEach(locked::remove);
        if (locked.isEmpty()) {
            locked.addAll(ids);
            free.forEach(locked::remove);
        }
        return locked;
    }

    /** Deletes those of some rows that are still idle since before {@code cutoff}. */
    void delete(Connection connection, List<String> ids, long cutoff) throws SQLException {
        Sql.update(connection, "DELETE FROM " + table + " WHERE " + idle(ids, cutoff), ids.toArray());
    }

    final String idle(List<String> ids, long cutoff) {
        return among(ids) + " AND busy_until < " + cutoff;
    }

    static String among(List<?> ids) {
        return "id IN (" + Sql.repeat("?", ", ", ids.size()) + ")";
    }

    // Row locks. Each statement is part of an open transaction.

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
    abstract void insertRow(Connection connection, RowKey key) throws SQLException;

    /**
     * Locks a key's row in a user's transaction, and inserts it if it is missing. It takes no snapshot that outlasts it
     * where the database allows that, and leaves the transaction usable if it times out.
     *
     * @return false if it timed out
     */
    abstract boolean lockOrInsert(Connection connection, RowKey key, long waitMillis) throws SQLException;

    /** Gives a locked row its next token, from a clock that is read now. */
    long nextToken(Connection connection, RowKey key) throws SQLException {
        Sql.update(connection, stamp(), key.id);
        return tokens(connection, key, " FOR UPDATE").get(0);
    }

    /** Makes the rows that are written until the result is closed count as locked on every node of a cluster. */
    Undo lockOnAllNodes(Connection connection) throws SQLException {
        return () -> {};
    }

    /** Reads the token of a key's row, if it has one, from a server that can still write. */
    final List<Long> tokens(Connection connection, RowKey key, String lockingClause) throws SQLException {
        String sql = "SELECT token, " + readOnly() + " FROM " + table + " WHERE id = ?" + lockingClause;
        return Sql.query(
                connection,
                sql,
                row -> {
                    checkWritable(row, 2);
                    return row.getLong(1);
                },
                key.id);
    }

    final String stamp() {
        return "UPDATE %s SET previous = token, token = GREATEST(token + %s, %s), busy_until = %3$s WHERE id = ?"
                .formatted(table, Claim.TOKEN_BLOCK, movingNow());
    }

    /** Is {@link #now} for a statement that need not be the first of its transaction. */
    String movingNow() {
        return now();
    }

    final String insertRow() {
        return "INSERT INTO " + table
                + " (id, namespace, lock_key, token, previous, busy_until) VALUES (?, ?, ?, 0, 0, " + movingNow() + ")";
    }
}
