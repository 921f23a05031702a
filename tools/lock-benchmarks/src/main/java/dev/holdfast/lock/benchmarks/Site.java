package dev.holdfast.lock.benchmarks;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.holdfast.lock.testkit.servers.MongoServer;
import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.RedisServer;
import dev.holdfast.lock.testkit.servers.SqlServer;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZKUtil;
import org.apache.zookeeper.ZooKeeper;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.springframework.jdbc.core.ConnectionCallback;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** A running server of the benchmark's own. */
interface Site extends AutoCloseable {
    static Site start(Store store) {
        return switch (store) {
            case REDIS -> new Redis(RedisServer.start(), List.of());
            case REDIS_REPLICA -> Redis.withReplica();
            case ZOOKEEPER -> Zoo.start(ZooKeeperServer::start);
            case ZOOKEEPER_ENSEMBLE -> Zoo.start(() -> ZooKeeperServer.ensemble(3));
            case POSTGRES -> Sql.postgres();
            case MARIADB -> new Sql(store, MySqlServer.mariaDb("--max-connections=1000"));
            case MONGODB -> new Mongo(MongoServer.replicaSet());
        };
    }

    int port();

    /** Returns the address of this server, or of a relay to it. */
    Address at(int port);

    String version();

    /** Returns the server's own count of the commands that it has run. */
    long commands();

    /** Returns the bytes that it has written to its write-ahead log, or 0 if they are not counted. */
    default long logBytes() {
        return 0;
    }

    /** Removes what the last run left. */
    void wipe() throws Exception;

    @Override
    void close();

    record Redis(RedisServer server, List<RedisServer> replicas) implements Site {
        static Redis withReplica() {
            RedisServer primary = RedisServer.start();
            RedisServer replica = RedisServer.start("replicaof 127.0.0.1 " + primary.port());
            Awaitility.await().until(() -> replica.info("master_link_status").equals("up"));
            return new Redis(primary, List.of(replica));
        }

        @Override
        public int port() {
            return server.port();
        }

        @Override
        public Address at(int port) {
            return new Address(Store.REDIS, "redis://127.0.0.1:" + port, "", "");
        }

        @Override
        public String version() {
            return server.info("redis_version");
        }

        @Override
        public long commands() {
            return Long.parseLong(server.info("total_commands_processed"));
        }

        @Override
        public void wipe() {
            server.call(RedisCommands::flushall);
        }

        @Override
        public void close() {
            replicas.forEach(RedisServer::close);
            server.close();
        }
    }

    record Zoo(ZooKeeperServer server) implements Site {
        static Zoo start(Supplier<ZooKeeperServer> servers) {
            // ZooKeeper's own defaults, where the test kit would sweep every second.
            System.setProperty("znode.container.checkIntervalMs", "60000");
            System.setProperty("znode.container.maxPerMinute", "10000");
            return new Zoo(servers.get());
        }

        @Override
        public int port() {
            return server.port();
        }

        @Override
        public Address at(int port) {
            return new Address(Store.ZOOKEEPER, "127.0.0.1:" + port, "", "");
        }

        @Override
        public String version() {
            return field("Zookeeper version: ").split("-", 2)[0];
        }

        @Override
        public long commands() {
            return Long.parseLong(field("Received: "));
        }

        @Override
        public void wipe() throws Exception {
            try (CuratorFramework curator = CuratorPeer.connect(at(port()))) {
                for (String path : List.of("/holdfast", CuratorPeer.BASE_PATH)) {
                    // A sweep or the end of an old session may delete a node first, which fails a batch.
                    while (curator.checkExists().forPath(path) != null) {
                        deleteTree(curator.getZookeeperClient().getZooKeeper(), path);
                    }
                }
            }
        }

        @Override
        public void close() {
            server.close();
        }

        private static void deleteTree(ZooKeeper session, String path) throws Exception {
            try {
                ZKUtil.deleteRecursive(session, path, 500);
            } catch (KeeperException.NoNodeException swept) {
                // The caller looks again.
            }
        }

        private String field(String label) {
            return server.ask(0, "srvr")
                    .lines()
                    .filter(line -> line.startsWith(label))
                    .findFirst()
                    .orElseThrow()
                    .substring(label.length());
        }
    }

    record Sql(Store store, SqlServer server) implements Site {
        static Sql postgres() {
            Sql site = new Sql(
                    Store.POSTGRES,
                    PostgresServer.start("shared_preload_libraries=pg_stat_statements", "max_connections=1000"));
            site.sql().execute("CREATE SCHEMA stats; CREATE EXTENSION pg_stat_statements SCHEMA stats");
            return site;
        }

        @Override
        public int port() {
            return server.port();
        }

        @Override
        public Address at(int port) {
            return new Address(store, server.url(port), server.user(), server.password());
        }

        @Override
        public String version() {
            ConnectionCallback<String> version = link -> link.getMetaData().getDatabaseProductVersion();
            return Objects.requireNonNull(sql().execute(version)).split("[ -]", 2)[0];
        }

        @Override
        public long commands() {
            String query = store == Store.POSTGRES
                    ? "SELECT coalesce(sum(calls), 0) FROM stats.pg_stat_statements"
                    : "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'QUESTIONS'";
            return Objects.requireNonNull(sql().queryForObject(query, Long.class));
        }

        @Override
        public long logBytes() {
            String query = store == Store.POSTGRES
                    ? "SELECT pg_current_wal_insert_lsn() - '0/0'"
                    : "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'INNODB_LSN_CURRENT'";
            return Objects.requireNonNull(sql().queryForObject(query, Long.class));
        }

        @Override
        public void wipe() {
            if (store == Store.POSTGRES) {
                sql().execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
            } else {
                JdbcTemplate sql = sql();
                sql.queryForList("SHOW TABLES", String.class).forEach(table -> sql.execute("DROP TABLE " + table));
            }
        }

        @Override
        public void close() {
            server.close();
        }

        private JdbcTemplate sql() {
            return new JdbcTemplate(new DriverManagerDataSource(server.url(), server.user(), server.password()));
        }
    }

    record Mongo(MongoServer server) implements Site {
        @Override
        public int port() {
            return server.port();
        }

        @Override
        public Address at(int port) {
            return new Address(Store.MONGODB, MongoServer.url(port), "", "");
        }

        @Override
        public String version() {
            return server.run(new Document("buildInfo", 1)).getString("version");
        }

        @Override
        public long commands() {
            return server.run(new Document("serverStatus", 1))
                    .getEmbedded(List.of("network", "numRequests"), Long.class);
        }

        @Override
        public long logBytes() {
            return server.run(new Document("serverStatus", 1))
                    .getEmbedded(List.of("wiredTiger", "log", "log bytes written"), Number.class)
                    .longValue();
        }

        @Override
        public void wipe() {
            try (MongoClient client = MongoClients.create(server.url())) {
                client.getDatabase("holdfast").drop();
            }
        }

        @Override
        public void close() {
            server.close();
        }
    }
}
