package dev.holdfast.lock.journal;

import dev.holdfast.lock.spi.Threads;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Gives each worker a thread. */
final class ThreadRunner implements Runner {
    private static final int MAX_READS = 100_000;
    /** They leave the writers one of the four connections that a small pool has. */
    private static final int MEMO_THREADS = 3;

    private final Threads threads;
    private final Executor readers;
    private final Executor memos;
    private final List<Worker> workers = new CopyOnWriteArrayList<>();
    private volatile boolean stopped;

    ThreadRunner(Threads threads) {
        this.threads = threads;
        this.readers = threads.pool("reader", 1, MAX_READS);
        this.memos = threads.pool("memo", MEMO_THREADS, MAX_READS);
    }

    @Override
    public long nanoTime() {
        return System.nanoTime();
    }

    @Override
    public Worker newWorker(String role) {
        Worker worker = new Loop(role);
        workers.add(worker);
        return worker;
    }

    @Override
    public void read(Step.Trip<?> trip) {
        readers.execute(trip::run);
    }

    @Override
    public void forMemo(Step.Trip<?> trip) {
        memos.execute(trip::run);
    }

    @Override
    public void stop() {
        stopped = true;
        workers.forEach(Worker::wake);
    }

    @Override
    public void close() {
        threads.close();
    }

    private final class Loop implements Worker {
        private final String role;
        private final Semaphore wakeUps = new Semaphore(0);

        Loop(String role) {
            this.role = role;
        }

        @Override
        public void start(Supplier<Step> steps, Runnable last) {
            threads.loop(role, () -> {
                wakeUps.drainPermits(); // what they were for is seen below
                if (!stopped) {
                    take(steps.get());
                }
                if (!stopped) {
                    return true;
                }
                last.run();
                return false;
            });
        }

        @Override
        public void wake() {
            wakeUps.release();
        }

        private void take(Step step) {
            if (step instanceof Step.Trip<?> trip) {
                trip.run();
            } else if (step instanceof Step.Rest rest) {
                try {
                    boolean unused = wakeUps.tryAcquire(rest.nanos(), TimeUnit.NANOSECONDS);
                } catch (InterruptedException expected) {
                    // A journal that closes may interrupt its threads. That only ends the rest.
                }
            }
        }
    }
}
