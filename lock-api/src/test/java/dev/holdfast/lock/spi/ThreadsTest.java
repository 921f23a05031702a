package dev.holdfast.lock.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class ThreadsTest {
    private final Threads threads = new Threads("test");

    @AfterEach
    void close() {
        threads.close();
    }

    @Test
    void loopsTimersAndPoolsOutliveAnError() {
        AtomicInteger rounds = new AtomicInteger();
        AtomicInteger ticks = new AtomicInteger();
        AtomicInteger tasks = new AtomicInteger();
        Executor pool = threads.pool("pool", 1, 10);

        threads.loop("loop", () -> throwAtFirst(rounds) < 3);
        threads.every(Duration.ofMillis(1), () -> throwAtFirst(ticks));
        pool.execute(() -> throwAtFirst(tasks));
        pool.execute(() -> throwAtFirst(tasks));

        await().until(() -> rounds.get() == 3 && ticks.get() > 2 && tasks.get() == 2);
    }

    @Test
    void poolKeepsItsOrderAndItsBoundAndFinishesAtClose() {
        CompletableFuture<Boolean> started = new CompletableFuture<>();
        CompletableFuture<Boolean> go = new CompletableFuture<>();
        List<Integer> order = new CopyOnWriteArrayList<>();
        Executor pool = threads.pool("pool", 1, 2);
        pool.execute(() -> {
            started.complete(true);
            go.join();
        });
        started.join();
        pool.execute(() -> order.add(1));
        pool.execute(() -> order.add(2));

        assertThatThrownBy(() -> pool.execute(() -> order.add(3))).isInstanceOf(RejectedExecutionException.class);
        go.complete(true);
        threads.close();

        await().untilAsserted(() -> assertThat(order).containsExactly(1, 2));
        await().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("holdfast-test")));
    }

    private static int throwAtFirst(AtomicInteger runs) {
        int run = runs.incrementAndGet();
        if (run == 1) {
            throw new OutOfMemoryError("thrown on purpose");
        }
        return run;
    }
}
