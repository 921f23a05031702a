package dev.holdfast.lock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreReport;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LogTest {
    private final ByteArrayOutputStream log = new ByteArrayOutputStream();
    private final PrintStream standardError = System.err;

    @BeforeEach
    void capture() {
        System.setErr(new PrintStream(log, true, UTF_8));
    }

    @AfterEach
    void restore() {
        System.setErr(standardError);
    }

    @Test
    void droppedHandleIsReportedWithWhereItWasTakenAndKeepsItsKey() {
        try (var lock = DistributedLock.builder(new MemoryBackend())
                .lease(Duration.ofSeconds(3))
                .build()) {
            LockHandle kept = lock.acquire("kept", Duration.ZERO);
            lock.acquire("stock:7", Duration.ZERO);

            await().until(() -> {
                System.gc();
                return log.toString(UTF_8).contains("\"stock:7\" was dropped without close()");
            });

            assertThat(log.toString(UTF_8))
                    .contains("at dev.holdfast.lock.LogTest.droppedHandle")
                    .doesNotContain("\"kept\"");
            assertThat(lock.inspect("stock:7").holders()).hasSize(1);
            kept.close();
        }
    }

    @Test
    void startLineSaysWhatTheCheckFoundAndEachWarningFollows() {
        StoreReport report = new StoreReport(
                "Example 4.2", "table app.locks", Duration.ofSeconds(40), "a restart", List.of("It may evict keys"));

        DistributedLock.builder(settings -> {
                    LockStore store = new MemoryBackend().open(settings);
                    return (LockStore) Proxy.newProxyInstance(
                            getClass().getClassLoader(),
                            new Class<?>[] {LockStore.class},
                            (proxy, method, arguments) -> method.getName().equals("report")
                                    ? Optional.of(report)
                                    : method.invoke(store, arguments));
                })
                .namespace("shop")
                .build()
                .close();

        assertThat(log.toString(UTF_8))
                .contains("INFO dev.holdfast.lock.DistributedLock - Holdfast locks on Example 4.2, in table app.locks,"
                        + " with namespace \"shop\" and a lease of 40 s. A grant survives a restart")
                .contains("WARN dev.holdfast.lock.DistributedLock - It may evict keys");
    }
}
