package dev.holdfast.lock;

import org.jspecify.annotations.Nullable;

/**
 * What runs under a hold, and has a result.
 *
 * @param <T> the result
 * @param <E> what it throws, which reaches the caller as it is
 */
@FunctionalInterface
public interface LockedWork<T extends @Nullable Object, E extends Exception> {

    /** Does the work. Leave the handle open: it is released afterwards. */
    T run(LockHandle held) throws E;
}
