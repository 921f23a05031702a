package dev.holdfast.lock.jdbc;

import static java.util.stream.Collectors.joining;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** MySQL, and what MariaDB shares with it. Its timeouts are whole seconds, and belong to the session. */
sealed class MySqlDialect extends Dialect permits MariaDbDialect {
    static final String SETTINGS = "SHOW VARIABLES WHERE Variable_name IN ('version', 'version_comment', 'sql_mode',"
            + " 'innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'binlog_format', 'completion_type', 'wsrep_on',"
            + " 'wsrep_provider', 'wsrep_trx_fragment_size', 'group_replication_single_primary_mode')";

    /** A limit on the wait for a row is rounded up to a second, and InnoDB's checks of it can be two seconds apart. */
    static final long OVERRUN_MILLIS = 3_000;

    static final int LOCK_WAIT_TIMEOUT = 1205;

    private static final int CHANGED_SINCE_READ = 1020;
    private static final int INTERRUPTED = 1317;
    private static final int IN_TRANSACTION = 1568;
    /** Group Replication's lost certification. Galera's is a deadlock. */
    private static final int NOT_CERTIFIED = 3101;

    private static final Set<Integer> OVER_QUOTA = Set.of(1203, 1226);
    private static final Set<Integer> READ_ONLY = Set.of(1290, 1792, 1836);

