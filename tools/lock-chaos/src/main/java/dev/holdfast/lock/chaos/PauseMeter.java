package dev.holdfast.lock.chaos;

import java.util.concurrent.locks.LockSupport;

/** A thread that tells when its JVM stood still, so that a fault is not taken for shorter than it was. */
final class PauseMeter implements AutoCloseable {
    private static final long TICK = 100_000_000;

    private volatile boolean closed;

    /** Is given times of {@link System#nanoTime}. */
    interface Listener {
        void paused(long from, long to);
    }

    PauseMeter(Listener listener) {
        Thread thread = new Thread(() -> measure(listener), "pause-meter");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() {
        closed = true;
    }

    private void measure(Listener listener) {
        for (long last = System.nanoTime(); !closed; ) {
            LockSupport.parkNanos(TICK);
            long now = System.nanoTime();
            if (now - last > 2 * TICK) {
                listener.paused(last + TICK, now);
            }
            last = now;
        }
    }
}
