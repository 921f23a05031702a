package dev.holdfast.lock.shedlock;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import net.javacrumbs.shedlock.core.DefaultLockingTaskExecutor;
import net.javacrumbs.shedlock.core.LockAssert;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockExtender;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.spring.annotation.EnableSchedulerLock;
import net.javacrumbs.shedlock.spring.annotation.SchedulerLock;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

class HoldfastLockProviderTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock client = store.newClient();
    private final LockProvider a = HoldfastLockProvider.of(client);
    private final LockProvider b = HoldfastLockProvider.of(store.newClient());

    @EnableSchedulerLock(defaultLockAtMostFor = "1m")
    static class Tasks {
        @SchedulerLock(name = "report", lockAtLeastFor = "30s")
        public void report(Runnable work) {
            work.run();
        }
    }

    @AfterEach
    void closeStore() {
        store.close();
    }

    static LockConfiguration terms(Duration atMost, Duration atLeast) {
        return new LockConfiguration(Instant.now(), "report", atMost, atLeast);
    }

    private boolean isFree() {
        Optional<SimpleLock> lock = b.lock(terms(HOUR, ZERO));
        lock.ifPresent(SimpleLock::unlock);
        return lock.isPresent();
    }

    @Test
    void annotatedCodeRunsUnchangedAndCanExtendItsLock() {
        try (var context = new AnnotationConfigApplicationContext()) {
            context.registerBean(LockProvider.class, () -> a);
            context.register(Tasks.class);
            context.refresh();
            AtomicInteger runs = new AtomicInteger();

            context.getBean(Tasks.class).report(() -> {
                LockAssert.assertLocked();
                LockExtender.extendActiveLock(HOUR, MINUTE.multipliedBy(11));
                store.advance(MINUTE.multipliedBy(10));
                assertThat(client.stats().holds()).isEqualTo(1);
                runs.incrementAndGet();
            });
            context.getBean(Tasks.class).report(runs::incrementAndGet);
            assertThat(runs).hasValue(1);

            store.advance(MINUTE);
            context.getBean(Tasks.class).report(runs::incrementAndGet);
            assertThat(runs).hasValue(2);
        }
    }

    @Test
    void lockIsRenewedUpToItsLimitAndExcludesItsOwnThread() {
        SimpleLock lock = a.lock(terms(HOUR, ZERO)).orElseThrow();
        assertThat(a.lock(terms(HOUR, ZERO))).isEmpty();
        store.advance(HOUR.minusSeconds(1));
        assertThat(isFree()).isFalse();
        store.advance(Duration.ofSeconds(1));
        SimpleLock next = b.lock(terms(HOUR, ZERO)).orElseThrow();

        assertThat(lock.extend(HOUR, HOUR)).isEmpty();
        next.unlock();
        assertThat(isFree()).isTrue();
    }

    @Test
    void crashFreesTheLockAfterALeaseOrItsMinimum() {
        assertThat(a.lock(terms(HOUR, MINUTE))).isPresent();
        store.crash(client);
        store.advance(MINUTE.minusSeconds(1));
        assertThat(isFree()).isFalse();
        store.advance(Duration.ofSeconds(1));
        assertThat(isFree()).isTrue();
    }

    @Test
    void extensionCanDropTheMinimumAndEndsTheLockThatItReplaces() {
        SimpleLock first = a.lock(terms(HOUR, HOUR)).orElseThrow();
        SimpleLock second = first.extend(Duration.ofDays(9_999), ZERO).orElseThrow();
        assertThatIllegalStateException().isThrownBy(first::unlock);
        second.unlock();
        assertThat(isFree()).isTrue();
    }

    @Test
    void limitThatIsShorterThanTakingTheLockStillGivesOne() {
        LockProvider slow = HoldfastLockProvider.of(client).alsoTaking(unused -> {
            store.advance(Duration.ofSeconds(1));
            return Optional.of(() -> {});
        });
        assertThat(slow.lock(terms(Duration.ofMillis(2), ZERO))).isPresent();
        store.advance(Duration.ofMillis(2));
        assertThat(isFree()).isTrue();
    }

    @Test
    void outageIsNotABusyLock() {
        LockProvider impatient =
                HoldfastLockProvider.of(store.newClient(builder -> builder.storeTimeout(Duration.ofMillis(50))));
        store.stall();
        assertThatThrownBy(() -> impatient.lock(terms(HOUR, ZERO))).isInstanceOf(LockStoreException.class);
    }

    @Test
    void taskWhoseExtensionIsRefusedFreesTheLockThatItStillHasWhenItEnds() {
        try (FakeLockStore oldStore = new FakeLockStore()) {
            LockProvider old = HoldfastLockProvider.of(oldStore.newClient());
            LockProvider both = HoldfastLockProvider.of(client).alsoTaking(old);
            for (FakeLockStore losing : List.of(store, oldStore)) {
                Runnable task = () -> {
                    losing.loseHold("report");
                    LockExtender.extendActiveLock(HOUR, ZERO);
                };

                Throwable thrown = catchThrowable(
                        () -> new DefaultLockingTaskExecutor(both).executeWithLock(task, terms(HOUR, ZERO)));

                assertThat(isFree()).isTrue();
                old.lock(terms(HOUR, ZERO)).orElseThrow().unlock();
                assertThat(thrown).isInstanceOf(LockExtender.LockCanNotBeExtendedException.class);
            }
        }
    }

    @Test
    void oldProviderThatFailsLeavesNeitherAHoldNorAMinimum() {
        LockProvider failing = HoldfastLockProvider.of(client).alsoTaking(unused -> {
            throw new ArithmeticException();
        });
        assertThatThrownBy(() -> failing.lock(terms(HOUR, HOUR))).isInstanceOf(ArithmeticException.class);
        assertThat(isFree()).isTrue();
    }
}
