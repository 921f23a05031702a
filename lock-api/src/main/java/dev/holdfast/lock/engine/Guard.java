package dev.holdfast.lock.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one mutex over an engine's state. Nothing under it blocks or calls foreign code: calls to the store and the
 * completion of futures are put off with {@link #after}, and run on the same thread once the mutex is free.
 *
 * <p>Nothing is thrown under it on purpose, so a throw means that a change was left half done, and the next section
 * begins with a repair. A throw outside it leaves the state whole, but may have lost an action: that {@linkplain #lapse
 * lapse} is repaired when the alarm next rings. Noting either takes one write to a field, since a thread that has no heap
 * or stack left can do no more. For the same reason the mutex is a monitor, which no throw can leave locked.
 */
final class Guard {
    /** What was thrown outside the mutex since the last repair. A catch block sets it, and then calls {@link #alert}. */
    volatile @Nullable Throwable lapse;

    private final Mender mender;
    private volatile @Nullable Throwable damage;
    private @Nullable List<Runnable> deferred;

    /** Puts an engine right. Its methods run under the mutex. */
    interface Mender {
        /** Arranges for {@link #ring} to be called soon. */
        void ringSoon(Throwable cause);

        /** Returns whether the last repair is long enough ago for a lapse to cause the next. */
        boolean hasRested();

        /** Makes the state whole, whatever was left half done, an earlier repair included. */
        void repair(Throwable cause);
    }

    Guard(Mender mender) {
        this.mender = mender;
    }

    void run(Runnable change) {
        get(() -> {
            change.run();
            return true;
        });
    }

    @SuppressWarnings("Finally") // neither block can end abruptly
    <T extends @Nullable Object> T get(Supplier<T> change) {
        List<Runnable> actions = null;
        try {
            synchronized (this) {
                try {
                    Throwable cause = damage;
                    if (cause != null) {
                        damage = null;
                        mender.repair(cause);
                    }
                    return change.get();
                } catch (Throwable e) {
                    damage = e;
                    throw e;
                } finally {
                    actions = deferred;
                    deferred = null;
                }
            }
        } finally {
            try {
                runAll(actions);
                alert();
            } catch (Throwable e) {
                lapse = e;
            }
        }
    }

    /** Is {@link #run} for the alarm, which also repairs a lapse. */
    void ring(Runnable change) {
        synchronized (this) {
            Throwable cause = lapse;
            if (cause != null && mender.hasRested()) {
                damage = cause;
                lapse = null;
            }
        }
        run(change);
    }

    /** Runs {@code task}, and takes what it throws for a lapse. It is for threads that have no caller to tell. */
    void survive(Runnable task) {
        try {
            task.run();
        } catch (Throwable e) {
            lapse = e;
            alert();
        }
    }

    /** Has the alarm ring soon if there is something to repair. */
    void alert() {
        Throwable cause = damage;
        cause = cause == null ? lapse : cause;
        if (cause != null) {
            synchronized (this) {
                try {
                    mender.ringSoon(cause);
                } catch (Throwable expected) {
                    // The alarm also rings without being asked.
                }
            }
        }
    }

    /** Runs {@code action} when the current section ends, whatever the actions before it throw. */
    void after(Runnable action) {
        if (deferred == null) {
            deferred = new ArrayList<>(2);
        }
        deferred.add(action);
    }

    private void runAll(@Nullable List<Runnable> actions) {
        for (int i = 0; actions != null && i < actions.size(); i++) {
            survive(actions.get(i));
        }
    }
}
