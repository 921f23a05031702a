package dev.holdfast.lock.chaos;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.awaitility.core.ConditionFactory;

/** Bounded waiting. */
final class Waits {
    private static final long POLL = Duration.ofMillis(20).toNanos();

    private Waits() {}

    /** Waits for a server, which may refuse to answer meanwhile, and fails after two minutes. */
    static void until(String what, Callable<Boolean> condition) {
        patiently(what).until(condition);
    }

    /** Waits in the same way until {@code attempt} returns. */
    static <T> T value(String what, Callable<T> attempt) {
        return patiently(what).until(attempt, any -> true);
    }

    /** Returns whether {@code condition} came true in time. */
    static boolean atMost(Duration limit, BooleanSupplier condition) {
        long end = System.nanoTime() + limit.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - end >= 0) {
                return false;
            }
            LockSupport.parkNanos(POLL);
        }
        return true;
    }

    /** Returns whether {@code future} was done in time. It waits outside the heap's shelter, and throws nothing. */
    static boolean exposed(Heap heap, Future<?> future, long nanos) {
        long end = System.nanoTime() + nanos;
        while (!future.isDone() && System.nanoTime() - end < 0) {
            heap.leave();
            try {
                future.get(end - System.nanoTime(), TimeUnit.NANOSECONDS);
            } catch (Exception | OutOfMemoryError e) {
                // The future tells.
            } finally {
                heap.enter();
            }
        }
        return future.isDone();
    }

    static void millis(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private static ConditionFactory patiently(String what) {
        return await(what)
                .atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(250))
                .ignoreExceptions();
    }
}
