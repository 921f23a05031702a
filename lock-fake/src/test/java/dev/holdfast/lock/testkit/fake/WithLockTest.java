package dev.holdfast.lock.testkit.fake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WithLockTest {
    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock a = store.newClient();
    private final DistributedLock b = store.newClient();

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void workRunsUnderTheKeyAndGivesItsResult() {
        boolean othersKeptOut =
                a.withLock("k", Duration.ZERO, held -> b.tryAcquire("k").isEmpty());

        assertThat(othersKeptOut).isTrue();
        assertThat(b.tryAcquire("k")).isPresent();
    }

    @Test
    void checkedExceptionComesOutAsItIsAndFreesTheKey() {
        IOException failure = new IOException();

        assertThatThrownBy(() -> a.withLock("k", Duration.ZERO, held -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(b.tryAcquire("k")).isPresent();
    }

    @Test
    void tryingFormSaysWhetherTheWorkRan() {
        AtomicInteger runs = new AtomicInteger();
        assertThat(a.tryWithLock("k", Duration.ZERO, held -> runs.incrementAndGet()))
                .isTrue();
        b.acquire("k", Duration.ZERO);

        assertThat(a.tryWithLock("k", Duration.ZERO, held -> runs.incrementAndGet()))
                .isFalse();
        assertThat(runs).hasValue(1);
    }

    @Test
    void tryingFormHidesNoLossNoInnerTimeoutAndNoOutage() {
        b.acquire("inner", Duration.ZERO);
        assertThatThrownBy(() -> a.tryWithLock("k", Duration.ZERO, held -> a.acquire("inner", Duration.ZERO)))
                .isInstanceOf(LockTimeoutException.class);
        assertThatThrownBy(() -> a.tryWithLock("k", Duration.ZERO, held -> store.loseHold("k")))
                .isInstanceOf(LockLostException.class);

        DistributedLock hasty = store.newClient(settings -> settings.storeTimeout(Duration.ofMillis(100)));
        store.stall();
        assertThatThrownBy(() -> hasty.tryWithLock("k", Duration.ZERO, held -> {}))
                .isInstanceOf(LockStoreException.class);
    }
}
