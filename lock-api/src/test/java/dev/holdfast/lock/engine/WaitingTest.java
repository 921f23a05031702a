package dev.holdfast.lock.engine;

import static dev.holdfast.lock.LockRequest.exclusive;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class WaitingTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final StallingBackend backend = new StallingBackend();
    private final DistributedLock other = DistributedLock.over(backend.memory);

    @AfterEach
    void close() {
        other.close();
    }

    private DistributedLock.Builder patient() {
        return DistributedLock.builder(backend).lease(HOUR).storeTimeout(HOUR);
    }

    @Test
    void backlogOnAStoreThatAnswersAtOnceIsServedOnAShallowStack() {
        try (var lock = patient().build()) {
            LockHandle writer = other.acquire("k", HOUR);
            List<CompletableFuture<LockHandle>> permits = Stream.generate(
                            () -> lock.acquireAsync(LockRequest.permit("k", 200), HOUR))
                    .limit(200)
                    .toList();
            AtomicLong deepest = new AtomicLong();
            backend.onJoin = () -> deepest.accumulateAndGet(
                    StackWalker.getInstance()
                            .walk(frames -> frames.filter(
                                            frame -> frame.getMethodName().equals("awaitJoin"))
                                    .count()),
                    Math::max);

            writer.close();

            assertThat(permits).allMatch(permit -> permit.join().isHeld());
            assertThat(deepest).hasValueBetween(1, 16);
        }
    }

    @Test
    void zeroTimeoutOnABusyKeyDoesNotWaitForTheStoreTimeout() {
        try (var lock = patient().build();
                var held = other.acquire("b", HOUR)) {
            assertThat(lock.tryAcquire("b")).isEmpty();
            assertThat(lock.tryAcquire(LockRequest.allOf(List.of("a", "b")), Duration.ZERO))
                    .isEmpty();
        }
    }

    @Test
    void callsBehindAWithdrawalJoinInTheirOrder() {
        try (var lock = patient().strictOrder().build()) {
            LockHandle held = other.acquire("k", HOUR);
            backend.leaves = new CompletableFuture<>();
            lock.acquireAsync(exclusive("k"), HOUR).cancel(false);
            List<CompletableFuture<LockHandle>> calls = new ArrayList<>();
            for (int i = 0; i < 5; i++) {
                calls.add(lock.acquireAsync(exclusive("k"), HOUR));
            }
            List<CompletableFuture<Long>> tokens = calls.stream()
                    .map(call -> call.thenApply(handle -> {
                        handle.releaseAsync();
                        return handle.fencingToken();
                    }))
                    .toList();
            backend.leaves.complete(true);
            held.close();

            assertThat(tokens.stream().map(CompletableFuture::join).toList()).isSorted();
        }
    }

    @Test
    void callsThatFailDuringAnOutageDoNotPileUpInTheirQueue() {
        try (var lock = patient().build()) {
            backend.joins = new CompletableFuture<>();
            lock.acquireAsync(exclusive("k"), HOUR);

            assertCollected(failOnce(lock));
        }
    }

    @Test
    void callsThatFailDuringAnOutageDoNotPileUpBehindAWithdrawal() {
        try (var lock = patient().build();
                var held = other.acquire("k", HOUR)) {
            backend.leaves = new CompletableFuture<>();
            lock.acquireAsync(exclusive("k"), HOUR).cancel(false);
            try {
                assertCollected(failOnce(lock));
            } finally {
                backend.leaves.complete(true);
            }
        }
    }

    private static WeakReference<LockRequest> failOnce(DistributedLock lock) {
        LockRequest request = exclusive("k").storeTimeout(Duration.ofMillis(50));
        assertThatThrownBy(() -> lock.acquire(request, Duration.ofMillis(20))).isInstanceOf(LockStoreException.class);
        return new WeakReference<>(request);
    }

    private static void assertCollected(WeakReference<?> reference) {
        await().until(() -> {
            System.gc();
            return reference.get() == null;
        });
    }
}
