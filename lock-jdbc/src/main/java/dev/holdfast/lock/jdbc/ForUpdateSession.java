package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Journal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A borrowed connection on which a row is locked by an open transaction, which the database ends if it is idle for the
 * lease. One thread at a time uses it, but any may call {@link #cancel}.
 */
final class ForUpdateSession implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcBackend.class);

    /** The longest that one statement waits for a row. */
    static final long WAIT_MILLIS = 1_000;

    private static final int MAX_ATTEMPTS = 10;

    private final Database database;
    private final Dialect dialect;
    private final RowLocks locks;
    private final Duration lease;
    private final long patienceMillis;
    private final BorrowedConnection borrowed;
    private final Connection connection;
    private final Dialect.Undo settings;
    /** Is held during a cancellation, so that one cannot hit the connection's next borrower. */
    private final ReentrantLock cancelling = new ReentrantLock();

    private volatile @Nullable Statement waiting;
    private boolean inTransaction;
    private boolean closed;

    ForUpdateSession(Database database, Duration lease, long patienceMillis) throws SQLException {
        this.database = database;
        this.dialect = database.dialect;
        this.locks = dialect.rowLocks();
        this.lease = lease;
        this.patienceMillis = patienceMillis;
        this.borrowed = database.pool.borrow(
                locks.ignoresAutoCommit() ? null : false, WAIT_MILLIS + locks.overrunMillis() + patienceMillis);
        this.connection = borrowed.connection;
        try {
            this.settings = locks.prepareSession(connection, lease);
            this.inTransaction = locks.preparingBegins();
        } catch (Throwable e) {
            borrowed.discard();
            throw e;
        }
    }

    /**
     * Locks a key's row, which it first makes if need be, and returns its new token. Returns {@link RowLocks#BUSY} if
     * another transaction has it, or other nodes of a cluster keep being first.
     */
    long lock(Journal.Key key, boolean wait) throws SQLException {
        for (int inserts = 0, collisions = 0; inserts < MAX_ATTEMPTS; ) {
            try {
                List<Long> token = take(key, wait);
                if (!token.isEmpty()) {
                    return token.get(0);
                }
                insert(key);
                inserts++;
            } catch (SQLException e) {
                boolean busy = dialect.isLockTimeout(e) || (wait && dialect.isCancelled(e));
                if (!busy && !dialect.isCollision(e)) {
                    throw e;
                }
                rollback();
                if (busy || ++collisions == MAX_ATTEMPTS) {
                    locks.pauseAfterLockTimeout();
                    return RowLocks.BUSY;
                }
            }
        }
        throw new SQLException("the key's row cannot be found after it was inserted");
    }

    /** The row is committed before it is locked, since waiters for a row that is rolled back can deadlock. */
    void insert(Journal.Key key) throws SQLException {
        begin();
        locks.insertRow(connection, key);
        commit();
    }

    private List<Long> take(Journal.Key key, boolean wait) throws SQLException {
        boolean begun = inTransaction;
        inTransaction = true;
        try {
            return locks.take(connection, key, wait, lease, begun, statement -> waiting = statement);
        } finally {
            waiting = null;
        }
    }

    /** Tries to end a wait in {@link #lock}. It misses one that has not reached the database yet. */
    void cancel() {
        cancelling.lock();
        try {
            Statement statement = waiting;
            if (statement != null) {
                statement.cancel();
            }
        } catch (SQLException | RuntimeException e) {
            LOG.debug("A wait could not be cancelled, and ends by itself", e);
        } finally {
            cancelling.unlock();
        }
    }

    /**
     * From its grant on, the connection must outlast any outage that the hold does. And its pool must know of the
     * transaction: one that takes the connection back would otherwise lend it out open, and the next user's writes be lost.
     */
    void hold() throws SQLException {
        borrowed.stopAutoCommit();
        BorrowedConnection.breakAfter(connection, Math.max(patienceMillis, lease.toMillis()));
    }

    /** Restarts the idle timer. It reads the uncommitted token, so a driver that silently reconnected is found out. */
    boolean stillHolds(Journal.Key key, long token) throws SQLException {
        // A splitter that has not seen the transaction begin still sends a locking read to the primary.
        return locks.tokens(connection, key, locks.ignoresAutoCommit() ? " FOR UPDATE" : "")
                .contains(token);
    }

    void deleteUnlocked(List<String> ids, long cutoff) throws SQLException {
        begin();
        List<String> locked = Sql.query(
                connection,
                "SELECT id FROM " + dialect.table + " WHERE " + dialect.idle(ids, cutoff) + " FOR UPDATE SKIP LOCKED",
                row -> row.getString(1),
                ids.toArray());
        // One by one, since for a list the database may scan a small table and wait for the rows that are held.
        try (PreparedStatement delete = connection.prepareStatement("DELETE FROM " + dialect.table + " WHERE id = ?")) {
            for (String id : locked) {
                delete.setString(1, id);
                delete.addBatch();
            }
            delete.executeBatch();
        }
        commit();
    }

    private void begin() throws SQLException {
        if (!inTransaction) {
            inTransaction = true;
            locks.begin(connection, lease);
        }
    }

    void release(Journal.Key key, long token) throws SQLException {
        locks.release(connection, key, token);
        inTransaction = false;
    }

    private void commit() throws SQLException {
        locks.commit(connection);
        inTransaction = false;
    }

    private void rollback() throws SQLException {
        locks.rollback(connection);
        inTransaction = false;
    }

    /** Breaks the connection if a failure has left it unfit. */
    void failed(Throwable failure) {
        database.failed(borrowed, failure);
    }

    /** Frees the row if it is still locked, and gives the connection back. */
    @Override
    public void close() {
        if (closed) {
            database.pool.finishDiscarding();
            return;
        }
        cancelling.lock();
        try {
            closed = true;
            if (!borrowed.isCondemned()) {
                if (inTransaction) {
                    rollback();
                }
                settings.close();
            }
            borrowed.close();
        } catch (Throwable e) {
            borrowed.discard();
        } finally {
            cancelling.unlock();
        }
    }
}
