package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.testkit.contract.Rig.throughout;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Fills its own heap for a moment while threads lock in a loop, and prints how far the client then gets. */
final class OutOfMemory {
    static final List<String> OPTIONS = List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx64m");
    static final int KEYS = 3;

    private static final int THREADS = 4;
    private static final long FULL_FOR = Duration.ofMillis(300).toNanos();

    private final AtomicIntegerArray grants = new AtomicIntegerArray(THREADS);
    private final AtomicInteger errors = new AtomicInteger();
    private final DistributedLock lock;
    private final Duration lease;
    private volatile boolean stopped;
    private volatile @Nullable Throwable lastFailure;

    @SuppressWarnings("UnusedVariable") // it keeps the heap full
    private volatile Object @Nullable [] ballast;

    private OutOfMemory(String[] arguments) throws ReflectiveOperationException {
        this.lease = Duration.parse(arguments[3]);
        // The relay's threads would share the heap, and their failure would be the network's.
        this.lock = Rig.ofParent(arguments).unrelayed(lease, builder -> builder.storeTimeout(lease.dividedBy(4)));
    }

    public static void main(String[] arguments) {
        try {
            new OutOfMemory(arguments).run(arguments[4]);
        } catch (Throwable e) {
            System.out.println(e);
        }
        System.exit(0);
    }

    private void run(String key) throws InterruptedException, IOException {
        List<Thread> threads = IntStream.range(0, THREADS)
                .mapToObj(index -> new Thread(() -> lockInALoop(index, key + index % KEYS), "caller-" + index))
                .toList();
        threads.forEach(Thread::start);
        awaitGrants();
        while (errors.get() == 0) {
            fillHeap();
        }
        System.out.println("the heap was full");

        awaitGrants();
        stopped = true;
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println("every thread has locked again");
        try (LockHandle hold = lock.acquire(key, Cases.WAIT)) {
            throughout(lease, hold::ensureHeld);
        }
        System.out.println("a new hold was renewed");

        if (new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine() != null) {
            System.out.println(
                    lock.stats().holds() + " holds and " + lock.stats().waiters() + " waiters");
        }
    }

    private void lockInALoop(int index, String key) {
        while (!stopped) {
            try (LockHandle unused = lock.acquire(key, lease)) {
                grants.incrementAndGet(index);
            } catch (OutOfMemoryError e) {
                errors.incrementAndGet();
            } catch (Throwable expected) {
                lastFailure = expected; // a failed call, or a lost hold
            }
            LockSupport.parkNanos(2_000_000);
        }
    }

    private void awaitGrants() {
        int[] before = IntStream.range(0, THREADS).map(grants::get).toArray();
        try {
            until(() -> IntStream.range(0, THREADS).allMatch(index -> grants.get(index) > before[index] + 20));
        } catch (RuntimeException e) {
            new AssertionError("Grants went from " + Arrays.toString(before) + " to " + grants, lastFailure)
                    .printStackTrace(System.err);
            Thread.getAllStackTraces()
                    .forEach((thread, stack) -> System.err.println(thread + " " + Arrays.toString(stack)));
            throw e;
        }
    }

    /** With bytes, which no collection has to scan, and in few steps, each of which makes every thread collect. */
    private void fillHeap() {
        int size = 1 << 20;
        for (long fullAt = 0; size > 1 || System.nanoTime() - fullAt < FULL_FOR; ) {
            try {
                ballast = size > 1 ? new Object[] {ballast, new byte[size]} : new Object[] {ballast};
            } catch (OutOfMemoryError e) {
                fullAt = size > 1 ? System.nanoTime() : fullAt;
                size = Math.max(1, size / 128);
            }
        }
        ballast = null;
    }
}
