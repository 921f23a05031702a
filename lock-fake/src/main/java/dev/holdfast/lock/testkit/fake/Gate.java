package dev.holdfast.lock.testkit.fake;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Holds requests back during a stall. The monitor guards the queue and the flag, and no request runs under it. The gate
 * counts as shut until the queue is empty, so that no new request overtakes a held one.
 */
final class Gate {
    @GuardedBy("this")
    private final Queue<Runnable> held = new ArrayDeque<>();

    @GuardedBy("this")
    private boolean shut;

    void pass(Runnable request) {
        if (!holdBack(request)) {
            request.run();
        }
    }

    synchronized void shut() {
        shut = true;
    }

    void open() {
        for (Runnable request = next(); request != null; request = next()) {
            request.run();
        }
    }

    private synchronized boolean holdBack(Runnable request) {
        return shut && held.add(request);
    }

    private synchronized @Nullable Runnable next() {
        shut = !held.isEmpty();
        return held.poll();
    }
}
