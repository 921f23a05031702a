package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.Server;
import dev.holdfast.lock.testkit.servers.SqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import redis.clients.jedis.Jedis;

/** How to read a server's wall clock, so that a step counts only once the server tells the new time. */
@SuppressWarnings("AddressSelection") // the addresses are literal
enum Clock {
    REDIS {
        @Override
        long millis(Server server) {
            try (Jedis redis = new Jedis(LOOPBACK, server.port())) {
                List<String> time = redis.time();
                return Long.parseLong(time.get(0)) * 1_000 + Long.parseLong(time.get(1)) / 1_000;
            }
        }
    },
    SQL {
        @Override
        long millis(Server server) throws Exception {
            SqlServer sql = (SqlServer) server;
            String seconds = sql instanceof PostgresServer ? "extract(epoch FROM now())" : "unix_timestamp(now(3))";
            try (Connection connection = DriverManager.getConnection(sql.url(), sql.user(), sql.password());
                    Statement statement = connection.createStatement();
                    ResultSet row = statement.executeQuery("SELECT " + seconds)) {
                row.next();
                return Math.round(row.getDouble(1) * 1_000);
            }
        }
    },
    /** It is the leader that stamps a node. */
    ZOOKEEPER_LEADER {
        @Override
        long millis(Server server) throws Exception {
            try (ZooKeeper session = new ZooKeeper(LOOPBACK + ":" + server.port(), 10_000, event -> {})) {
                Stat stat = new Stat();
                session.create(
                        "/clock", new byte[0], ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.EPHEMERAL_SEQUENTIAL, stat);
                return stat.getCtime();
            }
        }
    };

    private static final String LOOPBACK = "127.0.0.1";

    abstract long millis(Server server) throws Exception;

    /** Sets the server's clock to the machine's plus {@code offset}, and returns once it tells that time. */
    void step(Server server, Duration offset) {
        server.setClock(offset);
        Waits.until("a server's clock to step to " + offset, () -> {
            long before = System.currentTimeMillis();
            long told = millis(server) - offset.toMillis();
            long after = System.currentTimeMillis();
            return after - before < 2_000 && before - 5 <= told && told <= after + 5;
        });
    }
}
