package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.spi.LockBackend;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Settings as people type them. No test here reaches a store. */
@ExtendWith(OutputCaptureExtension.class)
class SettingsTest {
    /** Owns a port and never listens on it, so that a connection is refused. */
    private static final Socket NOWHERE = new Socket();

    @BeforeAll
    static void takePort() throws IOException {
        NOWHERE.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    @AfterAll
    static void freePort() throws IOException {
        NOWHERE.close();
    }

    private static String addressed(String settings) {
        return settings.replace("NOWHERE", "127.0.0.1:" + NOWHERE.getLocalPort());
    }

    /** Keeps the value as it is, where {@code withPropertyValues} would trim it. */
    private static ApplicationContextRunner typed(String name, String value) {
        return Contexts.inMemory()
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new MapPropertySource("typed", Map.of(name, value))));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            holdfast.lease              | 120                  | which means 120 ms
            holdfast.timeout            | 3                    | Write 3s
            holdfast.store-timeout      | 2000                 | which means 2000 ms
            holdfast.shutdown-grace     | 10                   | Write 10s
            holdfast.timeout            | 500m                 | Write 500ms
            holdfast.namespace          | `prod `              | white space
            holdfast.namespace          | "prod"               | quotes
            holdfast.namespace          | prod # not staging   | a comment
            holdfast.namespace          | ${NO_SUCH_STAGE}     | a placeholder
            holdfast.redis.key-prefix   | 'locks:'             | quotes
            """)
    void doubtfulValueIsKeptWithOneWarningThatNamesIt(String name, String value, String why, CapturedOutput output) {
        typed(name, value).run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getErr().lines().filter(line -> line.contains("WARN")))
                .singleElement()
                .asString()
                .contains(name, why);
    }

    @Test
    void cleanSettingsGiveNoWarning(CapturedOutput output) {
        Contexts.inMemory()
                .withPropertyValues("holdfast.lease=120ms", "holdfast.timeout=0", "holdfast.namespace=prod")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getErr()).doesNotContain("WARN");
    }

    @ParameterizedTest
    @ValueSource(strings = {"45s ", "45 s", " 45S", "PT45S"})
    void durationWithSpacesWorksLikeACleanOne(String lease) {
        typed("holdfast.lease", lease).run(context -> {
            DistributedLock lock = context.getBean(DistributedLock.class);
            lock.acquire("k", Duration.ZERO);
            assertThat(lock.inspect("k").holders().get(0).timeLeft())
                    .isBetween(Duration.ofSeconds(31), Duration.ofSeconds(45));
        });
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            holdfast.lease                        | holdfast.lease=30
            holdfast.lease                        | holdfast.lease=30sec
            holdfast.store-timeout                | holdfast.store-timeout=2h
            holdfast.token-offset                 | holdfast.token-offset=-1
            holdfast.redis.url                    | holdfast.backend=redis holdfast.redis.url=NOWHERE
            holdfast.redis.key-prefix             | holdfast.backend=redis holdfast.redis.url=redis://NOWHERE holdfast.redis.key-prefix={a}
            holdfast.redis.replica-acks           | holdfast.backend=redis holdfast.redis.url=redis://NOWHERE holdfast.redis.replica-acks=-1
            holdfast.redis.password               | holdfast.backend=redis holdfast.redis.url=redis://NOWHERE holdfast.redis.username=u
            holdfast.redis.url has a login        | holdfast.backend=redis holdfast.redis.url=redis://u:p@NOWHERE holdfast.redis.password=p
            holdfast.redis.url, which is not set  | holdfast.backend=redis spring.data.redis.url=redis://NOWHERE holdfast.redis.password=p
            holdfast.redis.credentials-provider   | holdfast.backend=redis holdfast.redis.url=redis://NOWHERE holdfast.redis.credentials-provider=none
            holdfast.zookeeper.base-path          | holdfast.backend=zookeeper holdfast.zookeeper.connect-string=NOWHERE holdfast.zookeeper.base-path=/a/../b
            holdfast.jdbc.url                     | holdfast.backend=jdbc holdfast.jdbc.url=
            holdfast.jdbc.table                   | holdfast.backend=jdbc holdfast.jdbc.url=jdbc:postgresql://NOWHERE/x holdfast.jdbc.table=a;b
            holdfast.strict-order                 | holdfast.backend=jdbc holdfast.jdbc.for-update=true holdfast.strict-order=true
            holdfast.jdbc.share-data-source       | holdfast.backend=jdbc holdfast.jdbc.share-data-source=true
            holdfast.locks.jobs.lease             | holdfast.locks.jobs.backend=memory holdfast.locks.jobs.lease=1ms
            holdfast.locks.jobs.leese             | holdfast.locks.jobs.leese=1s
            holdfast.locks.jobs.timeout           | holdfast.locks.jobs.backend=memory holdfast.locks.jobs.timeout=1s
            """)
    void badSettingFailsAtOnceByItsNameEvenWithALazyStart(String named, String settings) {
        Contexts.inMemory()
                .withPropertyValues(addressed(settings).split(" "))
                .withPropertyValues("holdfast.start-lazily=true")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(named));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "holdfast.jdbc.url=jdbc:mariadb://user:hunter2@NOWHERE/db",
                "holdfast.jdbc.url=jdbc:postgresql://user:hunter2@NOWHERE/db",
                "holdfast.jdbc.url=postgres://user:hunter2@NOWHERE/db",
                "holdfast.jdbc.url=jdbc:nodriver://user:hunter2@NOWHERE/db",
                "holdfast.jdbc.url=jdbc:nodriver://NOWHERE;user=u;PWD=hunter2",
                "holdfast.jdbc.url=jdbc:mariadb:NOWHERE/db?password=hunter2",
                "holdfast.jdbc.url=jdbc:postgresql://NOWHERE?password=hunter2",
                "holdfast.jdbc.url=jdbc:postgresql://NOWHERE/db?password=hunter2",
                "spring.datasource.url=jdbc:mariadb://user:hunter2@NOWHERE/db",
                "spring.datasource.url=jdbc:postgresql://user:hunter2@NOWHERE/db",
                "holdfast.jdbc.pasword=hunter2",
                "holdfast.redis=redis://:hunter2@NOWHERE",
                "holdfast.redis.uri=redis://:hunter2@NOWHERE"
            })
    void passwordReachesNeitherTheExceptionNorTheLog(String setting, CapturedOutput output) {
        Throwable failure = catchThrowable(() -> new SpringApplicationBuilder(HoldfastAutoConfiguration.class)
                .web(WebApplicationType.NONE)
                .properties("spring.main.banner-mode=off", "holdfast.backend=jdbc", addressed(setting))
                .run());
        assertThat(failure).isNotNull();
        failure.printStackTrace();
        assertThat(output.getAll()).doesNotContain("hunter2");
    }

    @Test
    void misspeltEnvironmentVariableIsReported(CapturedOutput output) {
        Map<String, Object> variables = Map.of(
                "HOLDFAST_NAME_SPACE", "prod",
                "HOLDFAST_STORE_TIMEOUT", "3s",
                "HOLDFAST_SHUTDOWNGRACE", "0s",
                "HOLDFAST_WHO", "trade",
                "HOLDFAST_SERVICE_PORT", "80");
        Contexts.starter()
                .withPropertyValues("holdfast.backend=memory", "holdfast.application=${HOLDFAST_WHO}")
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .replace(
                                "systemEnvironment",
                                new SystemEnvironmentPropertySource("systemEnvironment", variables)))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getErr().lines().filter(line -> line.contains("WARN")))
                .singleElement()
                .asString()
                .contains("HOLDFAST_NAME_SPACE");
    }

    @Test
    void settingsThatNothingUsesAreReported(CapturedOutput output) {
        Contexts.starter()
                .withBean("jobs", LockBackend.class, MemoryBackend::new)
                .withPropertyValues(
                        "holdfast.backend=redis",
                        addressed("holdfast.redis.url=redis://NOWHERE"),
                        "holdfast.jdbc.table=locks")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getErr())
                .contains("holdfast.jdbc.* is set but not used")
                .contains("own LockBackend among [jobs] replaces the starter's");
    }
}
