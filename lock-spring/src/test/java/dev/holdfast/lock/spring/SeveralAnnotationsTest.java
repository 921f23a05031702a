package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.EventListener;
import org.springframework.core.annotation.AliasFor;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** A method takes the keys of every annotation that applies to it. */
class SeveralAnnotationsTest {
    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock other = store.newClient();

    @Retention(RetentionPolicy.RUNTIME)
    @WithLock(key = "'stock'", timeout = "30s")
    @interface Stock {}

    @Retention(RetentionPolicy.RUNTIME)
    @WithLock(key = "'catalog'", mode = LockMode.SHARED, timeout = "0")
    @interface ReadsCatalog {}

    @Retention(RetentionPolicy.RUNTIME)
    @WithLock(
            key = {},
            timeout = "30s")
    @interface Locks {
        @AliasFor(annotation = WithLock.class)
        String[] key();
    }

    interface Audited {
        @WithLock(key = "'audit'")
        List<String> both(Supplier<List<String>> body);

        @WithLock(key = "'audit'")
        List<String> overridden(Supplier<List<String>> body);
    }

    interface Billed {
        @WithLock(key = "'billing'")
        List<String> both(Supplier<List<String>> body);
    }

    static class Service implements Audited, Billed {
        @Stock
        @Locks(key = "#key")
        public <T> T two(String key, Supplier<T> body) {
            return body.get();
        }

        @Stock
        @ReadsCatalog
        public <T> T mixed(Supplier<T> body) {
            return body.get();
        }

        @Locks(key = "'account'")
        @WithLock(key = "'stock'", skipIfHeld = true)
        public Optional<String> job() {
            return Optional.of("ran");
        }

        @Stock
        @Locks(key = "#key")
        public <T> Mono<T> reactive(String key, Mono<T> body) {
            return body;
        }

        @Override
        public List<String> both(Supplier<List<String>> body) {
            return body.get();
        }

        @Override
        @Stock
        public List<String> overridden(Supplier<List<String>> body) {
            return body.get();
        }
    }

    @Stock
    static class Warehouse implements AutoCloseable {
        public List<String> plain(Supplier<List<String>> body) {
            return body.get();
        }

        @WithLock(key = "'dock'")
        public List<String> own(Supplier<List<String>> body) {
            return body.get();
        }

        @Autowired
        public void setLock(DistributedLock lock) {}

        @Override
        public void close() {}

        @Override
        public String toString() {
            return "holds " + CurrentLock.holds().size();
        }
    }

    @Stock
    @Transactional
    static class Ledger {
        public void open() {}

        List<String> post(Supplier<List<String>> body) {
            return body.get();
        }

        @Stock
        void annotated() {}

        @Autowired
        void setLock(DistributedLock lock) {}
    }

    /** Has no method that is locked. */
    @Stock
    static class Jobs {
        @Transactional
        protected void book() {}

        @Scheduled(cron = "-")
        void nightly() {}

        @EventListener
        void hear(String event) {}

        void helper() {}
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    private <T> void with(Class<T> type, Consumer<T> scenario) {
        Contexts.over(store)
                .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class))
                .withBean(type)
                .run(context -> scenario.accept(context.getBean(type)));
    }

    private List<String> held() {
        return Contexts.heldKeys(other);
    }

    private long token(String key) {
        return other.inspect(key).holders().get(0).token();
    }

    @Test
    void twoComposedAnnotationsTakeBothKeys() {
        with(Service.class, service -> {
            assertThat(service.two("account", this::held)).containsExactly("account", "stock");
            assertThat(service.reactive("account", Mono.fromSupplier(this::held))
                            .block(Contexts.LONG))
                    .containsExactly("account", "stock");
            assertThat(service.reactive("stock", Mono.fromSupplier(this::held)).block(Contexts.LONG))
                    .containsExactly("stock");
            assertThat(held()).isEmpty();
        });
    }

    @Test
    void annotationOnTheClassLocksItsPublicMethods() {
        with(Warehouse.class, warehouse -> {
            assertThat(warehouse.plain(this::held)).containsExactly("stock");
            assertThat(warehouse.own(this::held)).containsExactly("dock", "stock");
            assertThat(warehouse).hasToString("holds 0");
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void wayInThatTheClassAnnotationSkipsIsWarnedOf(CapturedOutput log) {
        with(Ledger.class, ledger -> assertThat(ledger.post(this::held)).isEmpty());
        with(Jobs.class, jobs -> {});
        assertThat(log.getErr().lines().filter(line -> line.contains("is not public")))
                .map(line -> line.replaceAll(".*@WithLock on (.*)\\(\\).*", "$1"))
                .containsExactlyInAnyOrder("Ledger: post", "Jobs: book", "Jobs: nightly", "Jobs: hear");
    }

    @Test
    void twoInterfacesBothCountAndAnOverrideReplacesThem() {
        with(Service.class, service -> {
            assertThat(service.both(this::held)).containsExactly("audit", "billing");
            assertThat(service.overridden(this::held)).containsExactly("stock");
        });
    }

    @Test
    void eachAnnotationKeepsItsOwnTerms() {
        other.acquire(LockRequest.shared("catalog"), Duration.ZERO);
        with(Service.class, service -> {
            assertThat(service.mixed(() -> other.inspect("catalog").holders())).hasSize(2);
            other.acquire("stock", Duration.ZERO);
            assertThat(service.job()).isEmpty();
            assertThat(held()).containsExactly("catalog", "stock");
        });
    }

    @Test
    void tokenIsTheFirstAnnotationsAndTheLossOfAnyKeyCounts() {
        with(
                Service.class,
                service -> assertThatThrownBy(() -> service.two("account", () -> {
                            LockHandle hold = CurrentLock.handle();
                            assertThat(hold.fencingToken()).isEqualTo(token("stock"));
                            assertThat(hold.fencingToken("account")).isEqualTo(token("account"));
                            store.loseHold("account");
                            assertThat(hold.whenLost()).succeedsWithin(Contexts.LONG);
                            return assertThat(hold.isHeld()).isFalse();
                        }))
                        .isInstanceOf(LockLostException.class));
    }

    @Test
    void keysAreTakenInSortedOrderAndACancelGivesThemBack() {
        other.acquire("stock", Duration.ZERO);
        with(Service.class, service -> {
            Disposable waiter = service.reactive("account", Mono.never()).subscribe();
            await().until(() -> other.inspect("stock").waiters().size() == 1);
            assertThat(held()).containsExactly("account", "stock");
            waiter.dispose();
            await().until(() -> held().equals(List.of("stock"))
                    && other.inspect("stock").waiters().isEmpty());
        });
    }
}
