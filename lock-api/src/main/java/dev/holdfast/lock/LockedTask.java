package dev.holdfast.lock;

/**
 * What runs under a hold, and has no result.
 *
 * @param <E> what it throws, which reaches the caller as it is
 */
@FunctionalInterface
public interface LockedTask<E extends Exception> {

    /** Does the work. Leave the handle open: it is released afterwards. */
    void run(LockHandle held) throws E;
}
