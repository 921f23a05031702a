package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.testkit.contract.Rig.fork;
import static dev.holdfast.lock.testkit.contract.Rig.until;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Has 10,000 virtual threads wait for a key. In the tests' JVM, collecting their stacks would pause every renewal. */
final class VirtualWaiters {
    static final int COUNT = 10_000;

    private VirtualWaiters() {}

    public static void main(String[] arguments) {
        try {
            String key = arguments[4];
            Rig rig = Rig.ofParent(arguments);
            DistributedLock lock = rig.client();
            LockHandle hold = lock.acquire(key, Cases.WAIT);
            rig.relay(lock).delayReplies(Duration.ofMillis(100));
            List<CompletableFuture<Boolean>> waiters = Stream.generate(() ->
                            fork(() -> lock.acquire(key, Duration.ofMinutes(2)).release()))
                    .limit(COUNT)
                    .toList();
            // With a few carriers, they can all be waiting at once only if none keeps its carrier.
            until(() -> lock.stats().waiters() == COUNT);
            System.out.println("waiting");
            rig.relay(lock).heal();
            hold.close();
            System.out.println("released " + waiters.stream().filter(Rig::get).count());
        } catch (Throwable e) {
            System.out.println(e);
        }
        System.exit(0);
    }
}