    private static final String NOW = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))";
    private static final String AFTER_ID = ", ?, ?, %s, %1$s + ?, ?, ?, CONCAT(?, %1$s))".formatted(NOW);

    /** An assignment sees those before it, so none of these reads a column that has been assigned. */
    private static final String ON_DUPLICATE = """
             ON DUPLICATE KEY UPDATE
                claims = IF(LOCATE(VALUES(base), journal) > 0, VALUES(claims), claims),
                base = IF(LOCATE(VALUES(base), journal) > 0, VALUES(base), base),
                journal = CONCAT(SUBSTRING(journal, GREATEST(LOCATE(VALUES(base), journal), 1)), VALUES(journal)),
                version = GREATEST(version + 1, VALUES(version)),
                busy_until = GREATEST(busy_until, VALUES(busy_until))
            """;

    MySqlDialect(Product product, String table) {
        super(product, table);
    }

    /** These have the state of a missing permission, but pass. */
    static boolean isOverQuota(SQLException failure) {
        return OVER_QUOTA.contains(failure.getErrorCode());
    }

    /** The statement changes nothing, and is an error inside a transaction. */
    static boolean hasUncommittedWork(Connection connection) throws SQLException {
        try {
            Sql.run(connection, "SET TRANSACTION READ WRITE");
            return false;
        } catch (SQLException e) {
            return e.getErrorCode() == IN_TRANSACTION;
        }
    }

    static boolean isChangedSinceRead(SQLException failure) {
        return failure.getErrorCode() == CHANGED_SINCE_READ;
    }

    @Override
    final boolean isPassing(SQLException failure) {
        return super.isPassing(failure) || isOverQuota(failure);
    }

    @Override
    RowLocks rowLocks() {
        return new MySqlRowLocks(this);
    }

    @Override
    final String now() {
        return NOW;
    }

    @Override
    boolean isLockTimeout(SQLException failure) {
        return failure.getErrorCode() == LOCK_WAIT_TIMEOUT;
    }

    @Override
    final boolean isCancelled(SQLException failure) {
        return failure.getErrorCode() == INTERRUPTED;
    }

    @Override
    final boolean isCollision(SQLException failure) {
        return super.isCollision(failure) || failure.getErrorCode() == NOT_CERTIFIED;
    }

    /** S1009 is Connector/J's own refusal, on a connection that has failed over. */
    @Override
    final boolean isReadOnly(SQLException failure) {
        return super.isReadOnly(failure)
                || READ_ONLY.contains(failure.getErrorCode())
                || Sql.state(failure).equals("S1009");
    }

    @Override
    final String readOnly() {
        return "@@read_only";
    }

    @Override
    String least() {
        return "8.0";
    }

    @Override
    final @Nullable String schemaOf(Connection connection) throws SQLException {
        return Sql.texts(connection, "SELECT DATABASE()").get(0);
    }

    @Override
    final String survives() {
        if (isGalera()) {
            return "the loss of a minority of the cluster's nodes";
        }
        return undurable() == null ? "a crash, but not a failover" : "a restart, but not a crash";
    }

    @Override
    final void warn(Connection connection, Use use, List<String> warnings) throws SQLException {
        boolean manyWriters =
                product.setting("group_replication_single_primary_mode").equals("off");
        if (use == Use.VERSION_COLUMN) {
            if (undurable() != null) {
                warnings.add(undurable() + " is not 1, so a key can have two holders after a crash of "
                        + (isGalera() ? "the whole cluster" : "the server or its host") + ". Set it to 1");
            }
            for (String ddl : Sql.ifAllowed(connection, "SHOW CREATE TABLE " + table, row -> row.getString(2))) {
                if (ddl.matches("(?s).*\\) ENGINE=(?!InnoDB).*")) {
                    warnings.add("Table " + table + " is not InnoDB, so a key can have two holders after a crash, or on"
                            + " two nodes of a cluster. Run ALTER TABLE " + table + " ENGINE = InnoDB");
                }
            }
        } else if (use == Use.FOR_UPDATE && (manyWriters || (isGalera() && !streams()))) {
            warnings.add("Row locks are local to one node of this cluster, so clients of two nodes can both hold a key."
                    + " Send every client to one node, or use the version column, JdbcBackend.of(...)");
        } else if (use == Use.TRANSACTION && (manyWriters || isGalera())) {
            warnings.add("Row locks are local to one node of a Galera or multi-primary cluster, so transactions on two"
                    + " nodes can both hold a key, though only the first to commit can. Send every client to one node");
        }
        if (use == Use.FOR_UPDATE && product.setting("url").matches("jdbc:mysql(\\+srv)?:loadbalance:.*")) {
            warnings.add("With loadbalance, Connector/J changes sessions at a commit and drops their idle timeout, so a"
                    + " frozen holder can keep its key beyond its lease. Take loadbalance out of the lock's URL");
        }
        if (use == Use.TRANSACTION && product.setting("url").contains("transactionreplay=true")) {
            warnings.add("With transactionReplay, the driver takes a lost lock again in silence, and what the"
                    + " transaction read under the first is stale. Turn it off where a transaction lock is used");
        }
    }

    @Override
    final String advice() {
        return (product.setting("sql_mode").contains("empty_string_is_null")
                        ? "Take EMPTY_STRING_IS_NULL out of sql_mode for the lock's connections. "
                        : "")
                + (logsStatements() ? "FOR UPDATE needs binlog_format ROW or MIXED. " : "")
                + (product.setting("completion_type").matches("chain|release")
                        ? "FOR UPDATE needs completion_type NO_CHAIN. "
                        : "");
    }

    /** Returns the setting by which a crash can lose a commit, or null. */
    private @Nullable String undurable() {
        if (product.setting("innodb_flush_log_at_trx_commit").matches("[02]")) {
            return "innodb_flush_log_at_trx_commit";
        }
        return product.setting("log_bin").equals("on")
                        && !product.setting("sync_binlog").equals("1")
                ? "sync_binlog"
                : null;
    }

    final boolean isGalera() {
        return product.setting("wsrep_on").equals("on")
                && !product.setting("wsrep_provider").equals("none");
    }

    final boolean logsStatements() {
        return product.setting("log_bin").equals("on")
                && product.setting("binlog_format").equals("statement");
    }

    final boolean streams() {
        return isGalera() && !product.setting("wsrep_trx_fragment_size").isEmpty();
    }

    @Override
    long longestWait(long waitMillis) {
        return OVERRUN_MILLIS;
    }

    /**
     * MySQL has no RETURNING, so a second statement reads the rows. A splitter may send that to a replica, but sends a
     * locking read to the primary. That one waits behind other clients' writes, so it is only for a row that is older
     * than this write, and not for a newer one in which the write has been folded.
     */
    @Override
    List<Journal.Row> append(Connection connection, Journal.Write write) throws SQLException {
        List<Journal.Append> appends = write.appends();
        Object[] ids = appends.stream().map(append -> append.key().id()).toArray();
        String select = "SELECT " + columns() + ", " + NOW + " FROM " + table + " WHERE " + among(appends) + " LIMIT "
                + Journal.BATCH; // which overrides a session's sql_select_limit
        String written = appends.get(0).journal();
        String seal = written.substring(written.lastIndexOf('\n'));
        Undo wait = waitAtMost(connection, write.rowWait().toMillis());
        try (wait) {
            long sentAt = System.nanoTime();
            Sql.update(connection, upsert("?", appends.size()), values(appends));
            List<Journal.Row> rows = List.of();
            try {
                List<Long> ages = new ArrayList<>();
                Sql.Reader<Journal.Row> reader = row -> {
                    Journal.Row line = read(row);
                    ages.add(line.journal().contains(seal) ? 0 : row.getLong(7) - line.version());
                    return line;
                };
                rows = Sql.query(connection, select, reader, ids);
                long micros = (System.nanoTime() - sentAt) / 1_000;
                if (ages.stream().filter(age -> age <= micros).count() == ids.length) {
                    return rows;
                }
            } catch (SQLException e) {
                if (!isReadOnly(e)) {
                    throw e;
                }
            }
            try {
                return Sql.query(connection, select + " FOR UPDATE", MySqlDialect::read, ids);
            } catch (SQLException e) {
                if (isLockTimeout(e) || isCollision(e)) {
                    return rows; // thrown, these would say that nothing was written
                }
                throw e;
            }
        }
    }

    /** An administrator can write to a primary that was replaced, so a locking read asks which this one is. */
    @Override
    final int writeDurably(Connection connection, String sql, Journal.Key key, long waitMillis, Object... values)
            throws SQLException {
        Undo wait = waitAtMost(connection, waitMillis);
        try (wait) {
            int count = Sql.update(connection, sql, values);
            Sql.Reader<Boolean> writable = row -> {
                checkWritable(row, 1);
                return true;
            };
            String select = "SELECT " + readOnly() + " FROM " + table + " WHERE id = ? FOR UPDATE";
            return count == 0
                            || Sql.query(connection, select, writable, key.id()).isEmpty()
                    ? 0
                    : count;
        }
    }

    final String columns() {
        return ROW_COLUMNS + ", " + readOnly();
    }

    static Journal.Row read(ResultSet row) throws SQLException {
        checkWritable(row, 6);
        return Dialect.row(row);
    }

    /** It may scan a small table, and must not wait there with the rows of other keys locked. */
    @Override
    final void delete(Connection connection, List<String> ids, long cutoff) throws SQLException {
        Undo wait = waitAtMost(connection, 0);
        try (wait) {
            super.delete(connection, ids, cutoff);
        }
    }

    static Undo waitAtMost(Connection connection, long millis) throws SQLException {
        return set(connection, Map.of("innodb_lock_wait_timeout", Math.max(1, (millis + 999) / 1_000)));
    }

    /** Each row's id is the expression {@code id}. */
    final String upsert(String id, int rows) {
        return "INSERT INTO " + table + " (" + Schema.Kind.LINE.columns + ") VALUES "
                + Sql.repeat("(" + id + AFTER_ID, ", ", rows) + ON_DUPLICATE;
    }

    /** Changes session variables, and keeps what they were in user variables until the result is closed. */
    static Undo set(Connection connection, Map<String, Long> settings) throws SQLException {
        Sql.run(connection, change(settings));
        return () -> Sql.run(connection, changeBack(settings));
    }

    static String change(Map<String, Long> settings) {
        return settings.keySet().stream()
                .map(name -> "@holdfast_%s = @@SESSION.%1$s, SESSION %1$s = %s".formatted(name, settings.get(name)))
                .collect(joining(", ", "SET ", ""));
    }

    static String changeBack(Map<String, Long> settings) {
        return settings.keySet().stream().map(MySqlDialect::restore).collect(joining(", ", "SET ", ""));
    }

    static String restore(String name) {
        return "SESSION %s = @holdfast_%1$s, @holdfast_%1$s = NULL".formatted(name);
    }
}
