package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** H2, embedded or as a server. */
final class H2Dialect extends Dialect {
    static final int DUPLICATE_KEY = 23505;
    private static final int LOCK_TIMEOUT = 50200;
    private static final int CANCELLED = 57014;
    static final int CONCURRENT_UPDATE = 90131;
    private static final int CONNECTION_BROKEN = 90067;
    private static final int SCHEMA_NOT_FOUND = 90079;

    private static final String APPEND = """
            SELECT %s FROM FINAL TABLE (
                MERGE INTO %s r USING (VALUES %s) a (id, namespace, lock_key, busy_for, base, claims, journal)
                ON r.id = a.id
                WHEN MATCHED THEN UPDATE SET
                    claims = CASE WHEN LOCATE(a.base, r.journal) > 0 THEN a.claims ELSE r.claims END,
                    base = CASE WHEN LOCATE(a.base, r.journal) > 0 THEN a.base ELSE r.base END,
                    journal = CONCAT(SUBSTRING(r.journal, GREATEST(LOCATE(a.base, r.journal), 1)), a.journal, %4$s),
                    version = GREATEST(r.version + 1, %4$s),
                    busy_until = GREATEST(r.busy_until, %4$s + a.busy_for)
                WHEN NOT MATCHED THEN INSERT (id, namespace, lock_key, version, busy_until, base, claims, journal)
                    VALUES (a.id, a.namespace, a.lock_key, %4$s, %4$s + a.busy_for, a.base, a.claims,
                        CONCAT(a.journal, %4$s)))""";

    private static final String ROW = "(CAST(? AS VARCHAR), CAST(? AS VARBINARY), CAST(? AS VARBINARY),"
            + " CAST(? AS BIGINT), CAST(? AS VARCHAR), CAST(? AS VARCHAR), CAST(? AS VARCHAR))";

    H2Dialect(Product product, String table) {
        super(product, table);
    }

    static boolean hasUncommittedWork(Connection connection) throws SQLException {
        return !Sql.texts(
                        connection,
                        "SELECT 1 FROM INFORMATION_SCHEMA.SESSIONS WHERE SESSION_ID = SESSION_ID() AND CONTAINS_UNCOMMITTED")
                .isEmpty();
    }

    static boolean isMissingSchema(SQLException failure) {
        return Sql.state(failure).equals(Integer.toString(SCHEMA_NOT_FOUND));
    }

    @Override
    boolean isPassing(SQLException failure) {
        return super.isPassing(failure) || failure.getErrorCode() == CONNECTION_BROKEN;
    }

    @Override
    RowLocks rowLocks() {
        return new H2RowLocks(this);
    }

    @Override
    String now() {
        return micros("CURRENT_TIMESTAMP");
    }

    static String micros(String timestamp) {
        return "CAST(EXTRACT(EPOCH FROM " + timestamp + ") * 1000000 AS BIGINT)";
    }

    /** An interrupt during an embedded database's file I/O closes the file. */
    @Override
    boolean survivesInterrupts() {
        return false;
    }

    @Override
    boolean isCollision(SQLException failure) {
        return super.isCollision(failure)
                || failure.getErrorCode() == DUPLICATE_KEY
                || failure.getErrorCode() == CONCURRENT_UPDATE
                || metClosingSession(failure);
    }

    /** H2 2.2 fails to list its sessions, as {@link H2RowLocks#movingNow} makes it do, while one of them closes. */
    private static boolean metClosingSession(SQLException failure) {
        return String.valueOf(failure.getMessage())
                .matches("(?s).*NullPointerException.*INFORMATION_SCHEMA.SESSIONS.*");
    }

    @Override
    boolean isLockTimeout(SQLException failure) {
        return failure.getErrorCode() == LOCK_TIMEOUT;
    }

    @Override
    boolean isCancelled(SQLException failure) {
        return failure.getErrorCode() == CANCELLED;
    }

    @Override
    String readOnly() {
        return "0";
    }

    @Override
    String least() {
        return "2.2";
    }

    /** Its search path counts too, so the answer comes from a result's columns. */
    @Override
    @Nullable
    String schemaOf(Connection connection) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement("SELECT id FROM " + table + " WHERE FALSE");
                ResultSet none = statement.executeQuery()) {
            return none.getMetaData().getSchemaName(1);
        } catch (SQLException e) {
            if (isRefusal(e)) {
                return null;
            }
            throw e;
        }
    }

    /** Its statements look before they insert, so only two at once would both make a row. */
    @Override
    boolean allowsSecondRow(Connection connection, Schema.Kind kind, Journal.Key key) throws SQLException {
        try {
            String copy = kind.columns.replaceAll("version|token|previous|busy_until", "$0 + 1");
            Sql.update(
                    connection,
                    "INSERT INTO %s (%s) SELECT %s FROM %1$s WHERE id = ?".formatted(table, kind.columns, copy),
                    key.id());
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != DUPLICATE_KEY) {
                throw e;
            }
            return false;
        }
    }

    @Override
    String survives() {
        return product.setting("url").contains("mem:") ? "no restart" : "a restart, but not a crash";
    }

    @Override
    void warn(Connection connection, Use use, List<String> warnings) {
        if (use == Use.FOR_UPDATE) {
            warnings.add("H2 cannot end an idle transaction, so a frozen holder keeps its key beyond its lease. The"
                    + " version column, JdbcBackend.of(...), has no such limit");
        }
    }

    @Override
    String advice() {
        return "H2's MODE must not be one that stores an empty string as null. ";
    }

    /** A lone row is waited for as the session says, which is two seconds by default. */
    @Override
    List<Journal.Row> append(Connection connection, Journal.Write write) throws SQLException {
        List<Journal.Append> appends = write.appends();
        String sql = APPEND.formatted(ROW_COLUMNS, table, Sql.repeat(ROW, ", ", appends.size()), now());
        Undo wait = appends.size() == 1
                ? () -> {}
                : waitAtMost(connection, write.rowWait().toMillis());
        try (wait) {
            return Sql.query(connection, sql, Dialect::row, values(appends));
        }
    }

    @Override
    int writeDurably(Connection connection, String sql, Journal.Key key, long waitMillis, Object... values)
            throws SQLException {
        Undo wait = waitAtMost(connection, waitMillis);
        try (wait) {
            return Sql.update(connection, sql, values);
        }
    }

    static Undo waitAtMost(Connection connection, long millis) throws SQLException {
        long found = Sql.numbers(connection, "SELECT LOCK_TIMEOUT()").get(0);
        Sql.run(connection, "SET LOCK_TIMEOUT " + millis);
        return () -> Sql.run(connection, "SET LOCK_TIMEOUT " + found);
    }
}
