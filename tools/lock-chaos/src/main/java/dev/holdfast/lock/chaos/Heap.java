package dev.holdfast.lock.chaos;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * Fills a worker's heap for a moment, and keeps the worker's own code out of that moment, so that only the library
 * meets the {@link OutOfMemoryError} and the history stays whole.
 *
 * <p>A thread is <em>sheltered</em> from {@link #enter} to {@link #leave}. A spike waits until no thread is, and none
 * can enter until it is over. Threads leave for calls to the library and for sleeps. Entering and leaving allocate
 * nothing, so what a call returned or threw always reaches its caller. This object's monitor guards both fields.
 */
final class Heap {
    private static final int[] BLOCK_SIZES = {512 * 1_024, 16 * 1_024, 256};

    private int sheltered;
    private volatile boolean spiking;

    static boolean ranOut(Throwable failure) {
        Throwable cause = failure.getCause();
        return failure instanceof OutOfMemoryError || (cause != null && ranOut(cause));
    }

    synchronized void enter() {
        while (spiking) {
            await();
        }
        sheltered++;
    }

    synchronized void leave() {
        sheltered--;
        notifyAll();
    }

    /** Makes a call outside the shelter. */
    <T> T exposed(Supplier<T> call) {
        leave();
        try {
            return call.get();
        } finally {
            enter();
        }
    }

    void sleep(long millis) {
        leave();
        LockSupport.parkNanos(millis * 1_000_000);
        enter();
    }

    /** Keeps the heap full for {@code millis}, and returns how often that thread's own allocations failed. */
    int spike(long millis, Runnable beforeFilling) {
        synchronized (this) {
            spiking = true;
            while (sheltered > 0) {
                await();
            }
        }
        try {
            beforeFilling.run();
            return fill(TimeUnit.MILLISECONDS.toNanos(millis), ThreadLocalRandom.current());
        } finally {
            synchronized (this) {
                spiking = false;
                notifyAll();
            }
        }
    }

    boolean isSpiking() {
        return spiking;
    }

    /** Once the heap is full it gives back a little now and then, so that calls fail at all depths. */
    private static int fill(long nanos, ThreadLocalRandom random) {
        byte[][] ballast = new byte[16_384][];
        int blocks = 0;
        int failures = 0;
        long end = System.nanoTime();
        LockSupport.parkNanos(random.nextInt(2)); // links both calls while there is memory to do it
        while (blocks < ballast.length && (failures < BLOCK_SIZES.length || System.nanoTime() - end < 0)) {
            try {
                ballast[blocks] = new byte[BLOCK_SIZES[Math.min(failures, BLOCK_SIZES.length - 1)]];
                blocks++;
            } catch (OutOfMemoryError full) {
                if (++failures == BLOCK_SIZES.length) {
                    end = System.nanoTime() + nanos;
                } else if (failures > BLOCK_SIZES.length) {
                    for (int i = random.nextInt(16); i > 0 && ballast[blocks - 1].length == BLOCK_SIZES[2]; i--) {
                        ballast[--blocks] = null;
                    }
                    LockSupport.parkNanos(40_000_000);
                }
            }
        }
        return failures;
    }

    @SuppressWarnings("WaitNotInLoop") // its callers loop
    private void await() {
        try {
            wait();
        } catch (InterruptedException e) {
            throw new IllegalStateException("Nothing interrupts a worker's threads", e);
        }
    }
}
