package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import io.micrometer.observation.Observation;
import jakarta.persistence.EntityManager;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Mono;

/** An {@link Error} between a grant and the end of its method reaches the caller, and leaves nothing held. */
class ErrorsTest {
    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock other = store.newClient();

    static class Service {
        @WithLock(key = "'k'")
        public void plain() {}

        @WithLock(key = "'k'")
        public CompletableFuture<String> future(CompletableFuture<String> work) {
            return work;
        }

        @WithLock(key = "'k'")
        public Mono<String> mono(Mono<String> work) {
            return work;
        }
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    private void failsAndReleases(ApplicationContextRunner application, Consumer<Service> call) {
        application.withBean(Service.class).run(context -> {
            assertThatThrownBy(() -> call.accept(context.getBean(Service.class)))
                    .hasStackTraceContaining("no heap");
            await().until(() -> Contexts.heldKeys(other).isEmpty());
        });
    }

    @Test
    void errorWhileWatchingTheMethodsFutureReleases() {
        CompletableFuture<String> work = new CompletableFuture<>() {
            @Override
            public CompletableFuture<String> whenComplete(BiConsumer<? super String, ? super Throwable> action) {
                throw new OutOfMemoryError("no heap");
            }
        };
        failsAndReleases(Contexts.over(store), service -> service.future(work).join());
    }

    @Test
    void errorThatReactorTreatsAsFatalReleases() {
        Mono<String> work = Mono.defer(() -> {
            throw new OutOfMemoryError("no heap");
        });
        failsAndReleases(
                Contexts.over(store),
                service -> service.mono(work)
                        .toFuture()
                        .orTimeout(10, TimeUnit.SECONDS)
                        .join());
    }

    @Test
    void errorWhileRefreshingEntitiesReleases() {
        Object key = new Object();
        TransactionSynchronizationManager.bindResource(key, new EntityManagerHolder((EntityManager) null) {
            @Override
            public EntityManager getEntityManager() {
                throw new OutOfMemoryError("no heap");
            }
        });
        try {
            failsAndReleases(Contexts.over(store), Service::plain);
            failsAndReleases(
                    Contexts.over(store),
                    service -> service.future(new CompletableFuture<>()).join());
        } finally {
            TransactionSynchronizationManager.unbindResource(key);
        }
    }

    @Test
    void errorWhileTakingTheHandleOverReleases() {
        Observation observation = (Observation) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Observation.class}, (proxy, method, arguments) -> {
                    throw new OutOfMemoryError("no heap");
                });
        LockCall call = new LockCall("test", List.of(), true, new Warnings("test"));
        LockHandle handle = other.acquire("k", Duration.ZERO);
        assertThatThrownBy(() -> call.granted(handle, observation)).hasMessage("no heap");
        await().until(() -> Contexts.heldKeys(other).isEmpty());
    }
}
