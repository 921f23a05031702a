package dev.holdfast.lock.examples.flashsale;

import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.servers.MongoServer;
import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.RedisServer;
import dev.holdfast.lock.testkit.servers.SqlServer;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import java.util.Locale;

/** Where the sale keeps its lock. */
enum Store {
    ZOOKEEPER,
    REDIS,
    POSTGRES,
    MARIADB,
    MONGODB;

    /** A server, and how to stop it. */
    record Running(String url, Runnable stop) {}

    static Store named(String name) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "zookeeper" -> ZOOKEEPER;
            case "redis" -> REDIS;
            case "postgres", "postgresql" -> POSTGRES;
            case "mariadb" -> MARIADB;
            case "mongodb" -> MONGODB;
            default ->
                throw new IllegalArgumentException(
                        "the store must be zookeeper, redis, postgres, mariadb or mongodb, and an address goes after --url");
        };
    }

    LockBackend backend(String url) {
        return switch (this) {
            case ZOOKEEPER -> ZooKeeperBackend.of(url);
            case REDIS -> RedisBackend.of(url);
            case POSTGRES, MARIADB -> JdbcBackend.of(url, null, null);
            case MONGODB -> MongoBackend.of(url);
        };
    }

    Running start() {
        return switch (this) {
            case ZOOKEEPER -> {
                ZooKeeperServer server = ZooKeeperServer.start();
                yield new Running(server.connectString(), server::close);
            }
            case REDIS -> {
                RedisServer server = RedisServer.start();
                yield new Running(server.uri(), server::close);
            }
            case POSTGRES -> running(PostgresServer.start());
            case MARIADB -> running(MySqlServer.mariaDb());
            case MONGODB -> {
                MongoServer server = MongoServer.replicaSet();
                yield new Running(server.url(), server::close);
            }
        };
    }

    private static Running running(SqlServer server) {
        return new Running(server.url() + "?user=" + server.user() + "&password=" + server.password(), server::close);
    }
}
