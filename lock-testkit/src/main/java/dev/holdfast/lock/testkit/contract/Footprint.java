package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.until;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Prints how threads grow with waiters, how the heap grows with keys, and which threads outlive the lock. */
final class Footprint {
    /** Is printed after each round of keys, so that a test can tell a slow store from a stuck one. */
    static final String PROGRESS = "progress";

    private static final int ROUND = 5_000;

    private Footprint() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        DistributedLock lock = Rig.inChild(arguments);
        churn(lock, "warm", 100, 4); // starts the threads of the pools, which are bounded
        LockHandle hold = lock.acquire(Cases.KEY, Cases.WAIT);
        List<CompletableFuture<LockHandle>> waiters = new ArrayList<>();
        int withTen = threadsWith(10, lock, waiters);
        System.out.println(threadsWith(10_000, lock, waiters) - withTen);
        waiters.forEach(waiter -> waiter.cancel(false));
        waiters.clear();
        hold.close();

        long before = heap();
        int keys = Integer.parseInt(arguments[4]);
        int lanes = keys > 100_000 ? 128 : 4;
        for (int done = 0; done < keys; done += ROUND) {
            churn(lock, "key" + done + "-", Math.min(ROUND, keys - done), lanes);
            System.out.println(PROGRESS);
        }
        System.out.println(heap() - before);

        lock.close();
        try {
            until(() -> ownThreads().isEmpty());
        } finally {
            System.out.println(ownThreads());
            System.exit(0);
        }
    }

    private static int threadsWith(int count, DistributedLock lock, List<CompletableFuture<LockHandle>> waiters) {
        while (waiters.size() < count) {
            waiters.add(lock.acquireAsync(exclusive(Cases.KEY), Duration.ofMinutes(5)));
        }
        until(() -> lock.stats().waiters() == count);
        return ownThreads().size();
    }

    private static void churn(DistributedLock lock, String prefix, int keys, int lanes) {
        Rig.inParallel(lanes, lane -> {
            for (int i = lane; i < keys; i += lanes) {
                get(get(lock.acquireAsync(exclusive(prefix + i), Cases.WAIT)).releaseAsync());
            }
        });
    }

    static long heap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    private static List<String> ownThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("holdfast"))
                .toList();
    }
}
