package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockListener;
import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.EventListener;

/** Meters, health, shutdown and the endpoint of an application with several locks. */
@ExtendWith(OutputCaptureExtension.class)
class SeveralLocksTest {
    private static final List<String> NAMES = List.of("distributedLock", "jobs", "plain", "listening");

    static class OwnLocks {
        final List<LockEvent> losses = new CopyOnWriteArrayList<>();

        @Bean(defaultCandidate = false)
        DistributedLock plain() {
            return DistributedLock.inMemory();
        }

        @Bean(defaultCandidate = false)
        DistributedLock listening(List<LockListener> listeners) {
            DistributedLock.Builder builder = DistributedLock.builder(new MemoryBackend());
            listeners.forEach(builder::listener);
            return builder.build();
        }

        @Bean(defaultCandidate = false)
        @Lazy
        DistributedLock unwanted() {
            throw new AssertionError("a lazy lock was made unasked");
        }

        @EventListener
        void lost(LockEvent event) {
            losses.add(event);
        }
    }

    private static ApplicationContextRunner several() {
        return Contexts.inMemory()
                .withUserConfiguration(OwnLocks.class)
                .withPropertyValues("holdfast.locks.jobs.backend=memory");
    }

    private static DistributedLock lock(ApplicationContext context, String name) {
        return context.getBean(name, DistributedLock.class);
    }

    private static MeterRegistry meters(ApplicationContext context) {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        context.getBean(MeterBinder.class).bindTo(meters);
        return meters;
    }

    @Test
    void furtherLocksLeaveTheDefaultOneWhereItWas(CapturedOutput output) {
        several()
                .run(context -> context.getBean(LockTemplate.class).run("k", Duration.ZERO, held -> {
                    assertThat(NAMES)
                            .filteredOn(name ->
                                    !Contexts.heldKeys(lock(context, name)).isEmpty())
                            .containsExactly("distributedLock");
                    assertThat(context.getBean(DistributedLock.class)).isSameAs(lock(context, "distributedLock"));
                }));
        assertThat(output.getErr()).doesNotContain("WARN");
    }

    @Test
    void lockBeanThatReplacesTheConfiguredOneIsReported(CapturedOutput output) {
        Contexts.starter()
                .withBean("jobs", DistributedLock.class, DistributedLock::inMemory)
                .withPropertyValues("holdfast.lease=5s")
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getErr()).contains("[jobs] replaces the starter's", "defaultCandidate = false");
    }

    @Test
    void eachLockHasItsMetersAndLossEventsOnce() {
        several().run(context -> {
            MeterRegistry meters = meters(context);
            for (String name : NAMES) {
                LockHandle held = lock(context, name).acquire(name, Duration.ZERO);
                assertThat(meters.get("holdfast.active.holds")
                                .tag("lock", name)
                                .gauge()
                                .value())
                        .isEqualTo(1);
                Contexts.steal(lock(context, name), name);
                held.release();
                lock(context, name).acquire("last", Duration.ZERO).close(); // heard after all that came before
                await().until(() -> meters.get("holdfast.hold")
                                .tags("lock", name, "mode", "exclusive", "outcome", "released")
                                .timer()
                                .count()
                        > 0);
            }
            assertThat(NAMES)
                    .allSatisfy(name -> assertThat(meters.get("holdfast.losses")
                                    .tags("lock", name, "mode", "exclusive")
                                    .counter()
                                    .count())
                            .isEqualTo(1));
            assertThat(context.getBean(OwnLocks.class).losses)
                    .map(loss -> loss.request().keys().get(0))
                    .isEqualTo(NAMES);
        });
    }

    @Test
    void singleLockHasNoLockTagAndNoListOfLocks() {
        Contexts.inMemory().run(context -> {
            assertThat(meters(context).getMeters())
                    .isNotEmpty()
                    .allMatch(meter -> meter.getId().getTag("lock") == null);
            assertThat(context.getBean(LockEndpoint.class).keys(null, null, null, null))
                    .containsOnlyKeys("keys");
            assertThat(StoreHealth.of(context.getBean(ContextLocks.class)).details())
                    .containsOnlyKeys("holds", "waiters", "oldestHoldMillis");
        });
    }

    @Test
    void healthIsDownWhenAnyLockIsAndSaysWhich() {
        several().run(context -> {
            assertThat(StoreHealth.of(context.getBean(ContextLocks.class)).status())
                    .isEqualTo("UP");
            lock(context, "jobs").close();
            StoreHealth health = StoreHealth.of(context.getBean(ContextLocks.class));
            assertThat(health.status()).isEqualTo("DOWN");
            Map<?, ?> byName = (Map<?, ?>) health.details().get("locks");
            assertThat(NAMES)
                    .filteredOn(
                            name -> ((Map<?, ?>) byName.get(name)).get("status").equals("DOWN"))
                    .containsExactly("jobs");
        });
    }

    @Test
    void shutdownDrainsAllLocksSideBySide() {
        several().withPropertyValues("holdfast.shutdown-grace=60s").run(context -> {
            List<DistributedLock> locks =
                    NAMES.stream().map(name -> lock(context, name)).toList();
            List<LockHandle> holds =
                    locks.stream().map(lock -> lock.acquire("k", Duration.ZERO)).toList();
            CompletableFuture<Void> closed = CompletableFuture.runAsync(context::close);
            await().until(() -> locks.stream()
                    .allMatch(lock -> StoreHealth.of(lock).status().equals("DOWN")));
            assertThat(holds).allMatch(LockHandle::release);
            closed.join();
        });
    }

    @Test
    void twoPlainLockBeansStartWithNoDefaultUnlessOneIsNamedLock() {
        ApplicationContextRunner runner =
                Contexts.starter().withBean("jobs", DistributedLock.class, DistributedLock::inMemory);
        runner.withBean("requests", DistributedLock.class, DistributedLock::inMemory)
                .run(context -> {
                    assertThat(context).doesNotHaveBean(LockTemplate.class);
                    assertThatThrownBy(() -> context.getBean(LockEndpoint.class).keys(null, null, null, null))
                            .isInstanceOf(InvalidEndpointRequestException.class)
                            .hasMessageContaining("[jobs, requests]");
                });
        runner.withBean("lock", DistributedLock.class, DistributedLock::inMemory)
                .run(context -> context.getBean(LockTemplate.class)
                        .run(
                                "k",
                                Duration.ZERO,
                                held -> assertThat(Contexts.heldKeys(lock(context, "lock")))
                                        .containsExactly("k")));
    }

    @Test
    void oneSettingMakesEveryLockAClientOfTheFake() {
        Contexts.starter()
                .withPropertyValues("holdfast.backend=fake", "holdfast.lease=5s", "holdfast.locks.jobs.backend=jdbc")
                .run(context -> {
                    FakeLockStore store = context.getBean(FakeLockStore.class);
                    DistributedLock lock = context.getBean(DistributedLock.class);
                    LockHandle job = lock(context, "jobs").acquire("k", Duration.ZERO);
                    LockHandle request = lock.acquire("k", Duration.ZERO);
                    store.loseHold("k");
                    assertThat(List.of(job, request)).noneMatch(LockHandle::isHeld);

                    lock.acquire("crash", Duration.ZERO);
                    store.crash(lock);
                    assertThat(store.newClient().tryAcquire("crash")).isEmpty();
                    store.advance(Duration.ofSeconds(6));
                    assertThat(store.newClient().tryAcquire("crash")).isPresent();
                });
    }
}
