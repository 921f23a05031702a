package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.LoggerFactory;

/** Memos as the rows of a table beside the lock's. The first write makes and checks that table, and starts its sweeper. */
final class SqlMemos implements Journal.Memos {
    private static final String ONE_ROW = "(SELECT 1 AS one) d";
    /** A row that somebody has locked must not keep the threads from other keys. */
    private static final long ROW_WAIT_MILLIS = 100;

    private final Database database;
    private final Schema locks;
    private final Duration sweepAfter;
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private volatile boolean prepared;

    private interface Work<T> {
        T on(Connection connection, Schema schema, Dialect dialect) throws SQLException;
    }

    SqlMemos(Database database, Schema locks, Duration sweepAfter) {
        this.database = database;
        this.locks = locks;
        this.sweepAfter = sweepAfter;
    }

    @Override
    public MemoStore.Reading read(Journal.Key key, Duration timeout) throws SQLException {
        return call(timeout, (connection, schema, dialect) -> {
            String sql = "SELECT " + dialect.now() + ", m.stamp, m.memo FROM " + ONE_ROW + " LEFT JOIN " + dialect.table
                    + " m ON m.id = ?";
            try {
                return Sql.query(connection, sql, SqlMemos::reading, key.id()).get(0);
            } catch (SQLException e) {
                if (!schema.mayCreate || !Dialect.isMissingTable(e)) {
                    throw e;
                }
                prepared = false;
                return new MemoStore.Reading(
                        null, Sql.numbers(connection, "SELECT " + dialect.now()).get(0));
            }
        });
    }

    @Override
    public boolean swap(Journal.Key key, MemoStore.Swap swap, Duration timeout) throws SQLException {
        return call(timeout, (connection, schema, dialect) -> {
            if (!prepared) {
                prepare(connection, schema, dialect);
            }
            return write(connection, dialect, key, swap);
        });
    }

    private void prepare(Connection connection, Schema schema, Dialect dialect) throws SQLException {
        List<String> warnings = new ArrayList<>();
        schema.findOrCreate(connection, dialect, warnings);
        Journal.Key trial = Journal.Key.of("", "trial " + UUID.randomUUID());
        MemoStore.Entry entry = new MemoStore.Entry("0", "trial");
        // Their times are far off, since a sweep between the two would let both succeed.
        long later = Sql.numbers(connection, "SELECT " + dialect.now()).get(0)
                + Duration.ofHours(1).toNanos() / 1_000;
        boolean first = write(connection, dialect, trial, new MemoStore.Swap(null, later, entry, later));
        boolean second = write(connection, dialect, trial, new MemoStore.Swap(null, later, entry, later + 1));
        dialect.delete(connection, trial);
        if (first && second) {
            throw new RefusedException(
                    "table " + schema + " has no primary key on id alone, so a key could have two memos. "
                            + schema.advice(dialect),
                    null);
        }
        dialect.warn(connection, Use.VERSION_COLUMN, warnings);
        if (first && sweeping.compareAndSet(false, true)) {
            warnings.forEach(LoggerFactory.getLogger(JdbcBackend.class)::warn);
            database.threads.loop("memo-sweeper", new Sweeper(database, dialect, Schema.Kind.MEMO, sweepAfter));
        }
        prepared = first;
    }

    private static boolean write(Connection connection, Dialect dialect, Journal.Key key, MemoStore.Swap swap)
            throws SQLException {
        List<Object> values = new ArrayList<>(List.of(swap.entry().stamp(), swap.keepUntil()));
        values.add(swap.entry().content().getBytes(UTF_8));
        String sql;
        if (swap.expected() == null) {
            sql = "INSERT INTO %s (stamp, busy_until, memo, id, namespace, lock_key) SELECT ?, ?, ?, ?, ?, ? FROM "
                    + ONE_ROW + " WHERE %s <= ?";
            values.addAll(List.of(Dialect.values(key)));
        } else {
            sql = "UPDATE %s SET stamp = ?, busy_until = ?, memo = ? WHERE id = ? AND stamp = ? AND %s <= ?";
            values.addAll(List.of(key.id(), swap.expected()));
        }
        values.add(swap.notAfter());
        try {
            String statement = sql.formatted(dialect.table, dialect.now());
            return dialect.writeDurably(connection, statement, key, ROW_WAIT_MILLIS, values.toArray()) == 1;
        } catch (SQLException e) {
            if (Dialect.isDuplicate(e) || dialect.isCollision(e)) {
                return false;
            }
            throw e;
        }
    }

    private <T> T call(Duration timeout, Work<T> work) throws SQLException {
        Schema schema = locks.ofMemos();
        Dialect ofLocks = database.dialect;
        try {
            return database.call(
                    Math.max(timeout.toMillis(), ofLocks.longestWait(ROW_WAIT_MILLIS)),
                    connection ->
                            work.on(connection, schema, schema.in(schema.resolved(), connection, ofLocks.product)));
        } catch (SQLException e) {
            if (Dialect.isRefusal(e)) {
                throw new RefusedException(schema.unusable(ofLocks, e), e);
            }
            throw e;
        }
    }

    private static MemoStore.Reading reading(ResultSet row) throws SQLException {
        String stamp = row.getString(2);
        byte[] memo = row.getBytes(3);
        return new MemoStore.Reading(
                stamp == null ? null : new MemoStore.Entry(stamp, memo == null ? "" : new String(memo, UTF_8)),
                row.getLong(1));
    }
}
