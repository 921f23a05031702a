package dev.holdfast.lock.testkit.fake;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FakeLockStoreTest {
    private static final LockRequest KEY = LockRequest.exclusive("k");

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock a = store.newClient();
    private final DistributedLock b = store.newClient();

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void liveHolderKeepsItsKeyForADay() {
        LockHandle hold = a.acquire(KEY, ZERO);

        store.advance(ofHours(24));

        assertThat(hold.isHeld()).isTrue();
        assertThat(b.tryAcquire("k")).isEmpty();
        assertThat(b.inspect("k").holders().get(0).age()).isEqualTo(ofHours(24));
    }

    @Test
    void crashedHolderKeepsItsKeyForExactlyOneLease() {
        LockHandle hold = a.acquire(KEY, ZERO);

        store.crash(a);
        assertThat(hold.release()).isFalse();
        assertThatThrownBy(() -> a.tryAcquire("other")).isInstanceOf(IllegalStateException.class);

        store.advance(ofMillis(29_999));
        assertThat(b.tryAcquire("k")).isEmpty();
        store.advance(ofMillis(1));
        assertThat(b.acquire(KEY, ZERO).fencingToken()).isGreaterThan(hold.fencingToken());
    }

    @Test
    void oneAdvanceTimesOutOneWaiterAndGrantsTheNext() {
        a.acquire(KEY, ZERO);
        store.crash(a);
        CompletableFuture<LockHandle> hasty = b.acquireAsync(KEY, ofSeconds(29));
        CompletableFuture<LockHandle> patient = b.acquireAsync(KEY, ofSeconds(31));

        store.advance(ofHours(1));

        assertThatThrownBy(() -> hasty.getNow(null)).hasCauseInstanceOf(LockTimeoutException.class);
        assertThat(patient.getNow(null).isHeld()).isTrue();
    }

    @Test
    void advanceStopsAtTheTimeoutsOfBlockedThreads() throws Exception {
        store.newClient(settings -> settings.lease(ofMinutes(10))).acquire(KEY.holdAtMost(ofMinutes(10)), ZERO);
        FutureTask<Boolean> hasty = blockOnKey(a, ofMinutes(9));
        FutureTask<Boolean> patient = blockOnKey(b, ofMinutes(11));

        store.advance(ofHours(1));

        assertThat(hasty.get()).isFalse();
        assertThat(patient.get()).isTrue();
    }

    @Test
    void blockingCallEndsAtItsTimeoutWithoutHelp() {
        a.acquire(KEY, ZERO);

        assertThatThrownBy(() -> b.acquire(KEY, ofMillis(100)))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageContaining("client-1");
        assertThat(a.stats().oldestHold()).isEqualTo(ofMillis(100));
    }

    @Test
    void blockedThreadWaitsForAHolderThatIsWorking() throws Exception {
        LockHandle hold = a.acquire(KEY, ZERO);
        FutureTask<Boolean> waiter = blockOnKey(b, ofMinutes(1));

        hold.close();

        assertThat(waiter.get()).isTrue();
    }

    @Test
    void lostHoldersKnowAtOnceAndTheWaiterTakesOver() {
        LockHandle one = a.acquire(LockRequest.shared("k"), ZERO);
        LockHandle two = b.acquire(LockRequest.shared("k"), ZERO);
        CompletableFuture<LockLostException> lost = one.whenLost().toCompletableFuture();
        CompletableFuture<LockHandle> next = store.newClient().acquireAsync(KEY, ofMinutes(1));

        store.loseHold("k");

        assertThat(lost).isDone();
        assertThatThrownBy(two::close).isInstanceOf(LockLostException.class);
        assertThat(next.getNow(null).isHeld()).isTrue();
    }

    @Test
    void holdLostDuringAStallIsBelievedInUntilItEnds() {
        LockHandle hold =
                store.newClient(settings -> settings.namespace("shop")).acquire(KEY, ZERO);
        store.stall();

        store.loseHold("k");
        assertThat(hold.isHeld()).isTrue();
        store.resume();
        assertThat(hold.isHeld()).isFalse();
    }

    @Test
    void shortStallLosesNothingAndALongOneLosesTheHold() {
        List<LockEvent.Kind> events = new CopyOnWriteArrayList<>();
        LockHandle hold = store.newClient(settings -> settings.listener(event -> events.add(event.kind())))
                .acquire(KEY, ZERO);

        store.stall();
        store.advance(ofSeconds(15));
        store.resume();
        store.advance(ofMinutes(1));
        assertThat(hold.isHeld()).isTrue();

        store.stall();
        store.advance(ofSeconds(30));
        assertThat(events).startsWith(LockEvent.Kind.ACQUIRED).endsWith(LockEvent.Kind.LOST);
        store.resume();
        assertThat(b.tryAcquire("k")).isPresent();
    }

    @Test
    void stalledCallFailsAsAnOutageAndLeavesNothing() {
        store.stall();

        assertThatThrownBy(() -> a.tryAcquire(KEY.storeTimeout(ofMillis(50)), ZERO))
                .isInstanceOf(LockStoreException.class);

        store.resume();
        assertThat(b.tryAcquire("k")).isPresent();
    }

    @Test
    void crashDropsWhatAStallHeldBack() {
        LockHandle hold = a.acquire(KEY, ZERO);
        store.stall();
        hold.releaseAsync();

        store.crash(a);
        store.resume();

        assertThat(b.inspect("k").holders().get(0).timeLeft()).isEqualTo(ofSeconds(30));
    }

    @Test
    void stuckCallbackDoesNotStopTheClock() {
        Semaphore never = new Semaphore(0);
        a.acquire(KEY.holdAtMost(ofSeconds(1)), ZERO).whenLost().thenRun(never::acquireUninterruptibly);

        store.advance(ofHours(1));

        assertThat(b.tryAcquire("k")).isPresent();
        never.release();
    }

    @Test
    void faultsThatCannotHappenAreRefused() {
        assertThatThrownBy(() -> store.loseHold("free")).hasMessageContaining("\"free\" is not held");
        assertThatThrownBy(() -> store.advance(ofSeconds(-1))).hasMessageContaining("time is -1 s");
        try (DistributedLock stranger = DistributedLock.inMemory()) {
            assertThatThrownBy(() -> store.crash(stranger)).isInstanceOf(IllegalArgumentException.class);
        }
    }

    private static FutureTask<Boolean> blockOnKey(DistributedLock client, Duration timeout) {
        FutureTask<Boolean> granted =
                new FutureTask<>(() -> client.tryAcquire(KEY, timeout).isPresent());
        Thread thread = new Thread(granted);
        thread.start();
        await().until(() -> thread.getState() == Thread.State.TIMED_WAITING);
        return granted;
    }
}
