package dev.holdfast.lock.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.contract.Wiring;
import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.PgBouncer;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.SqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** The servers that the tests share. Each starts at its first use, and stops with the JVM. */
@SuppressWarnings("ImmutableEnumChecker") // each starts its server at first use
enum TestDatabase {
    POSTGRES,
    PGBOUNCER,
    MARIADB,
    MYSQL,
    H2;

    static final String USER = "holdfast";
    static final String PASSWORD = "test-secret";
    /** It is made before any test, since H2 deadlocks when a schema and a table are created at the same time. */
    static final String OTHER_SCHEMA = "tenant";

    /** What a pool's connections are like when they are borrowed. */
    enum Defaults {
        USUAL,
        /** Auto-commit is off, and transactions are SERIALIZABLE. */
        AWKWARD
    }

    private SqlServer server;
    private int port;

    synchronized int port() {
        if (port == 0) {
            port = this == H2 ? startH2() : startServer();
            try (Connection connection = DriverManager.getConnection(url(port), USER, PASSWORD)) {
                Sql.run(connection, "CREATE SCHEMA IF NOT EXISTS " + OTHER_SCHEMA);
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
        return port;
    }

    /** Starts a server that the caller may kill, and must close. */
    SqlServer startAnother() {
        return switch (this) {
            case POSTGRES -> PostgresServer.start();
            case PGBOUNCER -> PgBouncer.start((PostgresServer) POSTGRES.server());
            case MARIADB -> MySqlServer.mariaDb();
            case MYSQL -> MySqlServer.mySql();
            case H2 -> throw new UnsupportedOperationException("H2 runs in this JVM");
        };
    }

    private synchronized SqlServer server() {
        port();
        return server;
    }

    private int startServer() {
        server = startAnother();
        Runtime.getRuntime().addShutdownHook(new Thread(server::close));
        return server.port();
    }

    private int startH2() {
        try {
            System.setProperty("h2.bindAddress", "127.0.0.1");
            DriverManager.getConnection("jdbc:h2:mem:holdfast;DB_CLOSE_DELAY=-1", USER, PASSWORD)
                    .close();
            return org.h2.tools.Server.createTcpServer("-tcpPort", "0", "-tcpDaemon")
                    .start()
                    .getPort();
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    String url() {
        return url(port());
    }

    String url(int port) {
        return switch (this) {
            case POSTGRES -> "jdbc:postgresql://127.0.0.1:" + port + "/postgres";
            case PGBOUNCER -> POSTGRES.url(port) + "?prepareThreshold=0";
            case MARIADB -> "jdbc:mariadb://127.0.0.1:" + port + "/holdfast";
            case MYSQL -> "jdbc:mysql://127.0.0.1:" + port + "/holdfast?sslMode=DISABLED&allowPublicKeyRetrieval=true";
            case H2 -> "jdbc:h2:tcp://127.0.0.1:" + port + "/mem:holdfast;NETWORK_TIMEOUT=5000";
        };
    }

    static HikariDataSource pool(String url, int size, Defaults defaults) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(url);
        pool.setUsername(USER);
        pool.setPassword(PASSWORD);
        pool.setMaximumPoolSize(size);
        pool.setMinimumIdle(1);
        pool.setValidationTimeout(1_000);
        if (defaults == Defaults.AWKWARD) {
            pool.setAutoCommit(false);
            pool.setTransactionIsolation("TRANSACTION_SERIALIZABLE");
        }
        return pool;
    }

    /** Returns a backend for the contract suite, on a pool of its own if the defaults are the usual ones. */
    LockBackend connect(Wiring wiring, boolean forUpdate, Defaults defaults) {
        String url = url(wiring.route(Integer.parseInt(wiring.address())));
        JdbcBackend.Builder builder = defaults == Defaults.USUAL
                ? JdbcBackend.builder(url, USER, PASSWORD)
                : JdbcBackend.builder(wiring.closeLater(pool(url, 32, defaults)));
        return (forUpdate ? builder.forUpdate() : builder).build();
    }
}
