package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Rig.assertFree;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStats;
import dev.holdfast.lock.testkit.ChildJvm;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Futures. */
interface AsyncCases extends Cases {

    @SideBySide
    default void futureThatSomebodyElseEndsWithdrawsItsClaim() {
        DistributedLock holder = rig().client();
        LockHandle hold = holder.acquire(KEY, ZERO);
        rig().enqueue(rig().client(), exclusive(KEY)).cancel(true);
        rig().client().acquireAsync(exclusive(KEY), WAIT).completeExceptionally(new IllegalStateException());
        hold.close();
        rig().awaitFree(holder, KEY);
    }

    @SideBySide
    default void scopedFormReleasesHoweverTheWorkEnds() {
        DistributedLock lock = rig().client();
        CompletableFuture<String> work = new CompletableFuture<>();
        CompletableFuture<String> result = lock.withLockAsync(exclusive(KEY), WAIT, hold -> work);
        until(() -> lock.stats().holds() == 1);
        assertThat(lock.tryAcquire(KEY)).isEmpty();
        work.complete("paid");
        assertThat(get(result)).isEqualTo("paid");
        assertFree(lock, KEY);
        assertThatThrownBy(() -> get(lock.withLockAsync(exclusive(KEY), WAIT, hold -> {
                    throw new ArithmeticException();
                })))
                .hasCauseInstanceOf(ArithmeticException.class);
        assertFree(lock, KEY);
    }

    @SideBySide
    default void cancellationThatRacesTheGrantLeavesNothing() {
        DistributedLock lock = rig().client();
        for (int i = 0; i < 60; i++) {
            CompletableFuture<Long> result = lock.withLockAsync(
                    exclusive(KEY), WAIT, hold -> CompletableFuture.completedFuture(hold.fencingToken()));
            LockSupport.parkNanos(i * 50_000L);
            result.cancel(true);
        }
        rig().awaitFree(rig().client(), KEY);
        until(() -> lock.stats().equals(new LockStats(0, 0, ZERO)));
    }

    @SideBySide
    default void callbacksRunOnTheLocksOwnPool() {
        DistributedLock lock = rig().client();
        LockHandle hold = rig().client().acquire(KEY, ZERO);
        CompletableFuture<String> thread = rig().enqueue(lock, exclusive(KEY))
                .thenApply(granted -> Thread.currentThread().getName());
        hold.close();
        until(thread::isDone);
        assertThat(get(thread)).startsWith("holdfast-async");
    }

    @SideBySide
    @EnabledForJreRange(min = JRE.JAVA_21)
    default void waitingVirtualThreadsPinNoCarrier() {
        ChildJvm child = rig().spawn(VirtualWaiters.class, Rig.LONG_LEASE, KEY);
        assertThat(child.readLine()).isEqualTo("waiting");
        assertThat(child.readLine()).isEqualTo("released " + VirtualWaiters.COUNT);
    }
}
