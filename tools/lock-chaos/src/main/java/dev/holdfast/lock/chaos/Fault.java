package dev.holdfast.lock.chaos;

import java.util.function.IntFunction;

/**
 * Something that can be done to a worker or a store.
 *
 * @param name what the history calls it
 * @param prelude what comes before a worker is asked to stop in the middle of a transfer
 * @param begin starts it, given a number with which to choose a victim, and returns what ends it
 */
record Fault(String name, Effect effect, Runnable prelude, IntFunction<Runnable> begin) {
    static final Runnable NO_PRELUDE = () -> {};

    Fault(String name, Effect effect, IntFunction<Runnable> begin) {
        this(name, effect, NO_PRELUDE, begin);
    }
}
