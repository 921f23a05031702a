package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.observation.DefaultMeterObservationHandler;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

class AutoConfigurationTest {

    @Test
    void noBackendFailsStartUpWithWhatToAdd() {
        FilteredClassLoader none = new FilteredClassLoader(
                "dev.holdfast.lock.redis",
                "dev.holdfast.lock.zookeeper",
                "dev.holdfast.lock.jdbc",
                "dev.holdfast.lock.mongodb");
        Contexts.starter()
                .withClassLoader(none)
                .run(context -> assertThat(context).getFailure().hasMessageContaining("Add dev.holdfast:lock-redis"));
        Contexts.starter()
                .withClassLoader(none)
                .withPropertyValues("holdfast.backend=ZooKeeper")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContaining("lock-zookeeper is not on the class path"));
    }

    @ParameterizedTest
    @CsvSource({
        "holdfast.leese=3s,holdfast.leese",
        "holdfast.lease=5ms,lease is 5 ms",
        "holdfast.timeout=-1s,holdfast.timeout",
        "holdfast.backend=etcd,etcd"
    })
    void badSettingFailsStartUp(String setting, String reason) {
        Contexts.inMemory()
                .withPropertyValues(setting)
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining(reason));
    }

    @Test
    void applicationsOwnLockWins() {
        DistributedLock own = DistributedLock.inMemory();
        Contexts.starter().withBean(DistributedLock.class, () -> own).run(context -> {
            assertThat(context).getBean(DistributedLock.class).isSameAs(own);
            assertThat(context).doesNotHaveBean(LockBackend.class);
        });
    }

    @Test
    void applicationsWithDifferentNamesExcludeEachOtherUnlessANamespaceIsSet() {
        MemoryBackend store = new MemoryBackend();
        ApplicationContextRunner runner = Contexts.starter().withBean(LockBackend.class, () -> store);
        runner.withPropertyValues("spring.application.name=billing").run(billing -> {
            billing.getBean(DistributedLock.class).acquire("account:42", Duration.ZERO);
            runner.withPropertyValues("spring.application.name=" + "é".repeat(40))
                    .run(trade -> assertThatThrownBy(
                                    () -> trade.getBean(DistributedLock.class).acquire("account:42", Duration.ZERO))
                            .hasMessageContaining("billing"));
            runner.withPropertyValues("holdfast.namespace=staging")
                    .run(staging -> assertThat(
                                    staging.getBean(DistributedLock.class).tryAcquire("account:42"))
                            .isPresent());
        });
    }

    @Test
    void contextThatIsStoppedAndStartedKeepsItsLock() {
        Contexts.inMemory().run(context -> {
            context.stop();
            context.start();
            assertThat(context.getBean(DistributedLock.class).tryAcquire("k")).isPresent();
        });
    }

    @Test
    void lockRegistryTakesTheSameKeys() {
        Contexts.inMemory().run(context -> {
            DistributedLock lock = context.getBean(DistributedLock.class);
            HoldfastLockRegistry registry = context.getBean(HoldfastLockRegistry.class);
            assertThat(registry.executeLocked(42, () -> Contexts.heldKeys(lock)))
                    .containsExactly("42");
            assertThat(Contexts.heldKeys(lock)).isEmpty();
        });
    }

    @Test
    @SuppressWarnings("deprecation") // the handler's builder is not in Boot 3.5
    void metersCountOutcomesAndNeverCarryAKey() {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        ObservationRegistry observations = ObservationRegistry.create();
        observations.observationConfig().observationHandler(new DefaultMeterObservationHandler(meters));
        Contexts.inMemory()
                .withBean(ObservationRegistry.class, () -> observations)
                .run(context -> {
                    context.getBean(MeterBinder.class).bindTo(meters);
                    DistributedLock lock = context.getBean(DistributedLock.class);
                    LockTemplate locks = context.getBean(LockTemplate.class);
                    LockRequest request = LockRequest.exclusive("secret").nonReentrant();

                    locks.run(request, Duration.ZERO, held -> {
                        assertThat(meters.get("holdfast.active.holds").gauge().value())
                                .isEqualTo(1);
                        await().until(() ->
                                meters.get("holdfast.oldest.hold").timeGauge().value() > 0);
                        assertThatThrownBy(() -> locks.run(request, Duration.ZERO, again -> {}))
                                .isInstanceOf(LockTimeoutException.class);
                    });
                    assertThatThrownBy(() -> locks.run(request, Duration.ZERO, held -> Contexts.steal(lock, "secret")))
                            .isInstanceOf(LockLostException.class);

                    await().until(() -> meters.get("holdfast.losses")
                                    .tag("mode", "exclusive")
                                    .counter()
                                    .count()
                            == 1);
                    assertThat(count(meters, "holdfast.wait", "outcome", "acquired"))
                            .isEqualTo(2);
                    assertThat(count(meters, "holdfast.wait", "outcome", "timeout"))
                            .isEqualTo(1);
                    assertThat(count(meters, "holdfast.hold", "outcome", "released"))
                            .isEqualTo(1);
                    assertThat(count(meters, "holdfast.hold", "outcome", "lost"))
                            .isEqualTo(1);
                    assertThat(count(meters, "holdfast.call", "acquired", "true"))
                            .isEqualTo(2);
                    assertThat(count(meters, "holdfast.call", "error", "LockTimeoutException"))
                            .isEqualTo(1);
                    assertThat(meters.getMeters())
                            .map(Meter::getId)
                            .noneMatch(id -> id.toString().contains("secret"));
                });
    }

    private static long count(MeterRegistry meters, String name, String tag, String value) {
        return meters.get(name).tag(tag, value).timers().stream()
                .mapToLong(Timer::count)
                .sum();
    }

    @Test
    void healthFollowsTheStore() {
        try (FakeLockStore store = new FakeLockStore()) {
            DistributedLock lock = store.newClient(builder -> builder.storeTimeout(Duration.ofMillis(100)));
            assertThat(StoreHealth.of(lock).status()).isEqualTo("UP");
            store.stall();
            assertThat(StoreHealth.of(lock).status()).isEqualTo("DOWN");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"holdfast", "defaults"})
    void healthCanBeSwitchedOff(String scope) {
        Contexts.inMemory().run(context -> assertThat(context).hasBean("holdfastHealthIndicator"));
        Contexts.inMemory()
                .withPropertyValues("management.health." + scope + ".enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean("holdfastHealthIndicator"));
    }
}
