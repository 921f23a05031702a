package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.servers.MongoServer;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.RedisServer;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Each backend from the application's usual settings. A client made by hand shows where the locks went. */
class BackendsTest {
    private static PostgresServer postgres;

    @BeforeAll
    static void start() {
        postgres = PostgresServer.start();
    }

    @AfterAll
    static void stop() {
        postgres.close();
    }

    private static void assertExcludes(ApplicationContext context, LockBackend byHand) {
        try (DistributedLock other = DistributedLock.over(byHand)) {
            context.getBean(LockTemplate.class)
                    .run(
                            "k",
                            Contexts.LONG,
                            held -> assertThat(other.tryAcquire("k")).isEmpty());
            other.acquire("k", Contexts.LONG).close();
            assertThat(StoreHealth.of(context.getBean(DistributedLock.class)).status())
                    .isEqualTo("UP");
        }
    }

    private static String[] dataSource() {
        return new String[] {
            "holdfast.backend=jdbc",
            "spring.datasource.url=" + postgres.url(),
            "spring.datasource.username=" + postgres.user(),
            "spring.datasource.password=" + postgres.password()
        };
    }

    private static JdbcBackend.Builder sqlByHand() {
        return JdbcBackend.builder(postgres.url(), postgres.user(), postgres.password());
    }

    @Test
    void severalBackendsAndNoChoiceFailStartUpWithTheChoices() {
        Contexts.starter()
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContaining("Set holdfast.backend to one of [redis, zookeeper, jdbc, mongodb]"));
    }

    @Test
    void redisFollowsTheApplicationsSettingsWithOrWithoutItsConnectionFactory() {
        try (RedisServer redis = RedisServer.start()) {
            redis.call(commands -> commands.configSet("requirepass", "p@ss /+:%word"));
            LockBackend byHand = RedisBackend.builder(
                            "redis://:p%40ss%20%2F%2B%3A%25word@127.0.0.1:" + redis.port() + "/3")
                    .keyPrefix("locks:")
                    .build();
            String[] settings = {
                "holdfast.backend=redis",
                "holdfast.redis.key-prefix=locks:",
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + redis.port(),
                "spring.data.redis.database=3",
                "spring.data.redis.password=p@ss /+:%word"
            };
            try (var context =
                    Applications.withoutDatabase().properties(settings).run()) {
                assertExcludes(context, byHand);
            }
            Contexts.starter().withPropertyValues(settings).run(context -> assertExcludes(context, byHand));
            Contexts.starter()
                    .withPropertyValues(settings)
                    .withPropertyValues("spring.data.redis.cluster.nodes[0]=127.0.0.1:" + redis.port())
                    .run(context -> assertThat(context)
                            .getFailure()
                            .hasMessageContaining("Add spring-boot-starter-data-redis"));
        }
    }

    @Test
    void zooKeeperComesFromAConnectStringOrACuratorBean() {
        ApplicationContextRunner runner = Contexts.starter()
                .withPropertyValues("holdfast.backend=zookeeper", "holdfast.zookeeper.base-path=/locks");
        runner.run(
                context -> assertThat(context).getFailure().hasMessageContaining("holdfast.zookeeper.connect-string"));
        try (ZooKeeperServer zooKeeper = ZooKeeperServer.start()) {
            LockBackend byHand = ZooKeeperBackend.builder(zooKeeper.connectString())
                    .basePath("/locks")
                    .build();
            runner.withPropertyValues("holdfast.zookeeper.connect-string=" + zooKeeper.connectString())
                    .run(context -> assertExcludes(context, byHand));
            runner.withBean(CuratorFramework.class, () -> {
                        CuratorFramework client =
                                CuratorFrameworkFactory.newClient(zooKeeper.connectString(), new RetryOneTime(100));
                        client.start();
                        return client;
                    })
                    .run(context -> assertExcludes(context, byHand));
        }
    }

    @Test
    void mongoDbComesFromTheApplicationsClientAndDatabaseOrFromAUrl() {
        ApplicationContextRunner runner =
                Contexts.starter().withPropertyValues("holdfast.backend=MongoDB", "holdfast.mongodb.collection=locks");
        runner.run(context -> assertThat(context).getFailure().hasMessageContaining("holdfast.mongodb.url"));
        try (MongoServer mongo = MongoServer.start()) {
            String url = "mongodb://127.0.0.1:" + mongo.port() + "/shop";
            LockBackend byHand = MongoBackend.builder(url).collection("locks").build();
            runner.withPropertyValues("holdfast.mongodb.url=" + url).run(context -> assertExcludes(context, byHand));
            ApplicationContextRunner withClient =
                    runner.withBean(MongoClient.class, () -> MongoClients.create(mongo.url()));
            for (String database : List.of(
                    "spring.mongodb.uri=" + url + "?w=1",
                    "spring.data.mongodb.database=shop",
                    "holdfast.mongodb.database=shop")) {
                withClient.withPropertyValues(database).run(context -> assertExcludes(context, byHand));
            }
            withClient.run(
                    context -> assertThat(context).getFailure().hasMessageContaining("holdfast.mongodb.database"));
        }
    }

    @Test
    void sqlLockWorksWhileTheApplicationsPoolIsExhausted() throws SQLException {
        try (var context = Applications.of()
                        .properties(dataSource())
                        .properties("spring.datasource.hikari.maximum-pool-size=1")
                        .run();
                Connection only = context.getBean(DataSource.class).getConnection()) {
            assertExcludes(context, sqlByHand().build());
        }
    }

    @Test
    void sqlLockNeedsNoDataSourceBeanAndCanHoldForUpdate() {
        Contexts.starter()
                .withPropertyValues(dataSource())
                .withPropertyValues("holdfast.jdbc.for-update=true", "holdfast.jdbc.table=row_locks")
                .run(context -> assertExcludes(
                        context, sqlByHand().forUpdate().table("row_locks").build()));
    }

    @Test
    void sqlLockCanShareTheDataSourceAndStartsAfterSchemaScripts(@TempDir Path directory) throws IOException {
        Path script = Files.writeString(directory.resolve("schema.sql"), "create schema late;");
        try (var context = Applications.of(Eager.class)
                .properties(dataSource())
                .properties(
                        "holdfast.jdbc.share-data-source=true",
                        "holdfast.jdbc.table=late.locks",
                        "spring.sql.init.mode=always",
                        "spring.sql.init.schema-locations=" + script.toUri())
                .run()) {
            assertThat(context.getBean(LockBackend.class)).isInstanceOf(JdbcBackend.class);
            assertExcludes(context, sqlByHand().table("late.locks").build());
        }
    }

    /** Asks for the lock before any auto-configured bean is made. */
    record Eager(DistributedLock lock) {}
}
