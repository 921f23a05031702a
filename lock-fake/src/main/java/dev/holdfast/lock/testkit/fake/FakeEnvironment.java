package dev.holdfast.lock.testkit.fake;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.holdfast.lock.engine.Environment;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** One client's view of the fake clock, and its threads, which start on demand and end when idle. */
final class FakeEnvironment implements Environment {
    private final FakeClock clock;
    private final String clientId;
    private final ThreadPoolExecutor timer = pool("timer", 1);
    private final ThreadPoolExecutor futures = pool("async", 4);
    private final ThreadPoolExecutor losses = pool("loss", 4);
    private final ThreadPoolExecutor listeners = pool("listener", 1);

    FakeEnvironment(FakeClock clock, String clientId) {
        this.clock = clock;
        this.clientId = clientId;
    }

    @Override
    public long nanoTime() {
        return clock.read();
    }

    @Override
    public void setAlarm(long time, Runnable task) {
        if (!timer.isShutdown()) {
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
    public String clientId() {
        return clientId;
    }

    @Override
    public String host() {
        return "fake";
    }

    @Override
    public void close() {
        List.of(timer, futures, losses, listeners).forEach(ThreadPoolExecutor::shutdown);
        clock.clearAlarm(this);
    }

    private static ThreadPoolExecutor pool(String name, int size) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(size, size, 1, SECONDS, new LinkedBlockingQueue<>());
        pool.setThreadFactory(task -> {
            Thread thread = new Thread(task, "holdfast-fake-" + name);
            thread.setDaemon(true);
            return thread;
        });
        pool.setRejectedExecutionHandler((task, closed) -> task.run());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
