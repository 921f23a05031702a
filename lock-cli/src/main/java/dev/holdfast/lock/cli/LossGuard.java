package dev.holdfast.lock.cli;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * Ends the known processes of a tree as soon as its hold is lost. The key is free a 20th of the lease later, and the {@link
 * Supervisor} may spend longer than that in one search for the rest. So this has a thread of its own, and never searches.
 */
final class LossGuard implements AutoCloseable {
    private static final long POLL_NANOS = Duration.ofMillis(20).toNanos();

    private final CompletableFuture<Boolean> ended = new CompletableFuture<>();
    private final Thread thread;
    private volatile boolean closed;

    private LossGuard(BooleanSupplier isHeld, ProcessTree tree, Duration grace) {
        this.thread = new Thread(
                () -> {
                    try {
                        guard(isHeld, tree, grace);
                    } finally {
                        ended.complete(true);
                    }
                },
                "loss-guard");
    }

    static LossGuard start(BooleanSupplier isHeld, ProcessTree tree, Duration grace) {
        LossGuard guard = new LossGuard(isHeld, tree, grace);
        guard.thread.start();
        return guard;
    }

    /** It signals nothing after this has returned, so the key's release is not taken for a loss. */
    @Override
    public void close() {
        closed = true;
        LockSupport.unpark(thread);
        ended.join();
    }

    private void guard(BooleanSupplier isHeld, ProcessTree tree, Duration grace) {
        while (isHeld.getAsBoolean()) {
            if (closed) {
                return;
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        long deadline = System.nanoTime() + grace.toNanos();
        tree.terminate(tree.known());
        while (!closed && deadline - System.nanoTime() > 0) {
            LockSupport.parkNanos(deadline - System.nanoTime());
        }
        tree.known().forEach(ProcessHandle::destroyForcibly);
    }
}
