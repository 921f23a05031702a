package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** PostgreSQL. Every setting is local to its transaction, so nothing leaks through a pool or through PgBouncer. */
final class PostgresDialect extends Dialect {
    static final String SETTINGS = "SELECT name, setting FROM pg_catalog.pg_settings WHERE name IN"
            + " ('fsync', 'synchronous_commit', 'synchronous_standby_names') UNION ALL SELECT 'version_comment', version()";

    private static final String RELATIONS =
            " FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE ";
    private static final String NOW = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint";

    private static final String APPEND = """
            INSERT INTO %s AS r (id, namespace, lock_key, version, busy_until, base, claims, journal)
            SELECT a.id, a.namespace, a.lock_key, s.now, s.now + a.busy_for, a.base, a.claims, a.journal || s.now
            FROM (SELECT %s AS now,
                    set_config('lock_timeout', ?, true),
                    set_config('client_min_messages', 'warning', true),
                    set_config('synchronous_commit', CASE WHEN NOT ? THEN 'off'
                        ELSE replace(current_setting('synchronous_commit'), 'off', 'on') END, true)) s,
                unnest(?::text[], ?::bytea[], ?::bytea[], ?::bigint[], ?::text[], ?::text[], ?::text[])
                    AS a (id, namespace, lock_key, busy_for, base, claims, journal)
            ON CONFLICT (id) DO UPDATE SET
                claims = CASE WHEN strpos(r.journal, excluded.base) > 0 THEN excluded.claims ELSE r.claims END,
                base = CASE WHEN strpos(r.journal, excluded.base) > 0 THEN excluded.base ELSE r.base END,
                journal = substr(r.journal, GREATEST(strpos(r.journal, excluded.base), 1)) || excluded.journal,
                version = GREATEST(r.version + 1, excluded.version),
                busy_until = GREATEST(r.busy_until, excluded.busy_until)
            RETURNING %s""";

    private final String append;
    /** Whether sessions default to an isolation level under which a contended row is an error. */
    private final boolean strictSessions;

    PostgresDialect(Product product, String table) {
        super(product, table);
        this.strictSessions = Integer.parseInt(product.setting("isolation")) > Connection.TRANSACTION_READ_COMMITTED;
        String upsert = APPEND.formatted(table, NOW, ROW_COLUMNS);
        this.append = strictSessions ? "BEGIN ISOLATION LEVEL READ COMMITTED; " + upsert + "; COMMIT" : upsert;
    }

    static boolean hasUncommittedWork(Connection connection) throws SQLException {
        String sql = connection.getMetaData().getDatabaseMajorVersion() >= 10
                ? "SELECT txid_current_if_assigned()"
                : "SELECT COUNT(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'transactionid'";
        return Sql.numbers(connection, sql).get(0) != 0;
    }

    static boolean isDeadlock(SQLException failure) {
        return Sql.state(failure).equals("40P01");
    }

    @Override
    RowLocks rowLocks() {
        return new PostgresRowLocks(this);
    }

    @Override
    String now() {
        return NOW;
    }

    @Override
    boolean isLockTimeout(SQLException failure) {
        return Sql.state(failure).equals("55P03");
    }

    @Override
    boolean isCancelled(SQLException failure) {
        return Sql.state(failure).equals("57014");
    }

    @Override
    String readOnly() {
        return "current_setting('default_transaction_read_only')";
    }

    @Override
    String least() {
        return "9.6";
    }

    @Override
    @Nullable
    String schemaOf(Connection connection) throws SQLException {
        List<String> found = Sql.texts(connection, "SELECT nspname" + RELATIONS + "c.oid = to_regclass(?)", table);
        return found.isEmpty() ? null : found.get(0);
    }

    /** The catalog also shows the tables of other roles, which are the ones that matter. */
    @Override
    List<String> schemasWith(Connection connection, String name) throws SQLException {
        return Sql.ifAllowed(connection, "SELECT nspname" + RELATIONS + "relname = ?", row -> row.getString(1), name);
    }

    @Override
    String survives() {
        if (product.setting("fsync").equals("off")) {
            return "a restart, but not a crash of the host";
        }
        return product.setting("synchronous_standby_names").isEmpty()
                        || product.setting("synchronous_commit").equals("local")
                ? "a crash, but not a failover"
                : "a crash, and a failover to a synchronous standby";
    }

