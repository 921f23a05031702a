package dev.holdfast.lock.redis;

import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.testkit.Child;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.Programs;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import io.lettuce.core.protocol.ProtocolVersion;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** What the check at start proves, refuses and reports. */
@Execution(ExecutionMode.CONCURRENT)
class StartCheckTest {
    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer redis = bench.own(Bench.localServer());

    private RedisBackend.Builder backend() {
        return RedisBackend.builder(bench.client(redis.uri()));
    }

    private static boolean isRefusal(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
                .anyMatch(RefusedException.class::isInstance);
    }

    private Throwable failureOf(LockBackend backend) {
        Throwable failure = catchThrowable(() -> bench.store(backend));
        assertThat(failure).isInstanceOf(LockStoreException.class);
        return failure;
    }

    @Test
    void reportNamesTheServerThePrefixAndWhatAGrantSurvives() {
        StoreReport alone = bench.report(backend().keyPrefix("locks/").build());
        assertThat(alone.server()).matches("(Redis|Valkey) \\d+\\.\\d+\\.\\d+");
        assertThat(alone.place()).isEqualTo("keys locks/*");
        assertThat(alone.survives()).startsWith("no failover");
        assertThat(alone.warnings()).isEmpty();
        List<String> left = redis.call(commands -> commands.keys("*"));
        assertThat(left).isNotEmpty().allMatch(key -> key.endsWith(":token"));

        Bench.replicate(redis, bench.own(Bench.localServer()));
        StoreReport replicated = bench.report(backend().sharedWithRedisson().build());
        assertThat(replicated.place()).endsWith("shared with Redisson");
        assertThat(replicated.survives()).startsWith("a failover");
        assertThat(redis.<String>call(commands -> commands.info("commandstats")))
                .contains("cmdstat_hkeys");
    }

    @Test
    void checkTakesFewRoundTrips() {
        FaultRelay relay = bench.own(new FaultRelay());
        LockBackend backend = RedisBackend.of(bench.client("redis://127.0.0.1:" + relay.route(redis.port())));
        bench.store(backend);
        assertThat(relay.roundTrips()).isBetween(4L, 30L);
    }

    @Test
    void commandThatOnlyASharedModeNeedsIsTried() {
        Bench.acl(redis, "default", "-hkeys");
        bench.store(backend().build());
        assertThat(failureOf(backend().sharedWithRedisson().build())).matches(StartCheckTest::isRefusal);
    }

    @Test
    void evalshaIsTriedBesideEval() {
        Bench.acl(redis, "default", "-evalsha");
        assertThat(failureOf(backend().build())).hasMessageContaining("evalsha").matches(StartCheckTest::isRefusal);
    }

    @Test
    void whatPassesByItselfIsWarnedOf() {
        assertThat(bench.report(backend().replicaAcks(1).build()).warnings())
                .singleElement()
                .asString()
                .contains("0 of 1 replicas");
        redis.call(commands -> commands.configSet("maxmemory", "1"));
        assertThat(bench.report(backend().build()).warnings())
                .singleElement()
                .asString()
                .contains("maxmemory");
    }

    @Test
    void writableReplicaWorksWithAWarning() {
        RedisServer replica = bench.own(RedisServer.start("replica-read-only no"));
        Bench.replicate(redis, replica);
        assertThat(bench.report(RedisBackend.of(bench.client(replica.uri()))).warnings())
                .anyMatch(warning -> warning.contains("is a replica"));
        assertThat(bench.lock(replica).acquire("k", ZERO).release()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"crdt_replid:1", "role:active-replica"})
    void serverThatSaysItIsActiveActiveWorksWithAWarning(String line) {
        Endpoint member = bench.own(new Endpoint(redis));
        member.showInInfo(line);
        assertThat(bench.report(RedisBackend.of(bench.client(member.uri()))).warnings())
                .singleElement()
                .asString()
                .contains("active-active");
    }

