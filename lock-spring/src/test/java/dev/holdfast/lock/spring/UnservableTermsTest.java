package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.RedisServer;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** An annotation that its store could never grant stops start-up. It would otherwise fail at each call, or each tick. */
class UnservableTermsTest {

    static class Nightly {
        @WithLock(key = "'nightly'", skipIfHeld = true, holdAtLeast = "5m")
        public void run() {}
    }

    static class Reader {
        @WithLock(key = "'catalog'", mode = LockMode.SHARED)
        public void run() {}
    }

    static class Plain {
        @WithLock(key = "'nightly'", skipIfHeld = true)
        public void run() {}
    }

    private static void servesOnlyPlainHolds(ApplicationContextRunner application) {
        application
                .withBean(Nightly.class)
                .run(context ->
                        assertThat(context).getFailure().hasMessageContainingAll("on Nightly.run", "holdAtLeast"));
        application
                .withBean(Reader.class)
                .run(context -> assertThat(context).getFailure().hasMessageContainingAll("on Reader.run", "shared"));
        application.withBean(Plain.class).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void forUpdateHasNoMinimumHoldAndNoReaders() {
        try (PostgresServer postgres = PostgresServer.start()) {
            servesOnlyPlainHolds(Contexts.starter()
                    .withPropertyValues(
                            "holdfast.backend=jdbc",
                            "holdfast.jdbc.for-update=true",
                            "holdfast.jdbc.url=" + postgres.url(),
                            "holdfast.jdbc.username=" + postgres.user(),
                            "holdfast.jdbc.password=" + postgres.password()));
        }
    }

    @Test
    void afterALazyStartWithNoStoreTheCallFailsAndIsNotSkipped() {
        try (RedisServer redis = RedisServer.start();
                FaultRelay relay = new FaultRelay()) {
            int port = relay.route(redis.port());
            relay.cut();
            Contexts.starter()
                    .withPropertyValues(
                            "holdfast.backend=redis",
                            "holdfast.redis.url=redis://127.0.0.1:" + port,
                            "holdfast.redis.shared-with-redisson=true",
                            "holdfast.store-timeout=500ms",
                            "holdfast.start-lazily=true")
                    .withBean(Nightly.class)
                    .run(context -> {
                        Nightly job = context.getBean(Nightly.class);
                        assertThatThrownBy(job::run).isInstanceOf(LockStoreException.class);
                        relay.heal();
                        await().atMost(Contexts.LONG)
                                .until(() -> StoreHealth.of(context.getBean(DistributedLock.class))
                                        .status()
                                        .equals("UP"));
                        assertThatThrownBy(job::run)
                                .isInstanceOf(UnsupportedOperationException.class)
                                .hasMessageContaining("holdAtLeast");
                    });
        }
    }

    @Test
    void redisThatIsSharedWithAnotherLibraryHasNeither() {
        try (RedisServer redis = RedisServer.start()) {
            servesOnlyPlainHolds(Contexts.starter()
                    .withPropertyValues(
                            "holdfast.backend=redis",
                            "holdfast.redis.url=" + redis.uri(),
                            "holdfast.redis.shared-with-redisson=true"));
        }
    }
}
