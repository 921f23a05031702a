package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLTransientException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What differs between the databases, for one table. Times are microseconds since the epoch, on the database's clock. */
abstract sealed class Dialect permits PostgresDialect, MySqlDialect, H2Dialect {
    static final String ROW_COLUMNS = "id, version, base, claims, journal";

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

    /** Returns the SQL that locks rows. A database without it serves the version column alone. */
    RowLocks rowLocks() {
        throw new UnsupportedOperationException(
                name() + " has no row locks. Use the version column, JdbcBackend.of(...)");
    }

    /** Returns whether a thread may be interrupted inside the driver. */
    boolean survivesInterrupts() {
        return true;
    }

    /** Returns whether a statement changed nothing, and may work if it is sent again. */
    boolean isCollision(SQLException failure) {
        return isCollisionOnAny(failure);
    }

    /** Returns whether a database whose dialect is not known undid a statement because it collided with another. */
    static boolean isCollisionOnAny(SQLException failure) {
        return Sql.state(failure).equals("40001")
                || PostgresDialect.isDeadlock(failure)
                || MySqlDialect.isChangedSinceRead(failure);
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
    boolean isPassing(SQLException failure) {
        return Sql.state(failure).matches("(08|25S03|40|53|57|58|70).*")
                || failure instanceof SQLTransientException
                || failure instanceof SQLNonTransientConnectionException
                || isReadOnly(failure)
                || isCollision(failure)
                || isLockTimeout(failure);
    }

    /** Returns whether a password is wrong, or a database, a table or a permission is missing. */
    static boolean isRefusal(SQLException failure) {
        return (Sql.state(failure).matches("(28|3D|3F|42).*") && !MySqlDialect.isOverQuota(failure))
                || H2Dialect.isMissingSchema(failure);
    }

    static boolean isMissingTable(SQLException failure) {
        return Sql.state(failure).matches("42P01|42S0[234]");
    }

    static boolean isDuplicate(SQLException failure) {
        return Sql.state(failure).matches("23505|23000");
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

    /** Throws an {@link IllegalStateException} unless a key whose row has been written twice can have only that one. */
    final boolean requireOneRow(Connection connection, Schema.Kind kind, Journal.Key key) throws SQLException {
        if (allowsSecondRow(connection, kind, key)) {
            throw new IllegalStateException(
                    "the table has no primary key on id alone, so a key could have two rows and two holders");
        }
        return true;
    }

    final int delete(Connection connection, Journal.Key trial) throws SQLException {
        return Sql.update(connection, "DELETE FROM " + table + " WHERE id = ?", trial.id());
    }

    /** Returns whether a key whose row has been written twice has, or could get, a second row. */
    boolean allowsSecondRow(Connection connection, Schema.Kind kind, Journal.Key key) throws SQLException {
        return Sql.numbers(connection, "SELECT COUNT(*) FROM " + table + " WHERE id = ?", key.id())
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
     * Adds to the journals of some rows in one atomic statement, as {@link Journal.Append} describes.
     *
     * @param write the database may round its wait for a row
     * @return the rows as they were after it, or later. If an id comes twice, the last counts
     */
    abstract List<Journal.Row> append(Connection connection, Journal.Write write) throws SQLException;

    /**
     * Runs a statement that writes one key's row as durably as {@link #append} does, and returns its count.
     *
     * @param sql it ends with a condition
     */
    abstract int writeDurably(Connection connection, String sql, Journal.Key key, long waitMillis, Object... values)
            throws SQLException;

    /** Returns how long {@link #append} may really wait for a row. */
    long longestWait(long waitMillis) {
        return waitMillis;
    }

    /** Returns the ids that a write would wait for: rows that are locked, or else missing ones whose place may be. */
    final Set<String> locked(Connection connection, List<String> ids) throws SQLException {
        String select = "SELECT id FROM " + table + " WHERE " + among(ids) + " LIMIT " + Journal.BATCH;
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

    /** Returns a row's first five columns, which are {@link #ROW_COLUMNS}. */
    static Journal.Row row(ResultSet row) throws SQLException {
        return new Journal.Row(row.getString(1), row.getLong(2), row.getString(3), row.getString(4), row.getString(5));
    }

    /** Returns the three values to bind for a key. */
    static Object[] values(Journal.Key key) {
        return new Object[] {
            key.id(), key.namespace().getBytes(UTF_8), key.key().getBytes(UTF_8)
        };
    }

    /** Returns seven values to bind for each row. */
    static Object[] values(List<Journal.Append> appends) {
        return appends.stream()
                .flatMap(a -> Stream.concat(
                        Stream.of(values(a.key())), Stream.of(a.busyFor(), a.base(), a.claims(), a.journal())))
                .toArray();
    }
}
