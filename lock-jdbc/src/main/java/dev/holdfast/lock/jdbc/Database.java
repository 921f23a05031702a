package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * One client's pool, dialect and threads.
 *
 * <p>All JDBC calls run on {@link #threads}, so that no pool or driver can hold a caller. Closing first lets them
 * finish, then breaks the connections that are still borrowed and interrupts whoever waits for one.
 */
final class Database implements AutoCloseable {
    private static final long MILLIS_TO_FINISH = 250;

    final Pool pool;
    final Dialect dialect;
    final Threads threads;

    private final CountDownLatch closing = new CountDownLatch(1);

    /** Statements on one connection. */
    @FunctionalInterface
    interface Work<T> {
        T on(Connection connection) throws SQLException;
    }

    Database(Pool pool, Dialect dialect, Threads threads) {
        this.pool = pool;
        this.dialect = dialect;
        this.threads = threads;
    }

    /** Does some work in auto-commit. */
    <T> T call(long millis, Work<T> work) throws SQLException {
        try (BorrowedConnection taken = pool.borrow(true, millis)) {
            try {
                return work.on(taken.connection);
            } catch (Throwable e) {
                failed(taken, e);
                throw e;
            }
        }
    }

    /** Discards a connection that is broken, leads to a server that cannot write, or may be half-way through a reply. */
    void failed(BorrowedConnection taken, Throwable failure) {
        if (!(failure instanceof SQLException sql) || failure instanceof SQLNonTransientConnectionException) {
            taken.discard();
        } else if (dialect.isReadOnly(sql)) {
            taken.discard();
            pool.reconnect();
        }
    }

    /** Waits for {@code millis}, and returns false as soon as this is closed. */
    boolean staysOpenFor(long millis) {
        try {
            return !closing.await(millis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            return !isClosed();
        }
    }

    boolean isClosed() {
        return closing.getCount() == 0;
    }

    @Override
    public void close() {
        disconnect();
        threads.close();
    }

    /** Closes all but the threads. */
    void disconnect() {
        closing.countDown();
        boolean interrupted = Thread.interrupted();
        try {
            for (int waited = 0; waited < MILLIS_TO_FINISH && !pool.borrowed.isEmpty(); waited += 2) {
                Thread.sleep(2);
            }
        } catch (InterruptedException e) {
            interrupted = true;
        }
        if (dialect.survivesInterrupts()) {
            threads.interrupt();
        }
        // On threads of their own, since some drivers talk to the server to break a connection.
        pool.borrowed.forEach(
                taken -> threads.factory("close").newThread(taken::discard).start());
        threads.factory("close").newThread(pool::close).start();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
