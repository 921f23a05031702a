package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.Revoker;
import org.junit.jupiter.api.Test;

class CuratorFleetTest extends OnOneServer {
    private static final int ROUNDS = 100;

    @Test
    void mixedFleetCountsToAnExactTotal() throws Exception {
        AtomicInteger counter = new AtomicInteger();
        List<Callable<Boolean>> workers = new ArrayList<>();
        for (int instance = 0; instance < 2; instance++) {
            DistributedLock lock = clients.lock();
            InterProcessMutex mutex = mutex();
            for (int thread = 0; thread < 2; thread++) {
                workers.add(() -> count(counter, () -> lock.acquire(KEY, WAIT)));
                workers.add(() -> count(counter, () -> {
                    assertThat(mutex.acquire(30, SECONDS)).isTrue();
                    return mutex::release;
                }));
            }
        }

        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            for (Future<Boolean> worker : threads.invokeAll(workers)) {
                worker.get();
            }
        } finally {
            threads.shutdownNow();
        }

        assertThat(counter).hasValue(workers.size() * ROUNDS);
    }

    @Test
    void curatorsHolderIsSeenAndExcludesEveryMode() throws Exception {
        DistributedLock lock = clients.lock();
        InterProcessMutex mutex = mutex();
        mutex.acquire();

        assertThat(lock.inspect(KEY).holders()).hasSize(1);
        assertThat(lock.tryAcquire(KEY)).isEmpty();
        CompletableFuture<LockHandle> reader = enqueue(lock, shared(KEY));
        mutex.release();

        try (LockHandle hold = get(reader)) {
            assertThat(mutex.acquire(0, SECONDS)).isFalse();
            hold.ensureHeld();
        }
        assertThat(mutex.acquire(30, SECONDS)).isTrue();
    }

    @Test
    void revocationOfAWaiterIsNotTakenForAHandOver() throws Exception {
        LockHandle hold = clients.lock().acquire(KEY, WAIT);
        CompletableFuture<LockHandle> second = enqueue(clients.lock(), exclusive(KEY));
        DistributedLock last = clients.lock();
        CompletableFuture<LockHandle> third = enqueue(last, exclusive(KEY));
        String holder = clients.nodes(KEY).get(0);
        String waiter = clients.nodes(KEY).get(1);
        until(() -> watches() == 5);

        Revoker.attemptRevoke(clients.admin, waiter);
        second.cancel(false);

        until(() -> clients.nodes(KEY).size() == 2);
        last.acquire("behind-the-events", Duration.ZERO).close();
        assertThat(third).isNotDone();
        assertThat(clients.nodes(KEY)).first().isEqualTo(holder);
        hold.close();
        assertThat(get(third).release()).isTrue();
    }

    private InterProcessMutex mutex() {
        return new InterProcessMutex(clients.curator(server.port(), builder -> builder), clients.base + '/' + KEY);
    }

    private static boolean count(AtomicInteger counter, Callable<AutoCloseable> acquire) throws Exception {
        for (int i = 0; i < ROUNDS; i++) {
            try (var unused = acquire.call()) {
                int seen = counter.get();
                Thread.sleep(1); // lets a second holder lose this update
                counter.set(seen + 1);
            }
        }
        return true;
    }
}
