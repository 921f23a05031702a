package dev.holdfast.lock.journal;

import java.util.function.Supplier;

/** Time and threads: all that a {@link JournalStore} takes from outside, so that the simulation can drive it. */
public interface Runner {

    /** One thread of the store. */
    interface Worker {
        /** Takes one step after another until the runner is stopped, whatever they throw. */
        default void start(Supplier<Step> steps) {
            start(steps, () -> {});
        }

        /** Is {@link #start(Supplier)} with something to do last, which may block. */
        void start(Supplier<Step> steps, Runnable last);

        /** Ends its present rest, or else its next one. It never runs a step itself. */
        void wake();
    }

    long nanoTime();

    Worker newWorker(String role);

    /** Makes a trip for which no worker is there. */
    void read(Step.Trip<?> trip);

    /** Is {@link #read} for a memo, which must not wait behind a long listing. */
    default void forMemo(Step.Trip<?> trip) {
        read(trip);
    }

    /** Lets no further step begin. */
    void stop();

    /** Waits briefly for the steps that have begun. */
    void close();
}
