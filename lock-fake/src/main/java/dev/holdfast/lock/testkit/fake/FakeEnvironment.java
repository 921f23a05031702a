package dev.holdfast.lock.testkit.fake;

import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.engine.Environment;
import dev.holdfast.lock.spi.Threads;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** One client's view of the fake clock, and its threads, which start on demand and end when idle. */
final class FakeEnvironment implements Environment {
    private final FakeClock clock;
    private final LockOrder order;
    private final String clientId;
    private final Threads threads = new Threads("fake");
    private final Executor timer = pool("timer", 1);
    private final Executor futures = pool("async", 4);
    private final Executor losses = pool("loss", 4);
    private final Executor listeners = pool("listener", 1);
    private volatile boolean closed;

    FakeEnvironment(FakeClock clock, LockOrder order, String clientId) {
        this.order = order;
        this.clock = clock;
        this.clientId = clientId;
    }

    @Override
    public long nanoTime() {
        return clock.read();
    }

    @Override
    public void setAlarm(long time, Runnable task) {
        if (!closed) {
            clock.setAlarm(this, time, task);
            if (time <= clock.now()) {
                timer.execute(clock::ringOverdue);
            }
        }
    }

    @Override
    public void await(CompletableFuture<?> signal, long deadline) throws InterruptedException {
        clock.await(signal, deadline);
    }

    @Override
    public Executor futures() {
        return clock.watching(futures);
    }

    @Override
    public Executor losses() {
        return clock.watching(losses);
    }

    @Override
    public Executor listeners() {
        return clock.watching(listeners);
    }

    @Override
    public Executor openings() {
        return clock.watching(losses);
    }

    @Override
    public String clientId() {
        return clientId;
    }

    @Override
    public String host() {
        return "fake";
    }

    @Override
    public void beforeWaiting(String namespace, LockRequest request, Supplier<Set<String>> held) {
        order.beforeWaiting(namespace, request, held);
    }

    @Override
    public void close() {
        closed = true;
        clock.clearAlarm(this);
        threads.close();
    }

    private Executor pool(String role, int size) {
        Executor pool = threads.pool(role, size, Integer.MAX_VALUE);
        return task -> {
            try {
                pool.execute(task);
            } catch (RejectedExecutionException afterClose) {
                task.run();
            }
        };
    }
}
