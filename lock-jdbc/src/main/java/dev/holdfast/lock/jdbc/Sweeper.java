package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Threads;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A loop that deletes idle rows, a bounded batch at a time. It walks the primary key, because an index on the time
 * would make every lock statement dearer. Any number of clients may sweep one table.
 */
final class Sweeper implements Threads.Round {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcBackend.class);
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final long MILLIS_BETWEEN_BATCHES = 10;

    private final Database database;
    private final Dialect dialect;
    private final Schema.Kind kind;
    private final Duration idle;
    private final long period;
    private long pause;

    Sweeper(Database database, Dialect dialect, Schema.Kind kind, Duration idle) {
        this.database = database;
        this.dialect = dialect;
        this.kind = kind;
        this.idle = idle;
        this.period = Math.max(100, idle.toMillis() / 10);
        // The first sweep comes early, so that short-lived clients sweep too, and at random, so that they take turns.
        this.pause = ThreadLocalRandom.current().nextLong(period / 10, period);
    }

    @Override
    public boolean run() {
        if (!database.staysOpenFor(pause)) {
            return false;
        }
        pause = period;
        try {
            sweep();
        } catch (SQLException e) {
            if (!database.isClosed()) {
                LOG.info("Idle rows of {} were not swept, and will be tried again: {}", dialect.table, e.toString());
            }
        }
        return true;
    }

    private void sweep() throws SQLException {
        long now = database.call(PATIENCE.toMillis(), connection -> Sql.numbers(connection, "SELECT " + dialect.now()))
                .get(0);
        long cutoff = now - TimeUnit.MICROSECONDS.convert(idle);
        List<String> ids = idleAfter("", cutoff);
        while (!ids.isEmpty()) {
            delete(ids, cutoff);
            boolean more = ids.size() == Journal.BATCH && database.staysOpenFor(MILLIS_BETWEEN_BATCHES);
            ids = more ? idleAfter(ids.get(ids.size() - 1), cutoff) : List.of();
        }
    }

    private List<String> idleAfter(String id, long cutoff) throws SQLException {
        String sql = "SELECT id FROM " + dialect.table + " WHERE id > ? AND busy_until < ? ORDER BY id LIMIT "
                + Journal.BATCH;
        return database.call(
                PATIENCE.toMillis(), connection -> Sql.query(connection, sql, row -> row.getString(1), id, cutoff));
    }

    private void delete(List<String> ids, long cutoff) throws SQLException {
        if (kind != Schema.Kind.ROW_LOCK) {
            database.call(PATIENCE.toMillis(), connection -> {
                dialect.delete(connection, ids, cutoff);
                return true;
            });
            return;
        }
        // A held row looks idle, since its holder has not committed. Only trying to lock it tells them apart.
        try (ForUpdateSession session = new ForUpdateSession(database, PATIENCE, PATIENCE.toMillis())) {
            try {
                session.deleteUnlocked(ids, cutoff);
            } catch (Throwable e) {
                session.failed(e);
                throw e;
            }
        }
    }
}
