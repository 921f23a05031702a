package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.recipes.Once;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

class MemoStormTest {
    /** Their requests take the memos' threads four times the store timeout. */
    private static final int CALLERS = 120;

    private final AtomicBoolean slow = new AtomicBoolean();

    @Test
    void moreResultsThanTheStoreTakesInItsTimeoutAreAllStored() throws Exception {
        try (Bench bench = new Bench(TestDatabase.H2);
                DistributedLock lock = DistributedLock.builder(
                                bench.backend(distant(bench.pool()), false).build())
                        .storeTimeout(Duration.ofSeconds(1))
                        .build()) {
            Once once = Once.of(lock, Duration.ofDays(1));
            Semaphore working = new Semaphore(0);
            CountDownLatch finish = new CountDownLatch(1);
            List<CompletableFuture<String>> results = new ArrayList<>();
            for (int i = 0; i < CALLERS; i++) {
                String id = "id" + i;
                long spread = 1_000L * i / CALLERS; // callers who give up together would empty the queue
                CompletableFuture<String> result = Bench.fork(() -> once.run(id, WAIT, held -> {
                    working.release();
                    finish.await();
                    Thread.sleep(spread);
                    return "paid";
                }));
                result.whenComplete((value, failure) -> working.release());
                results.add(result);
                working.acquire();
            }

            slow.set(true);
            finish.countDown();

            assertThat(CompletableFuture.allOf(results.toArray(CompletableFuture<?>[]::new)))
                    .succeedsWithin(Duration.ofSeconds(45));
        }
    }

    private DataSource distant(DataSource pool) {
        return (DataSource) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DataSource.class}, (proxy, method, arguments) -> {
                    if (slow.get() && method.getName().equals("getConnection")) {
                        Thread.sleep(100);
                    }
                    try {
                        return method.invoke(pool, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
    }
}
