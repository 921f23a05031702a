package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/**
 * Takes, renews and releases a row lock with the statements of real ones, on a key that nobody else has, and deletes its row.
 * It judges by behaviour, so it holds for a view, a proxy or a mode that nobody thought of, and needs no extra grant.
 * What shows that the table cannot exclude is an {@link IllegalStateException}.
 */
final class RowLocksTrial {
    private static final Duration LEASE = Duration.ofMinutes(1);
    private static final int ATTEMPTS = 10;

    private final Database database;
    private final Dialect dialect;
    private final String namespace;
    private final long millis;

    RowLocksTrial(Database database, String namespace, long millis) {
        this.database = database;
        this.dialect = database.dialect;
        this.namespace = namespace;
        this.millis = millis;
    }

    void run(Use use) throws SQLException {
        for (int attempt = 1; ; attempt++) {
            Journal.Key key = Journal.Key.of(namespace, "holdfast-trial-" + UUID.randomUUID());
            Dialect.Undo row = () -> database.call(millis, connection -> dialect.delete(connection, key));
            try (row) {
                if (use == Use.FOR_UPDATE) {
                    forUpdate(key);
                } else {
                    transaction(key);
                }
                return;
            } catch (SQLException e) {
                if (attempt == ATTEMPTS || !dialect.isCollision(e)) {
                    throw e;
                }
            }
        }
    }

    private void forUpdate(Journal.Key key) throws SQLException {
        long committed;
        try (ForUpdateSession session = new ForUpdateSession(database, LEASE, millis)) {
            committed = take(session, key, false);
            session.release(key, committed);
            session.insert(key);
        }
        database.call(millis, connection -> dialect.requireOneRow(connection, Schema.Kind.ROW_LOCK, key));
        try (ForUpdateSession session = new ForUpdateSession(database, LEASE, millis)) {
            take(session, key, true);
        }
        requireRolledBack(key, committed);
    }

    private long take(ForUpdateSession session, Journal.Key key, boolean wait) throws SQLException {
        long token = session.lock(key, wait);
        requireLocked(token != RowLocks.BUSY);
        require(
                session.stillHolds(key, token),
                "a transaction did not see its own write. Behind a read/write splitter, send all of the lock's SQL to the primary");
        return token;
    }

    private void transaction(Journal.Key key) throws SQLException {
        long committed;
        try (BorrowedConnection taken = database.pool.borrow(false, millis)) {
            try {
                requireLocked(dialect.rowLocks().lockOrInsert(taken.connection, key, 0));
                committed = dialect.rowLocks().nextToken(taken.connection, key);
                taken.connection.commit();
                dialect.rowLocks().lockOrInsert(taken.connection, key, millis);
                dialect.requireOneRow(taken.connection, Schema.Kind.ROW_LOCK, key);
                dialect.rowLocks().nextToken(taken.connection, key);
                taken.connection.rollback();
            } catch (Throwable e) {
                taken.discard();
                throw e;
            }
        }
        requireRolledBack(key, committed);
    }

    private void requireRolledBack(Journal.Key key, long committed) throws SQLException {
        List<Long> tokens =
                database.call(millis, connection -> dialect.rowLocks().tokens(connection, key, " FOR UPDATE"));
        require(
                tokens.equals(List.of(committed)),
                "the table has no transactions, and so no row locks: a key would have any number of holders. Use InnoDB");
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
