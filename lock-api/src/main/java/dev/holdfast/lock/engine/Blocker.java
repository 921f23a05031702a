package dev.holdfast.lock.engine;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;

/**
 * Blocks a caller's thread. {@link CompletableFuture#get} must not: on a worker of the common pool it runs other tasks
 * meanwhile, and those would re-enter the holds of the waiting thread.
 */
public final class Blocker implements ForkJoinPool.ManagedBlocker {
    private final CountDownLatch done = new CountDownLatch(1);
    private final long nanos;

    private Blocker(long nanos) {
        this.nanos = nanos;
    }

    /** Waits for {@code signal} for {@code nanos} at most. */
    public static void await(CompletableFuture<?> signal, long nanos) throws InterruptedException {
        if (!signal.isDone()) {
            Blocker blocker = new Blocker(nanos);
            signal.thenRun(blocker.done::countDown);
            ForkJoinPool.managedBlock(blocker);
        }
    }

    @Override
    public boolean block() throws InterruptedException {
        done.await(nanos, TimeUnit.NANOSECONDS);
        return true;
    }

    @Override
    public boolean isReleasable() {
        return done.getCount() == 0;
    }
}
