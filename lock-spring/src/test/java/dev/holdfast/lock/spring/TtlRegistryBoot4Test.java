package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.concurrent.locks.Lock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.integration.support.locks.DistributedLock;
import org.springframework.integration.support.locks.ExpirableLockRegistry;
import org.springframework.integration.support.locks.LockRegistry;
import org.springframework.integration.support.locks.RenewableLockRegistry;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

@SuppressWarnings("LockNotBeforeTry") // how each lock ends is what is tested
class TtlRegistryBoot4Test {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final FakeLockStore store = new FakeLockStore();
    private final dev.holdfast.lock.DistributedLock client = store.newClient();
    private final HoldfastTtlLockRegistry registry =
            new HoldfastTtlLockRegistry(new HoldfastLockRegistry(client, "job:"));

    record Users(
            LockRegistry<?> any,
            LockRegistry<Lock> plain,
            LockRegistry<DistributedLock> timed,
            ExpirableLockRegistry<DistributedLock> expirable,
            RenewableLockRegistry<DistributedLock> renewable) {}

    @AfterEach
    void close() {
        store.close();
    }

    private boolean isHeldAfter(int seconds) {
        store.advance(Duration.ofSeconds(seconds));
        return Contexts.heldKeys(client).contains("job:k");
    }

    @Test
    void eachInjectionPointGetsTheRegistryOfItsKindOfLock() {
        Contexts.inMemory().withBean(Users.class).run(context -> {
            Users users = context.getBean(Users.class);
            assertThat(users.any()).isSameAs(users.plain()).isInstanceOf(HoldfastLockRegistry.class);
            assertThat(users.timed()).isSameAs(users.expirable()).isSameAs(users.renewable());
            users.timed().obtain("k").lock(MINUTE);
            assertThat(Contexts.heldKeys(context.getBean(dev.holdfast.lock.DistributedLock.class)))
                    .containsExactly("k");
            users.timed().obtain("k").unlock();
        });
    }

    @Test
    void lockEndsAtItsTimeToLive() {
        registry.obtain("k").lock(MINUTE);
        assertThat(isHeldAfter(50)).isTrue();
        assertThat(isHeldAfter(15)).isFalse();
        assertThatThrownBy(() -> registry.renewLock("k")).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(registry.obtain("k")::unlock).isInstanceOf(ConcurrentModificationException.class);
        assertThatThrownBy(registry.obtain("k")::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @Test
    void renewingOrLockingAgainMovesTheTimeToLive() throws InterruptedException {
        DistributedLock lock = registry.obtain("k");
        assertThat(lock.tryLock(Duration.ZERO, MINUTE)).isTrue();
        assertThat(isHeldAfter(50)).isTrue();
        registry.renewLock("k");
        assertThat(isHeldAfter(50)).isTrue();
        lock.lock(Duration.ofMinutes(3));
        lock.unlock();
        assertThat(isHeldAfter(170)).isTrue();
        registry.renewLock("k", Duration.ofSeconds(20));
        assertThat(isHeldAfter(15)).isTrue();
        assertThat(isHeldAfter(10)).isFalse();
        assertThatThrownBy(lock::unlock).isInstanceOf(ConcurrentModificationException.class);
    }

    @Test
    void busyKeyAnswersFalseAndLeavesNothingToUnlock() throws InterruptedException {
        store.newClient().acquire("job:k", Duration.ZERO);
        assertThat(registry.obtain("k").tryLock(Duration.ofMillis(10), MINUTE)).isFalse();
        assertThatThrownBy(registry.obtain("k")::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @Test
    void renewalSchedulerKeepsTheLockUntilItIsUnlocked() {
        registry.setRenewalTaskScheduler(new ThreadPoolTaskScheduler());
        registry.obtain("k").lock(MINUTE);
        assertThat(isHeldAfter(300)).isTrue();
        registry.obtain("k").unlock();
        assertThat(isHeldAfter(0)).isFalse();
    }
}
