package dev.holdfast.lock.zookeeper;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Guards all of one store's state. Requests are sent under it, so their order is the order of the changes. Whatever calls
 * the engine is put off until it is released.
 *
 * <p>No thread ever waits for it: a step that finds it taken is left to the thread that has it. A session that has ended
 * runs callbacks while it holds monitors that a sender needs, so to wait there could deadlock.
 */
final class SerialExecutor {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperBackend.class);

    private final Queue<Runnable> steps = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean taken = new AtomicBoolean();
    private List<Runnable> afterwards = new ArrayList<>();

    /** Runs steps one at a time, in the order of the calls, and perhaps after this call has returned. */
    void run(Runnable step) {
        steps.add(step);
        while (!steps.isEmpty() && taken.compareAndSet(false, true)) {
            List<Runnable> due = List.of();
            try {
                for (Runnable next = steps.poll(); next != null; next = steps.poll()) {
                    next.run();
                }
            } catch (RuntimeException e) {
                LOG.error("A step of the ZooKeeper backend failed", e);
            } finally {
                if (!afterwards.isEmpty()) {
                    due = afterwards;
                    afterwards = new ArrayList<>();
                }
                taken.set(false);
            }
            due.forEach(Runnable::run);
        }
    }

    void after(Runnable action) {
        afterwards.add(action);
    }

    <T> void complete(CompletableFuture<T> future, T value) {
        after(() -> future.complete(value));
    }

    void fail(CompletableFuture<?> future, Throwable failure) {
        after(() -> future.completeExceptionally(failure));
    }
}
