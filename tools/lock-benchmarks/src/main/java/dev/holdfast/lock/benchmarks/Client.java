package dev.holdfast.lock.benchmarks;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;

/** One instance of a lock, as a service would have. It lasts until its JVM exits. */
@FunctionalInterface
interface Client {
    Duration TIMEOUT = Duration.ofMinutes(2);

    /** Waits for a key, and returns what releases it. */
    AutoCloseable acquire(String key) throws Exception;

    static AutoCloseable take(Lock lock) throws InterruptedException, TimeoutException {
        if (!lock.tryLock(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
            throw new TimeoutException();
        }
        return lock::unlock;
    }
}
