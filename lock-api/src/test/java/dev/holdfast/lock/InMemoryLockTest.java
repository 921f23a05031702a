package dev.holdfast.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.memory.MemoryBackend;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** The engine's own limits and messages. Its guarantees are in the contract suite and the simulation. */
class InMemoryLockTest {
    private static final Duration LONG = Duration.ofSeconds(60);

    @Test
    void threadsOfTwoClientsGetRisingTokensOneAtATime() throws Exception {
        MemoryBackend store = new MemoryBackend();
        List<Long> tokens = new ArrayList<>();
        ExecutorService pool = Executors.newFixedThreadPool(8);
        try (var a = DistributedLock.over(store);
                var b = DistributedLock.over(store)) {
            List<Callable<Boolean>> workers = new ArrayList<>();
            for (DistributedLock lock : List.of(a, a, a, a, b, b, b, b)) {
                workers.add(() -> {
                    for (int i = 0; i < 2_000; i++) {
                        try (var held = lock.acquire("k", LONG)) {
                            tokens.add(held.fencingToken());
                        }
                    }
                    return true;
                });
            }
            for (Future<Boolean> worker : pool.invokeAll(workers)) {
                worker.get();
            }
        } finally {
            pool.shutdown();
        }
        assertThat(tokens).hasSize(16_000).isSorted().doesNotHaveDuplicates();
        assertThat(store.size()).isZero();
    }

    @Test
    void taskOfTheCommonPoolNeverRunsInsideAnotherTasksWait() throws Exception {
        assertThat(ForkJoinPool.getCommonPoolParallelism())
                .as("futures use the common pool only from two workers on")
                .isGreaterThan(1);
        try (var lock = DistributedLock.inMemory();
                var busy = lock.acquire("busy", LONG)) {
            List<CompletableFuture<Boolean>> gotIn = new CopyOnWriteArrayList<>();
            Runnable holder = () -> {
                try (var held = lock.acquire("account", LONG)) {
                    for (int i = 0; i < 50; i++) {
                        gotIn.add(CompletableFuture.supplyAsync(() -> lock.tryAcquire("account")
                                .map(LockHandle::release)
                                .isPresent()));
                    }
                    while (!gotIn.stream().allMatch(CompletableFuture::isDone)) {
                        lock.tryAcquire("busy", Duration.ofMillis(20));
                    }
                }
            };

            CompletableFuture.runAsync(holder).get(1, TimeUnit.MINUTES);

            assertThat(gotIn).hasSize(50).noneMatch(CompletableFuture::join);
        }
    }

    @Test
    void timeoutMessageIsADiagnosis() {
        MemoryBackend store = new MemoryBackend();
        try (var trade = DistributedLock.builder(store).application("trade").build();
                var other = DistributedLock.over(store);
                var held = trade.acquire("account:42", LONG)) {
            assertThatThrownBy(() -> other.acquire("account:42", Duration.ofMillis(50)))
                    .isInstanceOf(LockTimeoutException.class)
                    .hasMessageMatching("\"account:42\" not acquired in 50 ms on memory: held for [0-9.]+ m?s"
                            + " by trade@.*/" + Thread.currentThread().getName() + ", 1 ahead in line");
            assertThat(held.isHeld()).isTrue();
        }
    }

    @Test
    void callPastTheLimitOfWaitersIsRefusedAtOnceAndOtherKeysAreServed() {
        try (var lock = DistributedLock.inMemory()) {
            LockRequest request = LockRequest.exclusive("k").nonReentrant();
            LockHandle held = lock.acquire(request, LONG);
            CompletableFuture<LockHandle> first = lock.acquireAsync(request, Duration.ofHours(1));
            for (int i = 1; i < 250_000; i++) {
                lock.acquireAsync(request, Duration.ofHours(1));
            }
            assertThatThrownBy(() -> lock.acquire(request, LONG))
                    .isExactlyInstanceOf(LockException.class)
                    .hasMessageContaining("250000");

            assertThat(lock.acquire("free", LONG).release()).isTrue();
            first.cancel(false);
            assertThat(lock.acquireAsync(request, LONG)).isNotDone();
            assertThat(held.isHeld()).isTrue();
        }
    }
}
