package dev.holdfast.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Orders of events that the simulation meets too rarely, played one step at a time. */
class RaceTest {
    /** No longer than a waiting claim's, so that a hand-over needs no confirmation. */
    private static final Duration LEASE = Duration.ofSeconds(3);

    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final LockRequest KEY = LockRequest.exclusive("key");

    private final ScriptedStore store = new ScriptedStore();
    private final DistributedLock lock =
            DistributedLock.builder(store).lease(LEASE).build();

    @Test
    void wordOfAGrantThatTheStoreHasSincePassedIsIgnored() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEY, WAIT);
        store.answer(new Standing.Waiting(LEASE, 100, LEASE, 1, null));

        store.claim.handedOver(100);
        store.runPools();
        assertThat(call).isNotDone();

        store.claim.handedOver(164);
        store.runPools();
        assertThat(call.getNow(null).fencingToken()).isEqualTo(164);
    }

    @Test
    void leaseThatComesWithAHandOverCountsFromTheLastAnsweredRequest() {
        Duration lease = Duration.ofSeconds(30);
        CompletableFuture<LockHandle> call =
                DistributedLock.builder(store).lease(lease).build().acquireAsync(KEY, WAIT);
        store.answer(new Standing.Waiting(LEASE, 100, LEASE, 1, null));
        store.pause(Duration.ofMillis(500));

        store.claim.handedOver(164, lease);
        store.runPools();
        assertThat(store.requests).containsExactly("join");
        store.pause(Duration.ofMillis(27_900));
        assertThat(call.getNow(null).isHeld()).isTrue();
        store.pause(Duration.ofMillis(100));
        assertThat(call.getNow(null).isHeld()).isFalse();
    }

    @Test
    void callSaysThatGrantsCameTooLateForTheLease() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEY, Duration.ZERO);

        store.pause(Duration.ofMillis(1_450));
        store.answer(new Standing.Granted(100, LEASE));
        store.pause(Duration.ofMinutes(1));

        assertThatThrownBy(() -> call.getNow(null)).hasMessageContaining("under half of its lease");
    }

    @Test
    void leaseOfAnEarlierGrantDoesNotCountForALaterOne() {
        CompletableFuture<LockHandle> call =
                DistributedLock.builder(store).build().acquireAsync(KEY, WAIT);
        store.claim.handedOver(100, Duration.ofSeconds(30));
        store.claim.handedOver(164);

        store.answer(new Standing.Waiting(LEASE, 100, LEASE, 1, null));

        assertThat(call).isNotDone();
        assertThat(store.requests).containsExactly("join", "renew");
    }

    @Test
    void failureThatCameTooLateForOneCallExplainsTheNext() {
        Exception refusal = new Exception("wrong password");
        lock.acquireAsync(KEY.storeTimeout(Duration.ofMillis(100)), Duration.ZERO);
        store.pause(Duration.ofMillis(200));
        CompletableFuture<LockHandle> next =
                lock.acquireAsync(LockRequest.exclusive("other").storeTimeout(Duration.ofMillis(100)), Duration.ZERO);

        store.failLeaves = refusal;
        store.fail(refusal);
        store.pause(Duration.ofMillis(200));

        assertThatThrownBy(() -> next.getNow(null)).hasRootCause(refusal).hasMessageContaining("wrong password");
    }

    @Test
    void claimThatEndsAfterItFellDueIsNotRenewed() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEY.holdAtMost(Duration.ofMillis(1_500)), WAIT);
        store.answer(new Standing.Granted(100, LEASE));

        store.pause(Duration.ofSeconds(2));

        assertThat(call.getNow(null).isHeld()).isFalse();
        assertThat(store.requests).containsExactly("join", "leave");
    }

    @Test
    void closeFailsAWaiterWhoseWakeUpWasLostToAnError() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEY, WAIT);
        store.answer(new Standing.Waiting(LEASE, 100, LEASE, 1, null));

        store.poolFailures = 1;
        lock.close();
        store.runPools();

        assertThat(call)
                .failsWithin(Duration.ZERO)
                .withThrowableOfType(ExecutionException.class)
                .withCauseInstanceOf(IllegalStateException.class);
    }

    @Test
    void readerThatLeavesASharedClaimLearnsThatTheStoreHadDroppedIt() {
        List<CompletableFuture<LockHandle>> readers = Stream.generate(
                        () -> lock.acquireAsync(LockRequest.shared("key"), WAIT))
                .limit(4)
                .toList();
        store.answer(new Standing.Granted(100, LEASE));
        store.pause(Duration.ofMillis(20));

        CompletionStage<Boolean> first = readers.get(0).getNow(null).releaseAsync();
        CompletionStage<Boolean> second = readers.get(1).getNow(null).releaseAsync();
        CompletionStage<Boolean> third = readers.get(2).getNow(null).releaseAsync();
        store.answer(new Standing.Granted(100, LEASE));
        store.answer(new Standing.Gone());

        assertThat(first).isCompletedWithValue(true);
        assertThat(second).isCompletedWithValue(false);
        assertThat(third).isCompletedWithValue(false);
        assertThat(store.requests).containsExactly("join", "renew", "renew", "leave");
    }

    @Test
    void callThatGetsItsPlaceAtItsTimeoutBehindALocalHolderFindsTheKeyBusy() {
        CompletableFuture<LockHandle> holder = lock.acquireAsync(KEY, WAIT);
        store.answer(new Standing.Granted(100, Duration.ofMinutes(1)));
        CompletableFuture<LockHandle> writer = lock.acquireAsync(KEY, LEASE);
        CompletableFuture<LockHandle> reader = lock.acquireAsync(LockRequest.shared("key"), LEASE);

        store.pause(LEASE);

        assertThat(holder).isCompleted();
        assertThatThrownBy(() -> writer.getNow(null)).hasCauseInstanceOf(LockTimeoutException.class);
        assertThatThrownBy(() -> reader.getNow(null)).hasCauseInstanceOf(LockTimeoutException.class);
    }

    @Test
    void scopedHoldIsKeptAndThenReleasedThoughWaitingForItsWorkThrew() {
        AtomicBoolean full = new AtomicBoolean(true);
        CompletableFuture<String> work = new CompletableFuture<>() {
            @Override
            public CompletableFuture<String> whenComplete(BiConsumer<? super String, ? super Throwable> action) {
                if (full.getAndSet(false)) {
                    throw new OutOfMemoryError();
                }
                return super.whenComplete(action);
            }
        };
        CompletableFuture<String> result = lock.withLockAsync(KEY, WAIT, held -> work);
        store.answer(new Standing.Granted(100, LEASE));
        store.pause(Duration.ofMillis(10));
        store.pause(Duration.ofMillis(10));
        assertThat(store.requests).doesNotContain("leave");

        work.complete("done");
        store.runPools();

        assertThat(result).isCompletedWithValue("done");
        assertThat(store.requests).endsWith("leave");
    }

    @Test
    void throwThatKeepsComingBackIsRepairedAFewTimesASecond() {
        lock.acquireAsync(KEY, WAIT);
        store.answer(new Standing.Granted(100, LEASE));
        CompletableFuture<LockHandle> stuck = lock.acquireAsync(KEY, Duration.ofMillis(1));

        store.poolFailures = Integer.MAX_VALUE;
        for (int i = 0; i < 1_000; i++) {
            store.pause(Duration.ofMillis(1));
        }
        assertThat(store.requests).hasSizeBetween(5, 20);

        store.poolFailures = 0;
        for (int i = 0; i < 4; i++) {
            store.pause(Duration.ofMillis(500));
        }
        assertThat(stuck).isCompletedExceptionally();
    }
}
