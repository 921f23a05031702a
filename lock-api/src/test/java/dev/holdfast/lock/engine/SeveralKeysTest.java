package dev.holdfast.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which keys a call asks for at once, and which it gives back, played one answer at a time. */
class SeveralKeysTest {
    private static final Duration LEASE = Duration.ofSeconds(30);
    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final LockRequest KEYS = LockRequest.allOf(List.of("a", "b", "c", "d"));
    private static final Standing GRANTED = new Standing.Granted(100, LEASE);
    private static final Standing WAITING = new Standing.Waiting(LEASE, 0, LEASE, 1, null);
    private static final Standing BUSY = new Standing.Busy(1, null);

    private final ScriptedStore store = new ScriptedStore();
    private final DistributedLock lock = DistributedLock.builder(store).build();

    @Test
    void freeKeysAreAskedForTogether() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEYS, WAIT);
        assertThat(store.takeLog()).containsExactly("join a", "try b", "try c", "try d");

        answer(GRANTED, GRANTED, GRANTED, GRANTED);

        assertThat(call.getNow(null).isHeld()).isTrue();
        assertThat(store.takeLog()).isEmpty();
    }

    @Test
    void keysBehindABusyFirstOneAreGivenBackWhileItIsAwaited() {
        CompletableFuture<LockHandle> call = begin(KEYS, WAIT);

        answer(WAITING, GRANTED, GRANTED, GRANTED);
        assertThat(store.takeLog()).containsExactly("leave b", "leave c", "leave d");

        assertThat(call).isNotDone();
    }

    @Test
    void keysBeforeABusyOneAreKeptAndItIsAwaitedInItsTurn() {
        CompletableFuture<LockHandle> call = begin(KEYS, WAIT);

        answer(GRANTED, GRANTED, BUSY);
        assertThat(store.takeLog()).containsExactly("join c");

        answer(BUSY, GRANTED, GRANTED);
        assertThat(store.takeLog()).containsExactly("join d");
        assertThat(call.getNow(null).isHeld()).isTrue();
    }

    /** On a journal, a leave that finds no claim stays in the key's row for a minute. */
    @Test
    void tryBehindABusyKeyLeavesOnceAndOnlyIfItWasGranted() {
        begin(KEYS, WAIT);

        answer(WAITING, BUSY, GRANTED, BUSY);

        assertThat(store.takeLog()).containsExactly("leave c");
    }

    @Test
    void tryBehindABusyTryIsGivenBackWhenItsGrantComes() {
        begin(KEYS, WAIT);

        answer(GRANTED, BUSY, GRANTED, GRANTED);

        assertThat(store.takeLog()).containsExactly("join b", "leave c", "leave d");
    }

    @Test
    void tryBehindABusyKeyIsWithdrawnIfItStaysUnanswered() {
        begin(KEYS.storeTimeout(Duration.ofSeconds(1)), WAIT);
        answer(WAITING);

        store.pause(Duration.ofSeconds(1));

        assertThat(store.takeLog()).containsExactly("leave b", "leave c", "leave d");
    }

    @Test
    void keyFoundBusyJustBeforeTheTimeoutIsNoOutage() {
        CompletableFuture<LockHandle> call = begin(KEYS, Duration.ofSeconds(2));
        store.pause(Duration.ofMillis(1_100));
        answer(GRANTED, BUSY, BUSY, BUSY);

        store.pause(Duration.ofMillis(901));

        assertThat(call.handle((hold, failure) -> failure).getNow(null)).isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void waitForABusyKeyIsNotTakenForASlowStore() {
        begin(KEYS.holdAtLeast(WAIT), Duration.ofSeconds(3));
        answer(WAITING);
        store.pause(Duration.ofMillis(1_100));

        answer(GRANTED);

        assertThat(store.takeLog()).containsExactly("join b");
    }

    @Test
    void keysBehindOneThatStaysUnansweredAreGivenBack() {
        begin(KEYS.storeTimeout(Duration.ofSeconds(1)), WAIT);

        store.pause(Duration.ofSeconds(1));

        assertThat(store.takeLog()).containsExactly("leave b", "leave c", "leave d");
    }

    @Test
    void keyThatAnotherLocalCallWantsIsNotTried() {
        begin(LockRequest.exclusive("c"), WAIT);

        lock.acquireAsync(KEYS, WAIT);

        assertThat(store.takeLog()).containsExactly("join a", "try b");
    }

    @Test
    void callWithNoTimeToGiveWayTakesAFewKeysOneByOne() {
        lock.acquireAsync(KEYS, Duration.ZERO);
        store.pause(Duration.ofMillis(5));
        answer(GRANTED);

        assertThat(store.takeLog()).containsExactly("try a", "try b");
    }

    @Test
    void minimumHoldDoesNotBeginOnKeysOutOfTurn() {
        lock.acquireAsync(KEYS.holdAtLeast(WAIT), WAIT);

        assertThat(store.takeLog()).containsExactly("join a");
    }

    @Test
    void thousandKeysWithNoTimeoutTakeTwoRoundsOnASlowStore() {
        List<String> keys = IntStream.range(0, 1_000).mapToObj(i -> "key" + i).toList();
        CompletableFuture<LockHandle> call = lock.acquireAsync(LockRequest.allOf(keys), Duration.ZERO);

        for (int round = 0; round < 2; round++) {
            store.pause(Duration.ofMillis(5));
            store.takeLog().forEach(request -> answer(GRANTED));
        }

        assertThat(call.getNow(null).isHeld()).isTrue();
    }

    private CompletableFuture<LockHandle> begin(LockRequest request, Duration timeout) {
        CompletableFuture<LockHandle> call = lock.acquireAsync(request, timeout);
        store.takeLog();
        return call;
    }

    private void answer(Standing... standings) {
        Stream.of(standings).forEach(store::answer);
    }
}
