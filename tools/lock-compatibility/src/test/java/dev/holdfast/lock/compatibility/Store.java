package dev.holdfast.lock.compatibility;

import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.RedisServer;
import dev.holdfast.lock.testkit.servers.SqlServer;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Each backend on each kind of server. A server starts when a test first needs it, and serves all tests. */
enum Store {
    REDIS("redis"),
    ZOOKEEPER("zookeeper"),
    POSTGRES("sql"),
    MARIADB("sql"),
    POSTGRES_FOR_UPDATE("for-update"),
    MARIADB_FOR_UPDATE("for-update");

    private static final Map<Class<?>, AutoCloseable> SERVERS = new ConcurrentHashMap<>();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> SERVERS.values().forEach(Store::stop)));
    }

    final String kind;

    Store(String kind) {
        this.kind = kind;
    }

    static RedisServer redis() {
        return shared(RedisServer.class, RedisServer::start);
    }

    static ZooKeeperServer zooKeeper() {
        return shared(ZooKeeperServer.class, ZooKeeperServer::start);
    }

    boolean isForUpdate() {
        return kind.equals("for-update");
    }

    /** Returns the address, the user and the password. */
    List<String> login() {
        return switch (this) {
            case REDIS -> List.of(redis().uri(), "", "");
            case ZOOKEEPER -> List.of(zooKeeper().connectString(), "", "");
            case POSTGRES, POSTGRES_FOR_UPDATE -> login(shared(PostgresServer.class, PostgresServer::start));
            case MARIADB, MARIADB_FOR_UPDATE -> login(shared(MySqlServer.class, MySqlServer::mariaDb));
        };
    }

    Connection connect() throws SQLException {
        List<String> login = login();
        return DriverManager.getConnection(login.get(0), login.get(1), login.get(2));
    }

    private static List<String> login(SqlServer server) {
        return List.of(server.url(), server.user(), server.password());
    }

    private static <T extends AutoCloseable> T shared(Class<T> type, Supplier<T> start) {
        return type.cast(SERVERS.computeIfAbsent(type, it -> start.get()));
    }

    private static void stop(AutoCloseable server) {
        try {
            server.close();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
