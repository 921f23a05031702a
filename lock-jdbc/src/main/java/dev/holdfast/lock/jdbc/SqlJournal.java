package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The version-column backend: each key's line is one row, and each write is one statement of the {@link Dialect}'s. */
final class SqlJournal implements Journal {
    /** What a statement gets beyond its wait for a row, at least. */
    static final long MILLIS_TO_WRITE = 250;

    private final Database database;
    private final Dialect dialect;
    private final StoreReport report;
    private final Memos memos;

    SqlJournal(Database database, StoreReport report, Memos memos) {
        this.database = database;
        this.dialect = database.dialect;
        this.report = report;
        this.memos = memos;
    }

    @Override
    public String name() {
        return dialect.name();
    }

    @Override
    public Optional<StoreReport> report() {
        return Optional.of(report);
    }

    @Override
    public List<Row> append(Write write) throws SQLException, Contended {
        long wait = write.rowWait().toMillis();
        long millis = Math.max(write.timeout().toMillis(), dialect.longestWait(wait) + MILLIS_TO_WRITE);
        try {
            return database.call(millis, connection -> dialect.append(connection, write));
        } catch (SQLException e) {
            if (dialect.isLockTimeout(e)) {
                throw new Contended(locked(write), e);
            } else if (dialect.isCollision(e)) {
                throw new Contended(Set.of(), e);
            } else if (Dialect.isRefusal(e)) {
                throw new RefusedException(String.valueOf(e.getMessage()), e);
            }
            throw e;
        }
    }

    @Override
    public boolean hasCheapWrites() {
        return dialect instanceof PostgresDialect;
    }

    private Set<String> locked(Write write) throws SQLException {
        List<String> ids =
                write.appends().stream().map(append -> append.key().id()).toList();
        return ids.size() == 1
                ? Set.copyOf(ids)
                : database.call(write.timeout().toMillis(), connection -> dialect.locked(connection, ids));
    }

    @Override
    public List<Row> changed(Map<String, Long> versions, Duration timeout) throws SQLException {
        List<Object> values = new ArrayList<>();
        versions.forEach((id, version) -> values.addAll(List.of(id, version)));
        String sql = "SELECT " + Dialect.ROW_COLUMNS + " FROM " + dialect.table + " WHERE "
                + Sql.repeat("(id = ? AND version > ?)", " OR ", versions.size());
        return database.call(
                timeout.toMillis(), connection -> Sql.query(connection, sql, Dialect::row, values.toArray()));
    }

    @Override
    public Optional<Reading> read(String id, Duration timeout) throws SQLException {
        return select("id = ?", timeout, id).stream().findFirst();
    }

    @Override
    public List<Reading> scan(String namespace, String prefix, String after, Duration timeout) throws SQLException {
        byte[] start = prefix.getBytes(UTF_8);
        String condition = "id > ? AND namespace = ? AND SUBSTRING(lock_key FROM 1 FOR " + start.length
                + ") = ? AND busy_until > " + dialect.now() + " ORDER BY id LIMIT " + BATCH;
        return select(condition, timeout, after, namespace.getBytes(UTF_8), start);
    }

    @Override
    public Optional<Memos> memos() {
        return Optional.of(memos);
    }

    @Override
    public void endTrial(List<Key> keys, Duration timeout) throws SQLException {
        database.call(timeout.toMillis(), connection -> {
            try {
                return dialect.requireOneRow(connection, Schema.Kind.LINE, keys.get(0));
            } finally {
                for (Key key : keys) {
                    dialect.delete(connection, key);
                }
            }
        });
    }

    @Override
    public void close() {
        database.disconnect();
    }

    private List<Reading> select(String condition, Duration timeout, Object... values) throws SQLException {
        String sql = "SELECT " + Dialect.ROW_COLUMNS + ", lock_key, " + dialect.now() + " FROM " + dialect.table
                + " WHERE " + condition;
        return database.call(timeout.toMillis(), connection -> Sql.query(connection, sql, SqlJournal::reading, values));
    }

    private static Reading reading(ResultSet row) throws SQLException {
        return new Reading(Dialect.row(row), new String(row.getBytes(6), UTF_8), row.getLong(7));
    }
}
