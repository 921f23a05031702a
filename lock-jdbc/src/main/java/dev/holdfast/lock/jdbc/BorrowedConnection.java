package dev.holdfast.lock.jdbc;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A connection from the pool, which goes back as it was found, or else broken so that nobody uses it again.
 *
 * <p>Any thread may discard it. One at a time ends it, and until that has worked it stays on the pool's list.
 */
final class BorrowedConnection implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(JdbcBackend.class);

    final Connection connection;

    private final Pool pool;
    private final AtomicBoolean ending = new AtomicBoolean();
    private final boolean foundAutoCommit;
    private final int foundTimeout;
    private volatile boolean autoCommit;
    private volatile boolean condemned;

    BorrowedConnection(Pool pool, @Nullable Boolean wantedAutoCommit, long millis) throws SQLException {
        this.pool = pool;
        this.connection = pool.connect();
        try {
            pool.borrowed.add(this);
            foundTimeout = connection.getNetworkTimeout();
            breakAfter(connection, millis);
            foundAutoCommit = connection.getAutoCommit();
            autoCommit = wantedAutoCommit == null ? foundAutoCommit : wantedAutoCommit;
            if (foundAutoCommit != autoCommit) {
                connection.setAutoCommit(autoCommit);
            }
        } catch (Throwable e) {
            discard();
            throw e;
        }
    }

    /** Sets how long the database may be silent before the connection breaks. */
    static void breakAfter(Connection connection, long millis) throws SQLException {
        connection.setNetworkTimeout(Runnable::run, (int) Math.min(millis, Integer.MAX_VALUE));
    }

    /** Turns auto-commit off until it is given back. */
    void stopAutoCommit() throws SQLException {
        if (autoCommit) {
            autoCommit = false;
            connection.setAutoCommit(false);
        }
    }

    /** Gives it back. It must have no open transaction. */
    @Override
    public void close() {
        try {
            if (!condemned) {
                if (foundAutoCommit != autoCommit) {
                    connection.setAutoCommit(foundAutoCommit);
                }
                breakAfter(connection, foundTimeout);
            }
        } catch (Throwable e) {
            condemned = true;
        }
        end();
    }

    /** Breaks it, which ends its transaction and its session's settings. */
    void discard() {
        condemned = true;
        end();
    }

    boolean isCondemned() {
        return condemned;
    }

    private void end() {
        if (!ending.compareAndSet(false, true)) {
            return;
        }
        try {
            if (condemned) {
                abort();
            }
            connection.close();
        } catch (SQLException | RuntimeException e) {
            LOG.debug("A connection could not be closed", e);
        } catch (Error e) {
            condemned = true;
            ending.set(false);
            throw e;
        }
        pool.borrowed.remove(this);
    }

    private void abort() {
        try {
            connection.abort(Runnable::run);
            pool.evict(connection);
            // One of these fails, which tells any other pool not to lend it again. MariaDB's driver allows the first.
            connection.createStatement().close();
            connection.getWarnings();
        } catch (SQLException | RuntimeException e) {
            LOG.debug("A connection was discarded", e);
        }
    }
}
