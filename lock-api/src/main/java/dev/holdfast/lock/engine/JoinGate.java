package dev.holdfast.lock.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a claim's leave from overtaking the call of its join, which is made outside the guard, late or never. A claim that
 * ends before that call has begun shuts the gate, and then needs no leave.
 */
final class JoinGate {
    @GuardedBy("this")
    private boolean shut;

    @GuardedBy("this")
    private boolean entered;

    private volatile boolean passed;

    /** Makes the call and returns its result, or returns null if the gate is shut. */
    <T> @Nullable T pass(Supplier<T> join) {
        try {
            synchronized (this) {
                if (shut) {
                    return null;
                }
                entered = true;
            }
            return join.get();
        } finally {
            passed = true;
        }
    }

    /** Returns true if the join has not been called, and then it never is. */
    synchronized boolean shut() {
        shut = !entered;
        return shut;
    }

    /** Returns whether the call of the join has returned. */
    boolean isPassed() {
        return passed;
    }
}
