package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The start check: it connects, finds the table, judges the server and has a lock tried, in a bounded time. */
final class StartCheck {
    private static final Duration SHORTEST = Duration.ofSeconds(10);

    private final Schema schema;
    private final Use use;
    private final String namespace;
    private final Duration lease;
    private final long millis;
    private final List<String> warnings = new ArrayList<>();
    private volatile @Nullable String oldDriver;
    private boolean onlyLooks;

    /** A database that has passed. */
    record Passed(Database database, StoreReport report) {}

    StartCheck(Schema schema, Use use, String namespace, Duration lease, Duration storeTimeout) {
        this.schema = schema;
        this.use = use;
        this.namespace = namespace;
        this.lease = lease;
        this.millis = Math.max(storeTimeout.toMillis(), SHORTEST.toMillis());
    }

    /** Has a missing table refused, not created. */
    StartCheck onlyLooking() {
        onlyLooks = true;
        return this;
    }

    Duration limit() {
        return Duration.ofMillis(millis);
    }

    /** Returns what {@code user} makes of the database. For the version column that includes the trial. */
    <T extends AutoCloseable> T run(Pool.Source source, Function<Passed, T> user) {
        try {
            Pool.Opener opener = source.find();
            Threads threads = new Threads("jdbc");
            return threads.open("the database or its pool", limit(), () -> check(opener.open(threads), threads, user));
        } catch (SQLException | LinkageError e) {
            throw unusable(e);
        } catch (ExecutionException e) {
            throw unusable(Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    private <T> T check(Pool pool, Threads threads, Function<Passed, T> user) throws SQLException {
        try {
            try (Connection any = pool.connect()) {
                Product.checkKnown(any.getMetaData()); // first, since another driver may lack network timeouts
                oldDriver = Product.oldDriver(any.getMetaData());
            }
            if (oldDriver != null) {
                warnings.add(oldDriver + ". Its trial lock passed, but outages were never tested with it: upgrade it");
            }
            Database database = new Database(pool, prepare(pool), threads);
            Dialect dialect = database.dialect;
            String survives = use == Use.VERSION_COLUMN ? dialect.survives() : "nothing that ends its connection";
            Duration inForce = use == Use.FOR_UPDATE ? dialect.rowLocks().idleLimit(lease) : lease;
            StoreReport report =
                    new StoreReport(dialect.product.toString(), "table " + schema, inForce, survives, warnings);
            try {
                if (use != Use.VERSION_COLUMN) {
                    new RowLocksTrial(database, namespace, millis).run(use);
                }
                return user.apply(new Passed(database, report));
            } catch (SQLException | IllegalStateException e) {
                throw explained(dialect, e);
            } catch (LockStoreException e) {
                Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
                throw explained(
                        dialect,
                        cause instanceof Journal.Contended && cause.getCause() != null ? cause.getCause() : cause);
            }
        } catch (Throwable e) {
            pool.close();
            throw e;
        }
    }

    private Dialect prepare(Pool pool) throws SQLException {
        try (BorrowedConnection first = pool.borrow(true, millis)) {
            try {
                Dialect dialect = schema.prepare(first.connection, Product.of(first.connection), onlyLooks, warnings);
                judge(dialect);
                dialect.warn(first.connection, use, warnings);
                return dialect;
            } catch (Throwable e) {
                first.discard(); // it may lead to an old primary, and the next attempt should not
                throw e;
            }
        }
    }

    /** Only FOR UPDATE needs all that the least version brought. For the others the trial decides. */
    private void judge(Dialect dialect) {
        Product product = dialect.product;
        String lookAlike = product.lookAlike();
        String cure = ". Use the version column, JdbcBackend.of(...)";
        if (use == Use.FOR_UPDATE && "TiDB".equalsIgnoreCase(lookAlike)) {
            throw new RefusedException("TiDB takes no lock for SKIP LOCKED, which FOR UPDATE rests on" + cure, null);
        } else if (use == Use.FOR_UPDATE && dialect.isTooOld()) {
            throw new RefusedException(dialect.needs() + " for SKIP LOCKED, which FOR UPDATE rests on" + cure, null);
        } else if (lookAlike != null) {
            warnings.add("The server is " + lookAlike + ", on which Holdfast has never been run. Exclusion rests on its"
                    + " locking rows as " + product.name() + " does: test that before you rely on it");
        } else if (dialect.isTooOld()) {
            warnings.add(dialect.needs() + ". Without SKIP LOCKED, a locked row can delay other keys and idle rows may"
                    + " not be swept: upgrade the server");
        }
    }

    private SQLException explained(Dialect dialect, Throwable failure) {
        String message = "a trial lock in table " + schema + " failed: " + failure.getMessage();
        if (failure instanceof SQLException sql && dialect.isPassing(sql)) {
            return new SQLException(message, failure);
        }
        throw new RefusedException(
                message + ". " + (dialect.isTooOld() ? dialect.needs() + ". " : "") + dialect.advice()
                        + schema.advice(dialect)
                        + ". A filter, such as Druid's wall, must let the lock's SQL through, or give the lock a pool of"
                        + " its own: JdbcBackend.of(url, user, password)",
                failure);
    }

    private RuntimeException unusable(Throwable failure) {
        if (failure instanceof UnsupportedOperationException unsupported) {
            return unsupported;
        }
        boolean plain = failure instanceof SQLException || failure instanceof RefusedException;
        String message = "The database cannot be used" + (oldDriver == null ? "" : " (" + oldDriver + ")") + ": "
                + (plain ? failure.getMessage() : failure.toString());
        boolean refused = false;
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            refused |= cause instanceof LinkageError
                    || cause instanceof SQLFeatureNotSupportedException
                    || (cause instanceof SQLException sql && Dialect.isRefusal(sql));
        }
        return new LockStoreException(
                "",
                message,
                refused && !(failure instanceof RefusedException) ? new RefusedException(message, failure) : failure);
    }
}
