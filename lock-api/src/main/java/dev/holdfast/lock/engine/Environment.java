package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.LockBackend;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;

/** Time, threads and identity: all that the engine takes from outside, so that a test can drive it. */
public interface Environment {

    /** A backend that brings the environment of each lock built over it, as the fake and the simulation do. */
    interface Source extends LockBackend {
        Environment newEnvironment();
    }

    /** Returns the monotonic clock. Its values are compared only by their difference. */
    long nanoTime();

    /**
     * Runs {@code task} once the clock reaches {@code time}, never inside this call, in place of any earlier alarm. It may
     * also run it at other times, and should do so soon after a throw, which may have kept the engine from asking.
     */
    void setAlarm(long time, Runnable task);

    /** Blocks until {@code signal} is complete or the clock reaches {@code deadline}. Signals never fail. */
    void await(CompletableFuture<?> signal, long deadline) throws InterruptedException;

    /** Completes users' futures. Like {@link #losses()}, it runs a task on the calling thread only after close. */
    Executor futures();

    /** Tells of losses, apart from {@link #futures()} so that busy callbacks cannot delay them. */
    Executor losses();

    /** Calls listeners, in order, and never on the calling thread. It may drop tasks. */
    Executor listeners();

    /** Opens and closes stores, which blocks. */
    Executor openings();

    /** Returns an id that no opening of a store has had, made of {@code 0-9a-z}. */
    String clientId();

    String host();

    /** Returns where in the user's code the current call comes from, or nothing. */
    default List<StackWalker.StackFrame> callSite() {
        return List.of();
    }

    /** Is told of each blocking call that may wait, with a way to learn what its thread holds. It may throw. */
    default void beforeWaiting(String namespace, LockRequest request, Supplier<Set<String>> held) {}

    /** Is told of each throw that the engine repairs, so that a test can tell its own from a bug. */
    default void noteThrow(Throwable thrown) {}

    /** Stops the threads, after what they have been given. */
    void close();
}