    @Override
    void warn(Connection connection, Use use, List<String> warnings) throws SQLException {
        if (use != Use.VERSION_COLUMN) {
            return;
        }
        if (product.setting("fsync").equals("off")) {
            warnings.add("fsync is off, so a key can have two holders after a crash of the host. Turn it on");
        }
        String unlogged = "SELECT 1" + RELATIONS + "c.oid = to_regclass(?) AND relpersistence <> 'p'";
        if (!Sql.ifAllowed(connection, unlogged, row -> true, table).isEmpty()) {
            warnings.add("Table " + table + " is UNLOGGED, so a key can have two holders after a crash or a failover."
                    + " Run ALTER TABLE " + table + " SET LOGGED");
        }
    }

    @Override
    String advice() {
        return "The table needs its primary key on id, and no row security. ";
    }

    @Override
    List<Journal.Row> append(Connection connection, Journal.Write write) throws SQLException {
        List<Journal.Append> appends = write.appends();
        try (PreparedStatement statement = connection.prepareStatement(append)) {
            List<Journal.Row> rows = Sql.query(
                    statement,
                    Dialect::row,
                    Long.toString(write.rowWait().toMillis()),
                    write.durable(),
                    column(appends, a -> a.key().id(), String[]::new),
                    column(appends, a -> a.key().namespace().getBytes(UTF_8), byte[][]::new),
                    column(appends, a -> a.key().key().getBytes(UTF_8), byte[][]::new),
                    column(appends, Journal.Append::busyFor, Long[]::new),
                    column(appends, Journal.Append::base, String[]::new),
                    column(appends, Journal.Append::claims, String[]::new),
                    column(appends, Journal.Append::journal, String[]::new));
            checkReplicated(statement);
            return rows;
        } catch (SQLException e) {
            if (strictSessions && !connection.isClosed()) {
                Sql.run(connection, "ROLLBACK");
            }
            throw e;
        }
    }

    @Override
    int writeDurably(Connection connection, String sql, Journal.Key key, long waitMillis, Object... values)
            throws SQLException {
        String settings = " AND (SELECT set_config('lock_timeout', '" + waitMillis + "', true)"
                + " || set_config('client_min_messages', 'warning', true) || set_config('synchronous_commit',"
                + " replace(current_setting('synchronous_commit'), 'off', 'on'), true)) IS NOT NULL";
        try (PreparedStatement statement = connection.prepareStatement(sql + settings + " RETURNING 1")) {
            int count = Sql.query(statement, row -> true, values).size();
            checkReplicated(statement);
            return count;
        }
    }

    private static <T> T[] column(
            List<Journal.Append> appends, Function<Journal.Append, T> value, IntFunction<T[]> array) {
        T[] column = array.apply(appends.size());
        Arrays.setAll(column, i -> value.apply(appends.get(i)));
        return column;
    }

    private static void checkReplicated(PreparedStatement statement) throws SQLException {
        for (SQLWarning warning = statement.getWarnings(); warning != null; warning = warning.getNextWarning()) {
            if (mayBeCancelledWait(warning)) {
                throw new SQLException(
                        "the write may not have reached the synchronous standby: " + warning.getMessage(),
                        "40003",
                        warning);
            }
        }
    }

    /**
     * A cancelled wait for the standby is a success with a warning. That has no code of its own and its text is
     * translated, so any warning counts unless the driver names another routine as its source.
     */
    private static boolean mayBeCancelledWait(SQLWarning warning) {
        try {
            Object message =
                    warning.getClass().getMethod("getServerErrorMessage").invoke(warning);
            Object routine = message.getClass().getMethod("getRoutine").invoke(message);
            if (routine != null) {
                return routine.toString().startsWith("SyncRep");
            }
        } catch (ReflectiveOperationException anotherDriver) {
            // Its code is all that is known.
        }
        return !Sql.state(warning).startsWith("00");
    }

    @Override
    void delete(Connection connection, List<String> ids, long cutoff) throws SQLException {
        Sql.update(
                connection,
                "DELETE FROM %s WHERE id IN (SELECT id FROM %1$s WHERE %s FOR UPDATE SKIP LOCKED)"
                        .formatted(table, idle(ids, cutoff)),
                ids.toArray());
    }
}
