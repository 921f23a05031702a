package dev.holdfast.lock.benchmarks;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;

/** One instance of a lock, as a service would have. Each call waits for its grant, and returns what releases it. */
@FunctionalInterface
interface Client {
    Duration TIMEOUT = Duration.ofMinutes(2);

    AutoCloseable acquire(String key) throws Exception;

    /** Takes sorted keys one by one, as a user must whose library has no call for that. */
    default AutoCloseable acquireAll(List<String> keys) throws Exception {
        Deque<AutoCloseable> taken = new ArrayDeque<>();
        for (String key : keys) {
            taken.push(acquire(key));
        }
        return () -> {
            for (AutoCloseable hold : taken) {
                hold.close();
            }
        };
    }

    default AutoCloseable readOrWrite(String key, boolean writes) throws Exception {
        throw new UnsupportedOperationException("It has no read-write lock");
    }

    default AutoCloseable permit(String key, int limit) throws Exception {
        throw new UnsupportedOperationException("It has no permits");
    }

    static AutoCloseable take(Lock lock) throws InterruptedException, TimeoutException {
        if (!lock.tryLock(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
            throw new TimeoutException();
        }
        return lock::unlock;
    }
}
