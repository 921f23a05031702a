package dev.holdfast.lock.spi;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.PriorityQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The timer of {@link Threads}. Its monitor guards all state, and a periodic task never leaves the queue. */
final class TaskTimer {
    private final Threads threads;

    @GuardedBy("this")
    private final PriorityQueue<Entry> entries = new PriorityQueue<>((a, b) -> Long.signum(a.due - b.due));

    @GuardedBy("this")
    private boolean started;

    @GuardedBy("this")
    private boolean closed;

    private static final class Entry {
        final Runnable task;
        final long delay;
        final boolean repeats;
        long due;

        Entry(Runnable task, long delay, boolean repeats) {
            this.task = task;
            this.delay = delay;
            this.repeats = repeats;
            this.due = System.nanoTime() + delay;
        }
    }

    TaskTimer(Threads threads) {
        this.threads = threads;
    }

    synchronized void add(long delay, boolean repeats, Runnable task) {
        if (closed) {
            return;
        }
        if (!started) {
            threads.loop("timer", this::runNext);
            started = true;
        }
        entries.add(new Entry(task, delay, repeats));
        notifyAll();
    }

    synchronized void close() {
        closed = true;
        entries.clear();
        notifyAll();
    }

    private boolean runNext() throws InterruptedException {
        Runnable task = awaitDue();
        if (task != null) {
            Threads.survive(task);
        }
        return task != null;
    }

    private synchronized @Nullable Runnable awaitDue() throws InterruptedException {
        while (!closed) {
            Entry first = entries.peek();
            long now = System.nanoTime();
            if (first == null) {
                wait();
            } else if (first.due - now > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, first.due - now);
            } else {
                entries.remove();
                if (first.repeats) {
                    first.due = now + first.delay;
                    entries.add(first);
                }
                return first.task;
            }
        }
        return null;
    }
}
