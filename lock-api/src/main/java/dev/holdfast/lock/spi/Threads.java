package dev.holdfast.lock.spi;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockStoreException;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The threads of one lock or store. They are daemons that start on demand, and inherit no thread-local, class loader or
 * priority from the caller that happens to start them.
 *
 * <p>Whatever a task throws is logged, and stops neither its thread nor a later run. The JDK's executors cannot promise
 * that: they allocate while they wait, so a full heap ends their threads, and one throw ends a periodic task for good.
 */
public final class Threads implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
    private static final long PAUSE_MILLIS = 50;
    private static final long CLOSE_MILLIS = 1_000;

    private final String name;
    private final Set<Thread> made = ConcurrentHashMap.newKeySet();
    private final Set<TaskPool> pools = new CopyOnWriteArraySet<>();
    private final Queue<Runnable> lastTasks = new ConcurrentLinkedQueue<>();
    private final TaskTimer timer = new TaskTimer(this);
    private final TaskPool blocking;
    private volatile boolean closed;

    /** One round of a {@linkplain #loop loop}. */
    @FunctionalInterface
    public interface Round {
        /** Waits for work and does it. Returns false to end the loop. */
        boolean run() throws Exception;
    }

    /** Makes a group whose threads are named {@code holdfast-<name>-<role>-<number>}, with no name part if it is empty. */
    public Threads(String name) {
        this.name = name.isEmpty() ? "holdfast-" : "holdfast-" + name + "-";
        this.blocking = newPool("task", Integer.MAX_VALUE, Integer.MAX_VALUE);
    }

    /** Returns a factory of this group's threads, for a client library that has pools of its own. */
    @SuppressWarnings("ThreadPriorityCheck") // it only undoes what a thread inherits
    public ThreadFactory factory(String role) {
        AtomicInteger count = new AtomicInteger();
        return task -> {
            Thread thread = new Thread(null, task, name + role + "-" + count.incrementAndGet(), 0, false);
            thread.setDaemon(true);
            thread.setPriority(Thread.NORM_PRIORITY);
            thread.setContextClassLoader(Threads.class.getClassLoader());
            made.removeIf(old -> old.getState() == Thread.State.TERMINATED);
            made.add(thread);
            return thread;
        };
    }

    /**
     * Returns an executor that starts tasks in order on at most {@code size} threads, which end when idle. It throws
     * {@link java.util.concurrent.RejectedExecutionException} while {@code capacity} tasks wait, and after {@link #close}.
     */
    public Executor pool(String role, int size, int capacity) {
        return newPool(role, size, capacity);
    }

    /** Runs a task that may block on a thread of its own, so the caller limits how many. After close it is dropped. */
    public void run(Runnable mayBlock) {
        blocking.offer(mayBlock);
    }

    /** Runs a task that does not block, once, on the group's timer thread. After close it is dropped. */
    public void after(Duration delay, Runnable quick) {
        timer.add(delay.toNanos(), false, quick);
    }

    /** Runs a task that does not block on the group's timer thread, a period apart, until close. */
    public void every(Duration period, Runnable quick) {
        timer.add(period.toNanos(), true, quick);
    }

    /**
     * Starts a thread that repeats {@code round} until that returns false or the group is closed. After a throw it pauses
     * for 50 ms and goes on. Whoever closes the group must first wake a round that waits.
     */
    public void loop(String role, Round round) {
        factory(role).newThread(() -> repeat(round)).start();
    }

    /**
     * Opens a store on a thread of the group, so that a client library can neither hold the caller nor inherit from it. If
     * that fails, the group is closed. What is opened too late is closed too.
     *
     * @param store its name, for messages
     * @throws ExecutionException with what {@code opening} threw
     * @throws LockStoreException once {@code limit} has passed
     * @throws LockInterruptedException if the caller is interrupted. Its flag stays set
     */
    public <T extends AutoCloseable> T open(String store, Duration limit, Callable<T> opening)
            throws ExecutionException {
        CompletableFuture<T> opened = new CompletableFuture<>();
        run(() -> {
            try {
                T result = opening.call();
                if (!opened.complete(result)) {
                    result.close();
                }
            } catch (Throwable e) {
                opened.completeExceptionally(e);
            }
        });
        try {
            return opened.get(limit.toNanos(), NANOSECONDS);
        } catch (ExecutionException e) {
            close();
            throw e;
        } catch (TimeoutException | InterruptedException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            if (!opened.cancel(false) && !opened.isCompletedExceptionally()) {
                return opened.join();
            }
            interrupt();
            factory("close").newThread(this::close).start();
            throw e instanceof InterruptedException
                    ? new LockInterruptedException("", "Interrupted while connecting to " + store)
                    : new LockStoreException("", "No answer from " + store + " in " + limit.toMillis() + " ms", e);
        }
    }

    /** Has {@link #close} start a task that may block, such as closing a client, on a thread of its own. If it has been called, this does. */
    public void atClose(Runnable mayBlock) {
        lastTasks.add(mayBlock);
        if (closed) {
            startLastTasks();
        }
    }

    /** Interrupts every thread of the group. Beware that an interrupt in its file I/O corrupts embedded H2. */
    public void interrupt() {
        made.stream().filter(thread -> thread != Thread.currentThread()).forEach(Thread::interrupt);
    }

    /**
     * Ends loops and timers, and lets pools finish what they were given. It interrupts nothing, and waits a second at most
     * for the threads, so that a stuck task cannot hold up a shutdown.
     */
    @Override
    public void close() {
        closed = true;
        timer.close();
        pools.forEach(TaskPool::close);
        startLastTasks();
        long deadline = System.nanoTime() + MILLISECONDS.toNanos(CLOSE_MILLIS);
        try {
            for (Thread thread : made) {
                if (thread != Thread.currentThread()) {
                    NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Runs a task, and logs what it throws. */
    static void survive(Runnable task) {
        try {
            task.run();
        } catch (Throwable e) {
            log(e);
        }
    }

    private void startLastTasks() {
        for (Runnable task = lastTasks.poll(); task != null; task = lastTasks.poll()) {
            Runnable last = task;
            factory("close").newThread(() -> survive(last)).start();
        }
    }

    private TaskPool newPool(String role, int size, int capacity) {
        TaskPool pool = new TaskPool(factory(role), size, capacity);
        pools.add(pool);
        if (closed) {
            pool.close();
        }
        return pool;
    }

    private void repeat(Round round) {
        boolean failed = false;
        while (!closed) {
            try {
                if (failed) {
                    failed = false;
                    Thread.sleep(PAUSE_MILLIS);
                } else if (!round.run()) {
                    return;
                }
            } catch (Throwable e) {
                failed = true;
                if (!closed) {
                    log(e);
                }
            }
        }
    }

    private static void log(Throwable failure) {
        try {
            LOG.error("{} goes on after a failure", Thread.currentThread().getName(), failure);
        } catch (Throwable expected) {
            // The heap is still full, or the logger is what failed.
        }
    }
}