    @Test
    void refusalIsToldFromAServerThatIsAway() {
        Bench.acl(redis, "locks", "on", ">s3cret", "~other:*", "+@all");
        for (String password : List.of("wrong", "s3cret")) {
            var server = new RedisStandaloneConfiguration("127.0.0.1", redis.port());
            server.setUsername("locks");
            server.setPassword(password);
            assertThat(failureOf(SpringDataRedisBackend.of(bench.started(new JedisConnectionFactory(server)))))
                    .matches(StartCheckTest::isRefusal);
            assertThat(failureOf(SpringDataRedisBackend.of(bench.started(new LettuceConnectionFactory(server)))))
                    .matches(StartCheckTest::isRefusal);
        }
        assertThat(failureOf(RedisBackend.of(bench.client(redis.uri() + "/99"))))
                .matches(StartCheckTest::isRefusal);

        redis.call(commands -> commands.replicaof("127.0.0.1", Ports.free()));
        assertThat(isRefusal(failureOf(backend().build()))).as("demoted").isFalse();
        redis.kill();
        assertThat(isRefusal(failureOf(backend().build()))).as("down").isFalse();
    }

    @Test
    void factoryWhoseConnectionsCanOnlyBeBorrowedWorksWithAWarning() {
        RedisBackend backend = SpringDataRedisBackend.of(bench.started(
                new JedisConnectionFactory(new RedisStandaloneConfiguration("127.0.0.1", redis.port())) {}));
        try (DistributedLock lock = bench.lock(backend)) {
            assertThat(lock.acquire("k", ZERO).release()).isTrue();
        }
        until(() -> redis.info("pubsub_channels").equals("0"));
        assertThat(bench.report(backend).warnings()).singleElement().asString().contains("deposed primary");
    }

    @Test
    @SuppressWarnings("deprecation") // the one way that every supported Lettuce has
    void rotatedPasswordIsAskedForAtTheNextConnection() {
        AtomicReference<String> password = new AtomicReference<>("first");
        Bench.acl(redis, "locks", "on", ">first", "~*", "&*", "+@all");
        RedisURI uri = RedisURI.create(redis.uri());
        uri.setCredentialsProvider(RedisCredentialsProvider.from(() -> RedisCredentials.just("locks", password.get())));
        LockHandle hold = bench.lock(RedisBackend.of(uri)).acquire("k", WAIT);

        password.set("second");
        Bench.acl(redis, "locks", "resetpass", ">second");
        redis.call(commands -> commands.clientKill(KillArgs.Builder.user("locks")));
        assertThat(hold.release()).isTrue();
    }

    @Test
    void twemproxyIsNamed(@TempDir Path directory) throws IOException {
        int port = Ports.free();
        Path settings = Files.write(
                directory.resolve("nutcracker.yml"),
                List.of(
                        "locks:",
                        "  listen: 127.0.0.1:" + port,
                        "  redis: true",
                        "  servers:",
                        "   - 127.0.0.1:" + redis.port() + ":1"));
        bench.own(Child.start(new ProcessBuilder(
                Programs.find("nutcracker", "nutcracker"),
                "--conf-file=" + settings,
                "--stats-addr=127.0.0.1",
                "--stats-port=" + Ports.free(),
                "--output=" + directory.resolve("log"))));
        until(() -> catchThrowable(() -> new Socket(InetAddress.getLoopbackAddress(), port).close()) == null);

        RedisClient withoutHello = bench.client("redis://127.0.0.1:" + port);
        withoutHello.setOptions(
                ClientOptions.builder().protocolVersion(ProtocolVersion.RESP2).build());
        assertThat(List.of(
                        RedisBackend.of(bench.client("redis://127.0.0.1:" + port)),
                        RedisBackend.of(withoutHello),
                        SpringDataRedisBackend.of(bench.started(
                                new JedisConnectionFactory(new RedisStandaloneConfiguration("127.0.0.1", port))))))
                .allSatisfy(backend -> assertThat(failureOf(backend)).hasMessageContaining("twemproxy"));
    }
}
