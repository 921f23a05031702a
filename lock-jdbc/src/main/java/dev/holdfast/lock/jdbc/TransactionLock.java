package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.StoreReport;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A lock that is part of your own transaction: it is held until that commits or rolls back, so it cannot end before your
 * writes do. It excludes the {@linkplain JdbcBackend#forUpdate(javax.sql.DataSource) FOR UPDATE backend}'s holders of
 * the same table, namespace and key. It is thread-safe; keep one for each service.
 *
 * <pre>{@code
 * TransactionLock lock = TransactionLock.over(JdbcBackend.forUpdate(dataSource));
 *
 * connection.setAutoCommit(false);
 * lock.acquire(connection, "account:42", Duration.ofSeconds(3));
 * debit(connection, 42, amount);
 * connection.commit();
 * }</pre>
 *
 * <p>It has no lease, so a frozen holder keeps the key until the database ends its session. Take it before the
 * transaction's first read: under REPEATABLE READ, an earlier snapshot hides what the last holder wrote. On PostgreSQL
 * above READ COMMITTED, a transaction that had to wait fails with a serialization error, and must be run again.
 */
public final class TransactionLock implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(TransactionLock.class);
    private static final Duration STORE_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration LONGEST_WAIT = Duration.ofDays(24);
    private static final int MAX_NAMESPACE_BYTES = 256;

    private final Database database;
    private final Schema schema;
    private final String namespace;
    private final AtomicBoolean warned = new AtomicBoolean();

    private TransactionLock(StartCheck.Passed passed, Schema schema, String namespace) {
        this.database = passed.database();
        this.schema = schema;
        this.namespace = namespace;
        StoreReport report = passed.report();
        LOG.info(
                "Transaction lock on {}, {}, namespace {}",
                report.server(),
                report.place(),
                Arguments.quote(namespace));
        report.warnings().forEach(warning -> LOG.warn("{}", warning));
    }

    /** Is {@link #over(JdbcBackend, String)} with no namespace. */
    public static TransactionLock over(JdbcBackend backend) {
        return over(backend, "");
    }

    /**
     * Checks or creates the backend's table, and sweeps its idle rows until it is closed.
     *
     * @param backend a {@code FOR UPDATE} backend on the database that your transactions use
     * @param namespace as given to {@link DistributedLock.Builder#namespace}, or empty for none
     * @throws LockStoreException if the database cannot be used
     */
    public static TransactionLock over(JdbcBackend backend, String namespace) {
        if (!Arguments.present("backend", backend).isForUpdate()) {
            throw new IllegalArgumentException("backend is the version column, but must be JdbcBackend.forUpdate(...)");
        }
        if (!UTF_8.newEncoder().canEncode(Arguments.present("namespace", namespace))
                || namespace.getBytes(UTF_8).length > MAX_NAMESPACE_BYTES) {
            throw new IllegalArgumentException("namespace is " + Arguments.quote(namespace)
                    + ", but must be well-formed and have at most " + MAX_NAMESPACE_BYTES + " UTF-8 bytes");
        }
        return backend.start(
                new StartCheck(backend.schema, Use.TRANSACTION, namespace, Duration.ZERO, STORE_TIMEOUT),
                passed -> new TransactionLock(passed, backend.schema, namespace));
    }

    /**
     * Takes a key until the connection's transaction ends. The same transaction may take it again, and gets a new token.
     * The wait runs on the calling thread, and an interrupt does not end it.
     *
     * @param timeout how long to wait, or zero for one attempt. MySQL rounds it up to whole seconds, one at least
     * @return the fencing token
     * @throws IllegalArgumentException if the connection is in auto-commit
     * @throws LockTimeoutException if the key stayed busy. The transaction is still usable
     * @throws LockStoreException if the database failed, or found a deadlock or a stale snapshot. Roll back
     */
    public long acquire(Connection connection, String key, Duration timeout) {
        return tryAcquire(connection, key, timeout)
                .orElseThrow(() -> new LockTimeoutException(
                        key,
                        Arguments.quote(key) + " not acquired in " + timeout.toMillis() + " ms on "
                                + database.dialect.name() + ": another transaction holds it"));
    }

    /** Is {@link #acquire}, but is empty where that would time out. */
    public OptionalLong tryAcquire(Connection connection, String key, Duration timeout) {
        Journal.Key row =
                Journal.Key.of(namespace, LockRequest.exclusive(key).keys().get(0));
        if (Arguments.present("timeout", timeout).isNegative()) {
            throw new IllegalArgumentException("timeout is " + timeout + ", but must be at least 0");
        }
        if (database.isClosed()) {
            throw new IllegalStateException(Arguments.quote(key) + " not acquired: the lock is closed");
        }
        long millis = Collections.min(List.of(timeout, LONGEST_WAIT)).toMillis();
        try {
            CallersTransaction.require(connection, "a transaction lock");
            int found = connection.getNetworkTimeout();
            BorrowedConnection.breakAfter(
                    connection, millis + database.dialect.rowLocks().overrunMillis() + STORE_TIMEOUT.toMillis());
            Dialect.Undo networkTimeout = () -> BorrowedConnection.breakAfter(connection, found);
            try (networkTimeout) {
                return lock(connection, row, System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis));
            }
        } catch (SQLException e) {
            throw new LockStoreException(
                    key, Arguments.quote(key) + " not acquired on " + database.dialect.name() + ": " + e, e);
        }
    }

    /**
     * A connection in another schema may find a table of its own there, which other clients lock. So the key is taken in
     * that one too, and there alone if the backend's table is out of the connection's reach.
     */
    private OptionalLong lock(Connection connection, Journal.Key row, long deadline) throws SQLException {
        Product product = database.dialect.product;
        String own = schema.resolved() == null
                ? null
                : schema.in(null, connection, product).schemaOf(connection);
        if (own == null || own.equals(schema.resolved())) {
            return lock(database.dialect, connection, row, deadline);
        }
        OptionalLong first;
        try {
            first = lock(schema.in(own, connection, product), connection, row, deadline);
        } catch (SQLException e) {
            if (!Dialect.isRefusal(e)) {
                throw e;
            }
            return lock(database.dialect, connection, row, deadline);
        }
        if (!warned.getAndSet(true)) {
            LOG.warn(
                    "A transaction's connection finds table {}.{}, but the backend uses {}, so keys are taken in both."
                            + " To use one, name its schema in table(...) on every instance",
                    own,
                    schema.name,
                    schema);
        }
        try {
            OptionalLong second = first.isEmpty() ? first : lock(database.dialect, connection, row, deadline);
            return second.isEmpty() ? second : OptionalLong.of(Math.max(first.getAsLong(), second.getAsLong()));
        } catch (SQLException e) {
            if (!Dialect.isRefusal(e)) {
                throw e;
            }
            return first;
        }
    }

    /** A driver's query timeout can end a wait early. */
    private static OptionalLong lock(Dialect dialect, Connection connection, Journal.Key row, long deadline)
            throws SQLException {
        do {
            if (dialect.rowLocks()
                    .lockOrInsert(connection, row, Math.max(0, (deadline - System.nanoTime() + 999_999) / 1_000_000))) {
                return OptionalLong.of(dialect.rowLocks().nextToken(connection, row));
            }
        } while (System.nanoTime() - deadline < 0);
        return OptionalLong.empty();
    }

    /** Stops sweeping, and closes the backend's own pool if it has one. Transactions keep the keys that they hold. */
    @Override
    public void close() {
        database.close();
    }
}
