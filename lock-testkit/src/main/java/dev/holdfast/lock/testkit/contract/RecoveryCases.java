package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Rig.fork;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.ChildJvm;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Nothing that is thrown stops a client, and no call harms another. */
interface RecoveryCases extends Cases {

    @SideBySide
    default void errorAtAnyRequestLosesNoHoldAndLeavesNoClaim() {
        Tap tap = new Tap();
        Duration lease = rig().shortLease().multipliedBy(3);
        DistributedLock lock = rig().tapped(tap, lease, unused -> {});
        DistributedLock other = rig().client();
        for (String verb : List.of("join", "renew", "leave")) {
            LockHandle bystander = lock.acquire("bystander", WAIT);
            for (boolean sent : List.of(false, true)) {
                tap.throwOnce(verb, sent, new OutOfMemoryError("thrown on purpose"));

                try (LockHandle hold = lock.acquire(KEY, WAIT)) {
                    hold.confirm();
                }

                assertThat(tap.hasThrown()).isTrue();
                rig().awaitFree(other, KEY);
            }
            assertThat(bystander.release()).isTrue();
        }
    }

    @SideBySide
    default void clientWorksAgainAfterItsHeapWasFull() {
        DistributedLock other = rig().client();
        Duration lease = rig().shortLease().multipliedBy(2);
        ChildJvm child = rig().spawn(OutOfMemory.OPTIONS, OutOfMemory.class, lease, KEY);

        assertThat(child.readLine()).isEqualTo("the heap was full");
        assertThat(child.readLine()).isEqualTo("every thread has locked again");
        assertThat(child.readLine()).isEqualTo("a new hold was renewed");

        for (int key = 0; key < OutOfMemory.KEYS; key++) {
            rig().awaitFree(other, KEY + key);
        }
        child.send("stats");
        assertThat(child.readLine()).isEqualTo("0 holds and 0 waiters");
    }

    @SideBySide
    default void threadsInheritNothingFromTheCallerThatStartsThem() {
        InheritableThreadLocal<String> tenant = new InheritableThreadLocal<>();
        ClassLoader loader = new ClassLoader(getClass().getClassLoader()) {};
        Queue<String> seen = new ConcurrentLinkedQueue<>();
        Runnable look = () -> seen.add(Objects.requireNonNullElse(tenant.get(), "nothing"));

        get(fork(() -> {
                    tenant.set("acme");
                    Thread.currentThread().setContextClassLoader(loader);
                    DistributedLock lock = rig().client(builder -> builder.listener(event -> look.run()));
                    LockHandle ahead = lock.acquire(KEY, WAIT);
                    CompletableFuture<LockHandle> next = lock.acquireAsync(
                                    exclusive(KEY).holdAtMost(BRIEFLY), WAIT)
                            .whenComplete((hold, failure) -> look.run());
                    ahead.close();
                    return next;
                })
                .thenCompose(next -> next)
                .thenCompose(LockHandle::whenLost));

        until(() -> seen.size() == 5);
        assertThat(seen).containsOnly("nothing");
        assertThat(Thread.getAllStackTraces().keySet())
                .filteredOn(thread -> thread.getName().startsWith("holdfast"))
                .isNotEmpty()
                .noneMatch(thread -> thread.getContextClassLoader() == loader);
    }

    @SideBySide
    default void lostHoldThatNobodyCanReachIsForgotten() {
        assertThat(rig().spawn(DroppedHold.class, Rig.LONG_LEASE, KEY).readLine())
                .isEqualTo("released true");
    }
}
