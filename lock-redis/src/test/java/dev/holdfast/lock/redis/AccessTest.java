package dev.holdfast.lock.redis;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static dev.holdfast.lock.redis.Bench.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Addresses, passwords, ACLs and TLS. */
class AccessTest {
    @RegisterExtension
    final Bench bench = new Bench();

    /** The rules of the {@code ACL SETUSER} line in the docs. */
    private static String leastAcl() throws IOException {
        return Files.readAllLines(Path.of("../docs/redis.md")).stream()
                .filter(line -> line.startsWith("ACL SETUSER"))
                .map(line -> line.replaceFirst(".* >\\S+ ", ""))
                .findFirst()
                .orElseThrow();
    }

    private RedisServer serverWithUser(String rules) {
        return bench.own(RedisServer.start("user locks on >s3cret " + rules));
    }

    private static String uri(RedisServer redis, String password) {
        return "redis://locks:" + password + "@127.0.0.1:" + redis.port();
    }

    private RedisConnectionFactory jedis(RedisServer redis) {
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration("127.0.0.1", redis.port());
        server.setUsername("locks");
        server.setPassword("s3cret");
        return bench.started(new JedisConnectionFactory(server));
    }

    private void useEverything(String uri) {
        DistributedLock a = bench.lock(RedisBackend.of(uri));
        DistributedLock b = bench.lock(RedisBackend.of(uri));
        LockHandle reader = a.acquire(shared("k"), ZERO);
        assertThat(b.tryAcquire("k")).isEmpty();
        CompletableFuture<LockHandle> writer = b.acquireAsync(exclusive("k"), WAIT);
        until(() -> a.inspect("k").waiters().size() == 1);
        assertThat(a.list("", 5)).hasSize(1);
        reader.close();
        get(writer).keepMemo("text", WAIT);
        assertThat(a.memo("k")).contains("text");
        assertThat(a.forceRelease("k", get(writer).fencingToken())).isTrue();
        assertThat(get(writer).release()).isFalse();
    }

    @Test
    void documentedAclSuffices() throws IOException {
        RedisServer redis = serverWithUser(leastAcl());
        useEverything(uri(redis, "s3cret"));
        assertThat(bench.report(RedisBackend.of(uri(redis, "s3cret"))).warnings())
                .isEmpty();
    }

    @Test
    void documentedAclLeavesNoSubscriptionInAJedisPool() throws IOException {
        RedisServer redis = serverWithUser(leastAcl());
        DistributedLock lock = bench.lock(SpringDataRedisBackend.of(jedis(redis)));
        assertThat(redis.info("pubsub_channels")).isEqualTo("1");
        lock.close();
        until(() -> redis.info("pubsub_channels").equals("0"));
        List<Map<String, Object>> refused = redis.call(RedisCommands::aclLog);
        assertThat(refused)
                .as("all but the greeting, which Jedis does without")
                .allMatch(entry -> entry.get("object").toString().startsWith("client|"));
    }

    @Test
    void springsStaticMasterReplicaSetUpIsRefusedWithTheAlternative() {
        var servers = new RedisStaticMasterReplicaConfiguration("127.0.0.1", Ports.free());
        RedisBackend backend = SpringDataRedisBackend.of(bench.started(new LettuceConnectionFactory(servers)));
        assertThatThrownBy(() -> bench.lock(backend)).hasMessageContaining("holdfast.redis.url");
    }

    @Test
    void refusedPubSubAndWaitAreSaidOnceAndWaitersPoll() throws IOException {
        RedisServer redis = serverWithUser(leastAcl() + " resetchannels -wait -info");
        assertThat(Bench.warnings(() -> useEverything(uri(redis, "s3cret"))))
                .as("besides the report")
                .isEmpty();
        assertThat(bench.report(RedisBackend.of(uri(redis, "s3cret"))).warnings())
                .satisfiesExactly(
                        first -> assertThat(first).contains("WAIT"),
                        second -> assertThat(second).contains("pub/sub"));
        assertThatThrownBy(() -> bench.lock(RedisBackend.builder(uri(redis, "s3cret"))
                        .replicaAcks(1)
                        .build()))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("wait");
    }

