package dev.holdfast.lock.spring;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The SQL backend on a pool of the starter's. As a bean it is closed after the lock that depends on it, and also when the
 * context stops. The next {@link #open} then makes a new pool.
 *
 * <p>The address is settled at the first answer from the database, and stays for the life of the context. The monitor
 * guards the fields, and is never held while the database is asked.
 */
final class PooledBackend implements LockBackend, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PooledBackend.class);
    /** The SQL states for a login that is refused, and for a database, schema, table or permission that is missing. */
    private static final Pattern NOT_THERE = Pattern.compile("28|3D|3F|42");
    /** MySQL's and MariaDB's errors for a quota, which have the state of a missing permission, but pass. */
    private static final Set<Integer> OVER_QUOTA = Set.of(1203, 1226);

    private final LockSettings settings;
    private final int size;
    private JdbcAddresses addresses;
    private @Nullable Pool pool;

    private record Pool(HikariDataSource source, Threads threads) implements AutoCloseable {
        static Pool of(JdbcAddress address, int size) {
            Threads threads = new Threads("jdbc");
            return new Pool(address.newPool(size, threads), threads);
        }

        @Override
        public void close() {
            source.close();
            threads.close();
        }
    }

    PooledBackend(LockSettings settings, JdbcAddresses addresses, int size) {
        this.settings = settings;
        this.addresses = addresses;
        this.size = size;
    }

    @Override
    public LockStore open(StoreSettings store) {
        return JdbcSetup.configure(JdbcBackend.builder(pool(settle(store))), settings)
                .build()
                .open(store);
    }

    @Override
    public void close() {
        Pool last;
        synchronized (this) {
            last = pool;
            pool = null;
        }
        if (last != null) {
            last.close();
        }
    }

    private synchronized HikariDataSource pool(JdbcAddress address) {
        addresses = new JdbcAddresses(address, null);
        if (pool == null) {
            pool = Pool.of(address, size);
        }
        return pool.source();
    }

    /** Stays where instances of version 0.1 may be locking, since they would not exclude this one anywhere else. */
    private JdbcAddress settle(StoreSettings store) {
        JdbcAddresses open;
        synchronized (this) {
            open = addresses;
        }
        JdbcAddress earlier = open.earlier();
        if (earlier == null) {
            return open.meant();
        }
        String found = tableAt(earlier, store);
        if (found == null) { // which settles nothing unless the database lets the lock in at all
            visit(open.meant(), settings.values().jdbc().createTable(), store);
            return open.meant();
        }
        String meant = tableAt(open.meant(), store);
        boolean sameUrl = Objects.equals(
                earlier.place().getJdbcUrl(), open.meant().place().getJdbcUrl());
        if (sameUrl && found.equals(meant)) {
            return open.meant();
        }
        LOG.warn(
                "The locks stay in {} at spring.datasource.url, since that exists and running instances may use it. But the"
                        + " application's pool settings mean {}, where an instance whose DataSource bean is a bare Hikari"
                        + " pool would lock, without excluding this one. To stay, give every instance {}. To move, stop"
                        + " all instances, and then drop the first table or name the second there",
                found,
                (meant != null ? meant : "a table yet to be made" + describe(open.meant()))
                        + (sameUrl ? "" : " at the pool's own URL"),
                sameUrl ? "holdfast.jdbc.table with the schema in it" : "holdfast.jdbc.url, username and password");
        return earlier;
    }

    private static String describe(JdbcAddress address) {
        String schema = address.place().getSchema();
        String named = schema != null ? schema : address.place().getCatalog();
        return named == null ? " in the pool's default schema" : " in " + named;
    }

    /** Returns the lock's table at an address, or null if there is none for this login. It throws if that is unknown. */
    private @Nullable String tableAt(JdbcAddress address, StoreSettings store) {
        try {
            return visit(address, false, store);
        } catch (LockStoreException e) {
            boolean notThere = false;
            for (Throwable cause = e; cause != null; cause = cause.getCause()) {
                if (cause instanceof SQLException sql) {
                    if (OVER_QUOTA.contains(sql.getErrorCode())) {
                        throw e; // a pool's wrapper may have copied the state without the code
                    }
                    String state = String.valueOf(sql.getSQLState());
                    notThere |= NOT_THERE.matcher(state).lookingAt();
                }
            }
            if (notThere) {
                return null;
            }
            throw e;
        }
    }

    /** Runs the start check, and returns the table's full name. */
    private String visit(JdbcAddress address, boolean create, StoreSettings store) {
        try (Pool probe = Pool.of(address, 4)) {
            LockStore opened = JdbcSetup.configure(JdbcBackend.builder(probe.source()), settings)
                    .createTable(create)
                    .build()
                    .open(store);
            try {
                return opened.report().orElseThrow().place();
            } finally {
                opened.close();
            }
        }
    }
}
