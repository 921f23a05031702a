package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockListener;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStats;
import dev.holdfast.lock.LockStoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The starter's lock bean: one object for the context's life, over a lock that is closed when the context stops and built
 * anew when it starts.
 *
 * <p>In between, calls fail as in an outage and not as on a closed lock, so that an election or a retry loop outlives the
 * pause. The monitor guards {@link #listeners} and the change of {@link #current}; calls only read that.
 */
final class RestartableLock implements DistributedLock {
    private final Supplier<DistributedLock> builder;
    private final List<LockListener> listeners = new ArrayList<>();
    private volatile Run current;
    private volatile boolean closed;

    /** The lock from one start to the next stop. */
    private static final class Run {
        final DistributedLock lock;
        volatile boolean stopped;

        Run(DistributedLock lock) {
            this.lock = lock;
        }
    }

    RestartableLock(Supplier<DistributedLock> builder) {
        this.builder = builder;
        this.current = new Run(builder.get());
    }

    synchronized void start() {
        if (current.stopped && !closed) {
            DistributedLock lock = builder.get();
            listeners.forEach(lock::addListener);
            current = new Run(lock);
        }
    }

    void stop(Duration grace) {
        Run run = current;
        run.stopped = true;
        run.lock.close(grace);
    }

    @Override
    public LockHandle acquire(String key, Duration timeout) {
        return call(() -> key, lock -> lock.acquire(key, timeout));
    }

    @Override
    public Optional<LockHandle> tryAcquire(String key) {
        return call(() -> key, lock -> lock.tryAcquire(key));
    }

    @Override
    public Optional<LockHandle> tryAcquire(String key, Duration timeout) {
        return call(() -> key, lock -> lock.tryAcquire(key, timeout));
    }

    @Override
    public LockHandle acquire(LockRequest request, Duration timeout) {
        return call(() -> request.keys().get(0), lock -> lock.acquire(request, timeout));
    }

    @Override
    public Optional<LockHandle> tryAcquire(LockRequest request, Duration timeout) {
        return call(() -> request.keys().get(0), lock -> lock.tryAcquire(request, timeout));
    }

    @Override
    public CompletableFuture<LockHandle> acquireAsync(LockRequest request, Duration timeout) {
        Run run = current;
        return relay(
                run.lock.acquireAsync(request, timeout),
                refusal -> explain(run, request.keys().get(0), refusal),
                LockHandle::releaseAsync);
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
            LockRequest request, Duration timeout, Function<? super LockHandle, ? extends CompletionStage<T>> work) {
        Objects.requireNonNull(work, "work");
        Run run = current;
        AtomicBoolean begun = new AtomicBoolean(); // from then on, a failure is the work's own
        CompletableFuture<T> asked = run.lock.withLockAsync(request, timeout, handle -> {
            begun.set(true);
            return work.apply(handle);
        });
        return relay(
                asked,
                refusal -> begun.get() ? refusal : explain(run, request.keys().get(0), refusal),
                unwanted -> {});
    }

    @Override
    public void checkSupported(LockRequest request) {
        current.lock.checkSupported(request);
    }

    @Override
    public KeyStatus inspect(String key) {
        return call(() -> key, lock -> lock.inspect(key));
    }

    @Override
    public List<KeyStatus> list(String prefix, int limit) {
        return call(() -> prefix, lock -> lock.list(prefix, limit));
    }

    @Override
    public boolean forceRelease(String key, long token) {
        return call(() -> key, lock -> lock.forceRelease(key, token));
    }

    @Override
    public Optional<String> memo(String key) {
        return call(() -> key, lock -> lock.memo(key));
    }

    @Override
    public LockStats stats() {
        return current.lock.stats();
    }

    @Override
    public synchronized void addListener(LockListener listener) {
        current.lock.addListener(listener);
        listeners.add(listener);
    }

    @Override
    public void close(Duration grace) {
        last().close(grace);
    }

    @Override
    public void close() {
        last().close();
    }

    private synchronized DistributedLock last() {
        closed = true;
        return current.lock;
    }

    /** Unlike a dependent stage, the result passes its cancellation on, and hands back a value that comes too late. */
    private static <T extends @Nullable Object> CompletableFuture<T> relay(
            CompletableFuture<T> asked, Function<IllegalStateException, RuntimeException> explain, Consumer<T> late) {
        CompletableFuture<T> result = new CompletableFuture<>();
        asked.whenComplete((value, failure) -> {
            if (failure instanceof IllegalStateException refusal) {
                result.completeExceptionally(explain.apply(refusal));
            } else if (failure != null) {
                result.completeExceptionally(failure);
            } else if (!result.complete(value)) {
                late.accept(value);
            }
        });
        result.whenComplete((value, failure) -> asked.cancel(false));
        return result;
    }

    private <T> T call(Supplier<String> key, Function<DistributedLock, T> operation) {
        Run run = current;
        try {
            return operation.apply(run.lock);
        } catch (IllegalStateException refusal) {
            throw explain(run, key.get(), refusal);
        }
    }

    private RuntimeException explain(Run run, String key, IllegalStateException refusal) {
        return run.stopped && !closed
                ? new LockStoreException(
                        key, "The lock has no connection while its application context is stopped", null)
                : refusal;
    }
}