    @Test
    void serverThatForbidsInfoAndConfigWorks() {
        useEverything(uri(serverWithUser("~* &* +@all -info -config"), "s3cret"));
    }

    @Test
    void jedisPollsWherePubSubIsRefused() {
        RedisConnectionFactory factory = jedis(serverWithUser("~* resetchannels +@all -info"));
        bench.lock(SpringDataRedisBackend.of(factory)).acquire("k", ZERO).close();
        assertThat(bench.report(SpringDataRedisBackend.of(factory)).warnings())
                .singleElement()
                .asString()
                .contains("pub/sub");
    }

    @Test
    void unusableServerFailsTheBuildWithTheCauseAndNoPassword() {
        RedisServer redis = serverWithUser("~other:* +@all");
        assertBuildFails(uri(redis, "wr0ng"), "WRONGPASS");
        assertBuildFails(uri(redis, "s3cret"), "NOPERM");
        assertBuildFails("redis://:s3cret@127.0.0.1:" + Ports.free(), "refused");
        assertBuildFails(
                bench.own(RedisServer.start("replicaof 127.0.0.1 " + redis.port()))
                        .uri(),
                "READONLY");
    }

    private static void assertBuildFails(String uri, String cause) {
        assertThatThrownBy(() -> DistributedLock.over(RedisBackend.of(uri)))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining(cause)
                .satisfies(e -> assertThat(Throwables.getStackTrace(e)).doesNotContain("s3cret", "wr0ng"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "redis://:s3 cret@host",
                "http://u:s3cret@host",
                "redis://:s3/cret@host",
                "u:s3cret@host",
                "host:6380,password=s3cret,ssl=True",
                "redis://host?password=p@s3cret",
                ""
            })
    void malformedUriIsRefusedWithoutItsPassword(String uri) {
        assertThatThrownBy(() -> RedisBackend.of(uri))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("redis://user:password@host")
                .hasMessageNotContaining("cret")
                .hasNoCause();
    }

    @Test
    void uriChoosesTheDatabaseAndMayHaveAnyLetterCase() {
        RedisServer redis = bench.own(RedisServer.start());
        bench.lock(redis).acquire("k", ZERO);
        assertThat(bench.lock(RedisBackend.of(" REDIS://127.0.0.1:" + redis.port() + "/5 "))
                        .tryAcquire("k"))
                .isPresent();
    }

    @Test
    void badSettingsAreRefused() {
        RedisBackend.Builder builder = RedisBackend.builder("redis://127.0.0.1:1");
        assertThatThrownBy(() -> builder.keyPrefix("{a}")).hasMessageContaining("no braces");
        assertThatThrownBy(() -> builder.replicaAcks(-1)).hasMessageContaining("at least 0");
        assertThatThrownBy(() -> builder.sharedWithRedisson().sharedWithPlainKeys("x"))
                .hasMessageContaining("Redisson");
    }

    @Test
    void tlsWorksAndAnUntrustedCertificateFailsTheBuild(@TempDir Path directory) throws Exception {
        String key = directory.resolve("key.pem").toString();
        String certificate = directory.resolve("certificate.pem").toString();
        Process openssl = new ProcessBuilder(
                        "openssl",
                        "req",
                        "-x509",
                        "-newkey",
                        "rsa:2048",
                        "-nodes",
                        "-subj",
                        "/CN=127.0.0.1",
                        "-keyout",
                        key,
                        "-out",
                        certificate)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.waitFor()).isZero();
        int port = Ports.free();
        bench.own(RedisServer.start(
                "tls-port " + port, "tls-cert-file " + certificate, "tls-key-file " + key, "tls-auth-clients no"));
        assertBuildFails("rediss://127.0.0.1:" + port, "certif");
        useEverything("rediss://127.0.0.1:" + port + "?verifyPeer=NONE");
    }
}
