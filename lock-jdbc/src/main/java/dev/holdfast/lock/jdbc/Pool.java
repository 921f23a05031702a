package dev.holdfast.lock.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.spi.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The user's pool or the backend's own, and the connections that are out of it. Thread-safe. */
final class Pool {
    /** An application with another pool may have excluded HikariCP. */
    private static final boolean HAS_HIKARI = hasHikari();

    final Set<BorrowedConnection> borrowed = ConcurrentHashMap.newKeySet();

    private final DataSource source;
    private final boolean own;
    private final Passwords passwords;

    /** Opens a pool, which for a URL is a new one. */
    interface Opener {
        Pool open(Threads threads) throws SQLException;
    }

    /** Where connections come from. This step runs on the caller's thread, and does not block. */
    interface Source {
        Opener find() throws SQLException;
    }

    private Pool(DataSource source, boolean own) {
        this.source = source;
        this.own = own;
        HikariDataSource hikari = hikari();
        this.passwords = new Passwords(hikari == null ? "" : Objects.requireNonNullElse(hikari.getJdbcUrl(), ""));
    }

    static Source given(DataSource dataSource) {
        return () -> threads -> new Pool(dataSource, false);
    }

    static Source at(String url, UrlSource.Login login, int size) {
        return () -> {
            UrlSource connections = new UrlSource(url, login);
            return threads -> new Pool(connections.pool(size, threads), true);
        };
    }

    Connection connect() throws SQLException {
        try {
            return source.getConnection();
        } catch (SQLException | RuntimeException e) {
            throw passwords.hide(e instanceof SQLException sql ? sql : new SQLException(e.toString(), e));
        }
    }

    /** Borrows a connection that breaks if the database is silent for {@code millis}. A null leaves auto-commit as it is. */
    BorrowedConnection borrow(@Nullable Boolean autoCommit, long millis) throws SQLException {
        finishDiscarding();
        return new BorrowedConnection(this, autoCommit, millis);
    }

    /** Tries again where an error such as a full heap cut a discard short. */
    void finishDiscarding() {
        for (BorrowedConnection taken : borrowed) {
            if (taken.isCondemned()) {
                taken.discard();
            }
        }
    }

    /** Returns the most connections that it lends at once, as far as is known. */
    int size() {
        try {
            return HAS_HIKARI && source.isWrapperFor(HikariDataSource.class)
                    ? source.unwrap(HikariDataSource.class).getMaximumPoolSize()
                    : Integer.MAX_VALUE;
        } catch (SQLException | RuntimeException cannotSay) {
            return Integer.MAX_VALUE;
        }
    }

    /** H2 ignores an abort, and HikariCP does not know H2's codes for a broken connection. */
    void evict(Connection connection) {
        HikariDataSource hikari = hikari();
        if (hikari != null && !hikari.isClosed()) {
            hikari.evictConnection(connection);
        }
    }

    /** Replaces all connections, unless the application has a use for them too. */
    void reconnect() {
        HikariDataSource hikari = hikari();
        if (own && hikari != null) {
            hikari.getHikariPoolMXBean().softEvictConnections();
        }
    }

    /** Closes it, unless it is the user's. */
    void close() {
        HikariDataSource hikari = hikari();
        if (own && hikari != null) {
            hikari.close();
        }
    }

    private @Nullable HikariDataSource hikari() {
        return HAS_HIKARI && source instanceof HikariDataSource hikari ? hikari : null;
    }

    private static boolean hasHikari() {
        try {
            Class.forName("com.zaxxer.hikari.HikariDataSource", false, Pool.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }
}
