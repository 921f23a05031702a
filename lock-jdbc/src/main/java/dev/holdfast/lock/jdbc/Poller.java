package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Threads;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A loop that reads the rows of the keys that this client waits for, many to a query, and only those that changed. */
final class Poller implements Threads.Round {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcBackend.class);
    private static final long MILLIS_AFTER_FAILURE = 100;

    private final LineStore store;

    Poller(LineStore store) {
        this.store = store;
    }

    @Override
    public boolean run() throws InterruptedException {
        List<Watches.Due> due = store.watches.awaitDue();
        try {
            for (int from = 0; from < due.size(); from += Database.BATCH) {
                poll(due.subList(from, Math.min(due.size(), from + Database.BATCH)));
            }
        } catch (SQLException e) {
            LOG.debug("A poll failed. The waiters' heartbeats report what lasts", e);
            store.database.staysOpenFor(MILLIS_AFTER_FAILURE);
        }
        return !due.isEmpty();
    }

    private void poll(List<Watches.Due> due) throws SQLException {
        Map<String, String> keys = new HashMap<>();
        List<Object> values = new ArrayList<>();
        for (Watches.Due one : due) {
            keys.put(one.id(), one.key());
            values.add(one.id());
            values.add(one.version());
        }
        String sql = "SELECT " + LineRow.COLUMNS + " FROM " + store.database.dialect.table + " WHERE "
                + Sql.repeat("(id = ? AND version > ?)", " OR ", due.size());
        List<LineRow> rows = store.database.call(
                store.patience.millis(), connection -> Sql.query(connection, sql, LineRow::read, values.toArray()));
        for (LineRow row : rows) {
            try {
                wake(Objects.requireNonNull(keys.get(row.id())), row);
            } catch (IllegalStateException unreadable) {
                LOG.debug("A row is skipped. Its waiters' heartbeats report it", unreadable);
            }
        }
    }

    private void wake(String key, LineRow row) {
        Replay replay = Replay.of(row);
        List<Runnable> wakeUps = store.watches.saw(key, row.version(), replay.line);
        if (!wakeUps.isEmpty()) { // so a write will follow
            store.folds.put(key, replay.fold());
        }
        wakeUps.forEach(Runnable::run);
    }
}
