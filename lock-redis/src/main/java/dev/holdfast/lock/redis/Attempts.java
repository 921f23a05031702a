package dev.holdfast.lock.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Runs something that may hang on a dead host, such as connecting. While one attempt is under way, the next may begin a
 * second later, since it may find another host. So nothing here can stay set for longer than that, whatever is thrown.
 */
final class Attempts {
    private static final long HEAD_START = TimeUnit.SECONDS.toNanos(1);
    /** At start, the likely cause of a slow attempt is a cold JVM, which more attempts would only slow further. */
    private static final long HEAD_START_AT_START = TimeUnit.SECONDS.toNanos(6);
    /** More than begin while one runs into {@link Connector#CONNECT_LIMIT}. */
    private static final int MAX_RUNNING = 12;

    private final Router router;
    private final Runnable attempt;
    private final AtomicInteger running = new AtomicInteger();

    @GuardedBy("this")
    private boolean underWay;

    @GuardedBy("this")
    private long beganAt;

    Attempts(Router router, Runnable attempt) {
        this.router = router;
        this.attempt = attempt;
    }

    /** Begins an attempt on another thread, unless the last one is young and still under way. */
    void begin() {
        long now = System.nanoTime();
        long headStart = router.isStarted() ? HEAD_START : HEAD_START_AT_START;
        synchronized (this) {
            if ((underWay && now - beganAt < headStart) || running.get() >= MAX_RUNNING) {
                return;
            }
            underWay = true;
            beganAt = now;
        }
        router.threads.run(() -> run(now));
    }

    private void run(long began) {
        running.incrementAndGet();
        try {
            attempt.run();
        } finally {
            running.decrementAndGet();
            synchronized (this) {
                underWay &= beganAt != began;
            }
        }
    }
}
