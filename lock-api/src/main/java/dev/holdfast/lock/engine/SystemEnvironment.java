package dev.holdfast.lock.engine;

import dev.holdfast.lock.spi.Threads;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** The real clock, a timer thread, and a bounded number of further threads that start on demand and end when idle. */
final class SystemEnvironment implements Environment {
    private static final String HOST = hostName();
    private static final int WORKERS = Math.max(4, Runtime.getRuntime().availableProcessors());
    private static final int MAX_QUEUED_EVENTS = 65_536;

    private final Threads threads = new Threads("");
    private final CallSites callSites = new CallSites();
    private final AtomicBoolean warnedOfDrops = new AtomicBoolean();
    private final Executor futures = pool("async", WORKERS, Integer.MAX_VALUE, Runnable::run);
    private final Executor losses = pool("loss", WORKERS, Integer.MAX_VALUE, Runnable::run);
    private final Executor listeners = pool("listener", 1, MAX_QUEUED_EVENTS, task -> warnOfDrops());
    private final Alarm alarm = new Alarm(threads);
    private volatile boolean closed;

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public void setAlarm(long time, Runnable task) {
        alarm.set(time, task);
    }

    @Override
    public void await(CompletableFuture<?> signal, long deadline) throws InterruptedException {
        Blocker.await(signal, deadline - nanoTime());
    }

    @Override
    public Executor futures() {
        return futures;
    }

    @Override
    public Executor losses() {
        return losses;
    }

    @Override
    public Executor listeners() {
        return listeners;
    }

    @Override
    public Executor openings() {
        return threads::run;
    }

    @Override
    public String clientId() {
        byte[] id = new byte[10];
        new SecureRandom().nextBytes(id);
        return HexFormat.of().formatHex(id);
    }

    @Override
    public String host() {
        return HOST;
    }

    @Override
    public List<StackWalker.StackFrame> callSite() {
        return callSites.note();
    }

    @Override
    public void close() {
        closed = true;
        alarm.close();
        threads.close();
    }

    private Executor pool(String role, int size, int capacity, Consumer<Runnable> whenRejected) {
        Executor pool = threads.pool(role, size, capacity);
        return task -> {
            try {
                pool.execute(task);
            } catch (RejectedExecutionException e) {
                whenRejected.accept(task);
            }
        };
    }

    private void warnOfDrops() {
        if (!closed && warnedOfDrops.compareAndSet(false, true)) {
            threads.run(() ->
                    EngineState.LOG.warn("Lock listeners are {} events behind: dropping events", MAX_QUEUED_EVENTS));
        }
    }

    private static String hostName() {
        try {
            return InetAddress.getLocalHost().getHostName();
        } catch (UnknownHostException e) {
            return "";
        }
    }
}
