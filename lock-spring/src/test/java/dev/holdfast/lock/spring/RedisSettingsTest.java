package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.AclSetuserArgs;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.MapPropertySource;

/** How the lock reaches a Redis without Boot's connection factory. */
class RedisSettingsTest {
    private static RedisServer redis;
    private static int tlsPort;

    @BeforeAll
    static void start(@TempDir Path directory) throws Exception {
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
        tlsPort = Ports.free();
        redis = RedisServer.start(
                "tls-port " + tlsPort, "tls-cert-file " + certificate, "tls-key-file " + key, "tls-auth-clients no");
    }

    @AfterAll
    static void stop() {
        redis.close();
    }

    private static ApplicationContextRunner application(String... properties) {
        return Contexts.starter().withPropertyValues("holdfast.backend=redis").withPropertyValues(properties);
    }

    private static void setPassword(String password) {
        redis.call(commands -> commands.aclSetuser(
                "locks",
                AclSetuserArgs.Builder.reset()
                        .on()
                        .addPassword(password)
                        .allKeys()
                        .allChannels()
                        .allCommands()));
    }

    @Test
    void sslEnabledMeansTlsAlsoWithAPlainUrl() {
        application(
                        "spring.data.redis.ssl.enabled=true",
                        "spring.data.redis.url=redis://127.0.0.1:" + tlsPort + "?verifyPeer=NONE")
                .run(context -> context.getBean(DistributedLock.class)
                        .acquire("tls", Contexts.LONG)
                        .close());
    }

    @ParameterizedTest
    @ValueSource(strings = {"holdfast.redis", "spring.data.redis", "provider"})
    void passwordCanRotateWhileAKeyIsHeld(String source) {
        setPassword("p@ss /#1");
        Map<String, Object> secrets =
                new ConcurrentHashMap<>(Map.of(source + ".username", "locks", source + ".password", "p@ss /#1"));
        String[] address = switch (source) {
            case "holdfast.redis" -> new String[] {"holdfast.redis.url=" + redis.uri()};
            case "provider" ->
                new String[] {"holdfast.redis.url=" + redis.uri(), "holdfast.redis.credentials-provider=tokens"};
            default -> new String[] {"spring.data.redis.host=127.0.0.1", "spring.data.redis.port=" + redis.port()};
        };
        application(address)
                .withBean(
                        "tokens",
                        RedisCredentialsProvider.class,
                        () -> RedisCredentialsProvider.from(
                                () -> RedisCredentials.just("locks", (String) secrets.get("provider.password"))))
                .withInitializer(context ->
                        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("vault", secrets)))
                .run(context -> {
                    DistributedLock lock = context.getBean(DistributedLock.class);
                    try (var held = lock.acquire("before", Contexts.LONG)) {
                        setPassword("second");
                        secrets.put(source + ".password", "second");
                        assertThat((long) redis.call(commands -> commands.clientKill(KillArgs.Builder.user("locks"))))
                                .isPositive();
                        lock.acquire("after", Duration.ofSeconds(10)).close();
                    }
                });
    }

    @Test
    void wrongPasswordFailsALazyStartAndNamesTheProperties() {
        setPassword("right");
        application(
                        "holdfast.redis.url=" + redis.uri(),
                        "holdfast.redis.username=locks",
                        "holdfast.redis.password=hunter2",
                        "holdfast.store-timeout=30s",
                        "holdfast.start-lazily=true")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("WRONGPASS", "holdfast.redis.*")
                        .hasMessageNotContaining("hunter2"));
    }

    @Test
    void lazyApplicationStartsWhileItsStoreIsAwayAndIsDownUntilItIsBack() {
        try (FaultRelay relay = new FaultRelay()) {
            int port = relay.route(redis.port());
            relay.cut();
            application(
                            "holdfast.redis.url=redis://127.0.0.1:" + port,
                            "holdfast.store-timeout=500ms",
                            "holdfast.start-lazily=true")
                    .run(context -> {
                        DistributedLock lock = context.getBean(DistributedLock.class);
                        assertThatThrownBy(() -> lock.tryAcquire("lazy")).isInstanceOf(LockStoreException.class);
                        assertThat(StoreHealth.of(lock).status()).isEqualTo("DOWN");
                        relay.heal();
                        await().atMost(Contexts.LONG)
                                .until(() -> StoreHealth.of(lock).status().equals("UP"));
                        lock.acquire("lazy", Contexts.LONG).close();
                    });
        }
    }
}
