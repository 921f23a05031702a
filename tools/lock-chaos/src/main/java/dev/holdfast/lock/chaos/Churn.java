package dev.holdfast.lock.chaos;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Takes and releases keys all through a memory spike, so that the errors strike inside the library's calls. It records
 * nothing and releases every handle that it gets, so any claim that stays is the library's orphan.
 */
final class Churn implements Runnable {
    private static final Duration WAIT = Duration.ofMillis(20);

    private final DistributedLock lock;
    private final Heap heap;
    private final List<LockRequest> requests;
    private @Nullable LockHandle handle;

    Churn(DistributedLock lock, Heap heap, List<String> keys) {
        this.lock = lock;
        this.heap = heap;
        this.requests = keys.stream().map(LockRequest::exclusive).toList();
    }

    @Override
    public void run() {
        for (int i = 0; heap.isSpiking() || handle != null; i++) {
            try {
                if (handle == null) {
                    handle = lock.acquire(requests.get(i % requests.size()), WAIT);
                }
                handle.release();
                handle = null;
            } catch (RuntimeException | Error expected) {
                LockSupport.parkNanos(1_000_000);
            }
        }
    }
}
