package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.recipes.KeyLock;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.time.Duration;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.Test;
import org.springframework.integration.support.leader.LockRegistryLeaderInitiator;
import org.springframework.integration.support.locks.ExpirableLockRegistry;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.integration.support.locks.RenewableLockRegistry;

/** The registry on both lines of Spring Integration. */
class LockRegistryTest {

    /** With this lease no renewal falls within the test, so only the initiator's own heartbeat can end the term. */
    @Test
    void leaderWhoseKeyIsDeletedStepsDownAtItsNextHeartbeat() {
        try (RedisServer redis = RedisServer.start();
                DistributedLock lock = DistributedLock.builder(RedisBackend.of(redis.uri()))
                        .lease(Duration.ofMinutes(10))
                        .build();
                DistributedLock rival = DistributedLock.over(RedisBackend.of(redis.uri()))) {
            var initiator = new LockRegistryLeaderInitiator(new HoldfastLockRegistry(lock, ""));
            initiator.setApplicationEventPublisher(event -> {});
            initiator.start();
            try {
                await().atMost(Contexts.LONG).until(() -> initiator.getContext().isLeader());
                redis.call(commands -> commands.flushall());
                rival.acquire(initiator.getContext().getRole(), Contexts.LONG);
                await().until(() -> !initiator.getContext().isLeader());
            } finally {
                initiator.stop();
            }
        }
    }

    @Test
    void lockingAgainSurvivesAShortOutage() {
        try (FakeLockStore store = new FakeLockStore()) {
            DistributedLock client = store.newClient(builder -> builder.storeTimeout(Duration.ofMillis(50)));
            Lock lock = new HoldfastLockRegistry(client, "").obtain("k");
            lock.lock();
            try {
                store.stall();
                assertThat(lock.tryLock()).isTrue();
                store.resume();
            } finally {
                lock.unlock();
            }
            KeyLock.of(client, "k").unlock();
        }
    }

    @Test
    void beanIsExpirableAndRenewableAndItsLocksStayKeyLocks() {
        Contexts.inMemory().run(context -> {
            DistributedLock client = context.getBean(DistributedLock.class);
            RenewableLockRegistry<?> renewable = context.getBean(RenewableLockRegistry.class);
            ExpirableLockRegistry<?> expirable = context.getBean(ExpirableLockRegistry.class);
            assertThat(context.getBean(LockRegistry.class)).isSameAs(renewable).isSameAs(expirable);
            assertThatThrownBy(() -> renewable.renewLock("k")).isInstanceOf(IllegalMonitorStateException.class);

            KeyLock lock = (KeyLock) renewable.obtain("k");
            lock.lock();
            expirable.expireUnusedOlderThan(0);
            renewable.renewLock("k");
            assertThat(lock.handle().isHeld()).isTrue();

            Contexts.steal(client, "k");
            assertThatThrownBy(() -> renewable.renewLock("k")).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(lock::unlock).isInstanceOf(LockLostException.class);
        });
    }
}
