package dev.holdfast.lock.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.lock.spi.Threads;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A thread that runs one task at the time last set, and twice a second besides. It allocates nothing. */
final class Alarm {
    private static final long LONGEST_SLEEP = TimeUnit.MILLISECONDS.toNanos(500);

    @GuardedBy("this")
    private @Nullable Runnable task;

    @GuardedBy("this")
    private long time = System.nanoTime() + LONGEST_SLEEP;

    @GuardedBy("this")
    private boolean closed;

    Alarm(Threads threads) {
        threads.loop("timer", this::ring);
    }

    synchronized void set(long due, Runnable next) {
        task = next;
        if (due - time < 0) {
            time = due;
            notifyAll();
        }
    }

    synchronized void close() {
        closed = true;
        notifyAll();
    }

    private boolean ring() throws InterruptedException {
        Runnable due;
        synchronized (this) {
            while (!closed && time - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, time - System.nanoTime());
            }
            if (closed) {
                return false;
            }
            time = System.nanoTime() + LONGEST_SLEEP;
            due = task;
        }
        if (due != null) {
            due.run();
        }
        return true;
    }
}
