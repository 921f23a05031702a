package dev.holdfast.lock.chaos;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Bounded waiting. */
final class Waits {
    private static final long POLL = Duration.ofMillis(20).toNanos();

    private Waits() {}

    /** Waits for a server, which may refuse to answer meanwhile, and fails after two minutes. */
    static void until(String what, Callable<Boolean> condition) {
        await(what)
                .atMost(Duration.ofMinutes(2))
                .pollInterval(Duration.ofMillis(250))
                .ignoreExceptions()
                .until(condition);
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
}
