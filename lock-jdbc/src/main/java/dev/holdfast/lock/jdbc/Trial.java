package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Takes, renews and releases a lock with the statements of real ones, on keys that nobody else has, and deletes its rows.
 * It judges by behaviour, so it holds for a view, a proxy or a mode that nobody thought of, and needs no extra grant.
 * What shows that the table cannot exclude is an {@link IllegalStateException}.
 */
final class Trial {
    private static final Duration LEASE = Duration.ofMinutes(1);
    private static final int ATTEMPTS = 10;

    private final Database database;
    private final Dialect dialect;
    private final StoreSettings settings;
    private final long millis;

    Trial(Database database, String namespace, long millis) {
        this.database = database;
        this.dialect = database.dialect;
        this.settings = new StoreSettings(namespace, "trial", LEASE, LEASE, LEASE, false);
        this.millis = millis;
    }

    void run(Use use) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            List<RowKey> keys = Stream.generate(
                            () -> new RowKey(settings.namespace(), "holdfast-trial-" + UUID.randomUUID()))
                    .limit(use == Use.VERSION_COLUMN ? 2 : 1)
                    .sorted(Comparator.comparing(key -> key.id))
                    .toList();
            try {
                run(use, keys);
                return;
            } catch (SQLException e) {
                if (attempt == ATTEMPTS || !dialect.isCollision(e)) {
                    throw e;
                }
            }
        }
    }

    private void run(Use use, List<RowKey> keys) throws SQLException {
        Dialect.Undo rows = () -> database.call(millis, connection -> {
            for (RowKey key : keys) {
                Sql.update(connection, "DELETE FROM " + dialect.table + " WHERE id = ?", key.id);
            }
            return true;
        });
        try (rows) {
            switch (use) {
                case VERSION_COLUMN -> database.call(millis, connection -> versionColumn(connection, keys));
                case FOR_UPDATE -> forUpdate(keys.get(0));
                case TRANSACTION -> transaction(keys.get(0));
            }
        }
    }

    /** The second write folds the first, so the holder must also survive being stored in {@code claims}. */
    private boolean versionColumn(Connection connection, List<RowKey> keys) throws SQLException {
        Claim holder = Records.trial("trial.1");
        Map<String, Fold> folds = new HashMap<>();
        List<Object> joined = write(connection, keys, folds, "a", Records.join(holder, settings));
        String second = Records.renew(holder, settings) + Records.join(Records.trial("trial.2"), settings);
        List<Object> renewed = write(connection, keys, folds, "b", second);
        requireOneRow(connection, Schema.Kind.LINE, keys.get(0));
        require(
                joined.get(0) instanceof Standing.Granted
                        && renewed.get(0).equals(joined.get(0))
                        && renewed.get(1) instanceof Standing.Busy,
                "the table did not keep the first holder, so a key could have two");
        return write(connection, keys, folds, "c", Records.leave(holder, true)).contains(true);
    }

    private List<Object> write(
            Connection connection, List<RowKey> keys, Map<String, Fold> folds, String write, String records)
            throws SQLException {
        List<Append> appends = keys.stream()
                .map(key -> new Append(key, 0, folds.getOrDefault(key.id, Fold.NONE), records + Records.seal(write)))
                .toList();
        folds.clear();
        List<Object> answers = List.of();
        for (LineRow row : dialect.append(connection, appends, !records.startsWith("\nL"), millis)) {
            Replay replay = Replay.of(row, write);
            List<Object> found = replay.answers();
            if (found != null) {
                answers = found;
                folds.put(row.id(), replay.fold());
            }
        }
        require(
                keys.stream().allMatch(key -> folds.containsKey(key.id)),
                "a row did not show what had just been written to it. " + Writer.READ_FROM_THE_PRIMARY);
        return answers;
    }

    private void forUpdate(RowKey key) throws SQLException {
        long committed;
        try (RowSession session = new RowSession(database, LEASE, millis)) {
            committed = take(session, key, false);
            session.commit();
            session.insert(key);
        }
        database.call(millis, connection -> requireOneRow(connection, Schema.Kind.ROW_LOCK, key));
        try (RowSession session = new RowSession(database, LEASE, millis)) {
            take(session, key, true);
        }
        requireRolledBack(key, committed);
    }

    private long take(RowSession session, RowKey key, boolean wait) throws SQLException {
        requireLocked(session.lock(key, wait));
        long token = session.nextToken(key, millis);
        require(
                session.stillHolds(key, token),
                "a transaction did not see its own write. " + Writer.READ_FROM_THE_PRIMARY);
        return token;
    }

    private void transaction(RowKey key) throws SQLException {
        long committed;
        try (Borrowed taken = database.pool.borrow(false, millis)) {
            try {
                requireLocked(dialect.lockOrInsert(taken.connection, key, 0));
                committed = dialect.nextToken(taken.connection, key);
                taken.connection.commit();
                dialect.lockOrInsert(taken.connection, key, millis);
                requireOneRow(taken.connection, Schema.Kind.ROW_LOCK, key);
                dialect.nextToken(taken.connection, key);
                taken.connection.rollback();
            } catch (Throwable e) {
                taken.discard();
                throw e;
            }
        }
        requireRolledBack(key, committed);
    }

    private void requireRolledBack(RowKey key, long committed) throws SQLException {
        List<Long> tokens = database.call(millis, connection -> dialect.tokens(connection, key, " FOR UPDATE"));
        require(
                tokens.equals(List.of(committed)),
                "the table has no transactions, and so no row locks: a key would have any number of holders. Use InnoDB");
    }

    private boolean requireOneRow(Connection connection, Schema.Kind kind, RowKey key) throws SQLException {
        require(
                !dialect.allowsSecondRow(connection, kind, key),
                "the table has no primary key on id alone, so a key could have two rows and two holders");
        return true;
    }

    /** A key that nobody else has can still seem busy, where a slow statement meets its time limit. */
    private static void requireLocked(boolean locked) throws SQLException {
        if (!locked) {
            throw new SQLException("its new row could not be locked", "40001");
        }
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new IllegalStateException(otherwise);
        }
    }
}
