package dev.holdfast.lock.zookeeper;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Guards all of one store's state, by running one step at a time on its callers' threads. Requests are sent in steps, so
 * their order is the order of the changes. Whatever calls the engine is put off until no step of that thread runs.
 *
 * <p>No thread ever waits for it: a step that finds it taken is left to the thread that has it. A session that has ended
 * runs callbacks while it holds monitors that a sender needs, so to wait there could deadlock.
 *
 * <p>What a step or a deferred action throws ends only that one.
 */
final class SerialExecutor {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperBackend.class);
    private static final AtomicIntegerFieldUpdater<SerialExecutor> TAKEN =
            AtomicIntegerFieldUpdater.newUpdater(SerialExecutor.class, "taken");

    private final Queue<Step> steps = new ConcurrentLinkedQueue<>();
    private final Consumer<Throwable> whenAnyFails;
    /** A plain field, so that it is cleared with no call and no allocation, either of which could throw. */
    @SuppressWarnings("UnusedVariable") // TAKEN reads it
    private volatile int taken;

    private @Nullable List<Runnable> afterwards;

    private record Step(Runnable work, Consumer<Throwable> whenItFails) {}

    /** The handler is run as part of each failed step that has none of its own. */
    SerialExecutor(Consumer<Throwable> whenAnyFails) {
        this.whenAnyFails = whenAnyFails;
    }

    /** Runs steps one at a time, in the order of the calls, and perhaps after this call has returned. */
    void run(Runnable step) {
        run(step, whenAnyFails);
    }

    void run(Runnable step, Consumer<Throwable> whenItFails) {
        steps.add(new Step(step, whenItFails));
        while (!steps.isEmpty() && TAKEN.compareAndSet(this, 0, 1)) {
            List<Runnable> due;
            try {
                for (Step next = steps.poll(); next != null; next = steps.poll()) {
                    attempt(next.work, next.whenItFails);
                }
                due = afterwards;
                afterwards = null;
            } finally {
                taken = 0;
            }
            for (int i = 0; due != null && i < due.size(); i++) {
                attempt(due.get(i), null);
            }
        }
    }

    void after(Runnable action) {
        if (afterwards == null) {
            afterwards = new ArrayList<>();
        }
        afterwards.add(action);
    }

    <T> void complete(CompletableFuture<T> future, T value) {
        after(() -> future.complete(value));
    }

    void fail(CompletableFuture<?> future, Throwable failure) {
        after(() -> future.completeExceptionally(failure));
    }

    <T> void forward(CompletableFuture<T> from, CompletableFuture<T> to) {
        after(() -> Requests.forward(from, to));
    }

    private static void attempt(Runnable work, @Nullable Consumer<Throwable> whenItFails) {
        try {
            work.run();
        } catch (Throwable failure) {
            try {
                if (whenItFails != null) {
                    whenItFails.accept(failure);
                }
                LOG.error("The ZooKeeper backend goes on after a failure", failure);
            } catch (Throwable expected) {
                // The heap is still full. The engine gives up on the answer, and the sweeper removes the node.
            }
        }
    }
}
