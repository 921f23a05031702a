package dev.holdfast.lock.benchmarks;

import com.sun.management.ThreadMXBean;
import dev.holdfast.lock.LockMode;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.Recorder;
import org.jspecify.annotations.Nullable;

/**
 * A workload's threads, which run from its start until it is closed, and a window in which they are measured.
 *
 * <p>A wait counts from the call or from the window's start, whichever is later. One that is unfinished at the window's
 * end counts toward the worst wait, so that a starved thread is not missed.
 */
final class Load implements AutoCloseable {
    private static final long NOT_WAITING = Long.MAX_VALUE;

    private final Workload workload;
    private final List<Worker> workers = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private final Witness witness = new Witness();
    private final Recorder waits = new Recorder(Client.TIMEOUT.toNanos() * 2, 3);
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private final long origin = System.nanoTime();
    private volatile long windowStart;
    private volatile boolean closed;
    private volatile long hold;

    Load(Workload workload, List<Client> clients, String prefix) {
        this.workload = workload;
        for (int i = 0; i < workload.clients * workload.threadsEach; i++) {
            workers.add(new Worker(clients.get(i / workload.threadsEach), workload.turnsOf(i, prefix)));
        }
        for (Worker worker : workers) {
            Thread thread = new Thread(worker, "worker-" + threads.size());
            thread.setDaemon(true);
            threads.add(thread);
            thread.start();
        }
    }

    /** Returns the figures of the time that follows, as far as this JVM can see them. It throws if a thread ever failed. */
    Figures measure(Duration window) throws InterruptedException {
        Map<Long, Long> allocatedBefore = allocated();
        long start = now();
        windowStart = start;
        waits.reset();
        long[] before = grantsByClient();
        Thread.sleep(window.toMillis());
        long[] after = grantsByClient();
        long end = now();
        long unfinished = workers.stream()
                .mapToLong(worker -> end - Math.max(start, worker.waitingSince))
                .max()
                .orElse(0);
        Histogram histogram = waits.getIntervalHistogram();
        long allocated = allocated().entrySet().stream() // by thread, since some end meanwhile
                .mapToLong(thread -> Math.max(0, thread.getValue() - allocatedBefore.getOrDefault(thread.getKey(), 0L)))
                .sum();
        if (failure.get() != null) {
            throw new IllegalStateException("A thread failed: " + failure.get(), failure.get());
        }
        long grants = 0;
        long fewest = Long.MAX_VALUE;
        long most = 0;
        for (int i = 0; i < after.length; i++) {
            grants += after[i] - before[i];
            fewest = Math.min(fewest, after[i] - before[i]);
            most = Math.max(most, after[i] - before[i]);
        }
        if (grants == 0) {
            throw new IllegalStateException("Nothing was granted in " + window);
        }
        return new Figures(
                grants * 1e9 / (end - start),
                histogram.getValueAtPercentile(50) / 1e6,
                histogram.getValueAtPercentile(99) / 1e6,
                Math.max(histogram.getMaxValue(), unfinished) / 1e6,
                (double) fewest * after.length / grants,
                (double) most * after.length / grants,
                (double) allocated / grants,
                Double.NaN,
                Double.NaN,
                Double.NaN);
    }

    /** Until this is called, keys are released at once, which warms the code faster. */
    void startHolding() {
        hold = workload.hold().toNanos();
    }

    long grants() {
        return workers.stream().mapToLong(worker -> worker.grants).sum();
    }

    /** Ends the load, and waits until each thread has had its last turn. */
    void finish() throws InterruptedException {
        close();
        for (Thread thread : threads) {
            thread.join();
        }
    }

    @Override
    public void close() {
        closed = true;
    }

    private long[] grantsByClient() {
        long[] grants = new long[workload.clients];
        for (int i = 0; i < workers.size(); i++) {
            grants[i / workload.threadsEach] += workers.get(i).grants;
        }
        return grants;
    }

    private long now() {
        return System.nanoTime() - origin;
    }

    private static Map<Long, Long> allocated() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        return LongStream.of(threads.getAllThreadIds())
                .boxed()
                .collect(Collectors.toMap(id -> id, threads::getThreadAllocatedBytes));
    }

    private final class Worker implements Runnable {
        private final Client client;
        private final List<Workload.Turn> turns;
        private volatile long grants;
        private volatile long waitingSince = NOT_WAITING;

        Worker(Client client, List<Workload.Turn> turns) {
            this.client = client;
            this.turns = turns;
        }

        @Override
        public void run() {
            try {
                for (long turn = 0; !closed; turn++) {
                    take(turns.get((int) (turn % turns.size())), hold);
                    grants = turn + 1;
                }
            } catch (Throwable e) {
                failure.compareAndSet(null, e);
            }
        }

        private void take(Workload.Turn turn, long hold) throws Exception {
            long called = now();
            waitingSince = called;
            try (var unused = acquire(turn)) {
                witness.enter(turn);
                waitingSince = NOT_WAITING;
                long granted = now();
                waits.recordValue(Math.max(0, granted - Math.max(called, windowStart)));
                for (long left = hold; left > 0; left = granted + hold - now()) {
                    LockSupport.parkNanos(left);
                }
                witness.leave(turn);
            }
        }

        private AutoCloseable acquire(Workload.Turn turn) throws Exception {
            String key = turn.keys().get(0);
            return switch (workload) {
                case PAIR, BATCH -> client.acquireAll(turn.keys());
                case READERS -> client.readOrWrite(key, turn.mode() == LockMode.EXCLUSIVE);
                case PERMITS -> client.permit(key, Workload.PERMIT_LIMIT);
                default -> client.acquire(key);
            };
        }
    }
}
