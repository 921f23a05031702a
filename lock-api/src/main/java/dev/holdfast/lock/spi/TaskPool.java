package dev.holdfast.lock.spi;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.LinkedList;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A pool of {@link Threads}. Its monitor guards all state, and its threads allocate nothing between two tasks. */
final class TaskPool implements Executor {
    private static final long IDLE = TimeUnit.SECONDS.toNanos(30);

    private final ThreadFactory factory;
    private final int size;
    private final int capacity;

    @SuppressWarnings("JdkObsolete") // an ArrayDeque that fails to grow loses all that it holds
    @GuardedBy("this")
    private final Queue<Runnable> tasks = new LinkedList<>();

    @GuardedBy("this")
    private int threads;

    @GuardedBy("this")
    private int idle;

    @GuardedBy("this")
    private boolean closed;

    TaskPool(ThreadFactory factory, int size, int capacity) {
        this.factory = factory;
        this.size = size;
        this.capacity = capacity;
    }

    @Override
    public void execute(Runnable task) {
        if (!offer(task)) {
            throw new RejectedExecutionException("the pool is closed, or " + capacity + " tasks wait already");
        }
    }

    /** Returns whether the task will run. If this throws, it will not. */
    synchronized boolean offer(Runnable task) {
        if (closed || tasks.size() >= capacity) {
            return false;
        }
        if (tasks.size() >= idle && threads < size) {
            try {
                factory.newThread(this::work).start();
                threads++;
            } catch (OutOfMemoryError noThread) {
                if (threads == 0 || size == Integer.MAX_VALUE) {
                    throw noThread; // no thread will come free for it
                }
            }
        }
        tasks.add(task);
        notify();
        return true;
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }

    private void work() {
        while (runNext()) {
            Thread.interrupted(); // it was meant for the last task
        }
    }

    private boolean runNext() {
        Runnable task = next();
        if (task != null) {
            Threads.survive(task);
        }
        return task != null;
    }

    private synchronized @Nullable Runnable next() {
        long end = System.nanoTime() + IDLE;
        idle++;
        for (long left = IDLE; tasks.isEmpty() && !closed && left > 0; left = end - System.nanoTime()) {
            try {
                wait(left / 1_000_000 + 1);
            } catch (InterruptedException | Error expected) {
                // No task is running that it could be meant for. On a full heap an interrupt arrives as an Error.
            }
        }
        idle--;
        Runnable task = tasks.poll();
        if (task == null) {
            threads--;
        }
        return task;
    }
}
