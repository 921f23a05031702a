package dev.holdfast.lock.journal;

import java.util.concurrent.Callable;
import java.util.function.Consumer;

/** What a worker does next. Only a step blocks: choosing it does not, nor does dealing with its outcome. */
public sealed interface Step {

    /** Lasts until the worker is woken. */
    Step IDLE = new Rest(Long.MAX_VALUE);

    /** A pause, which a wake-up cuts short. */
    record Rest(long nanos) implements Step {}

    /**
     * A call to the journal.
     *
     * @param failed gets what the call throws, and what {@code answered} does
     */
    record Trip<T>(Callable<T> call, Consumer<T> answered, Consumer<Throwable> failed) implements Step {
        void run() {
            try {
                answered.accept(call.call());
            } catch (Throwable e) {
                failed.accept(e);
            }
        }
    }
}
