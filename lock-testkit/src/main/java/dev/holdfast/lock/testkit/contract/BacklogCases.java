package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.testkit.contract.Exemption.EXCLUSIVE_ONLY;
import static dev.holdfast.lock.testkit.contract.Rig.assertFree;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.since;
import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.testkit.ChildJvm;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;

/** However many calls of a client wait for a key, the store sees a few claims, and the calls keep their order. */
interface BacklogCases extends Cases {
    int PLACES = 32;
    Duration PATIENTLY = Duration.ofMinutes(5);

    @SideBySide
    default void backlogOfEveryKindCostsTheStoreAFewClaims() {
        DistributedLock other = rig().client();
        List<LockRequest> kinds = rig().has(EXCLUSIVE_ONLY)
                ? List.of(exclusive(KEY).holdAtMost(PATIENTLY))
                : List.of(exclusive(KEY).holdAtMost(PATIENTLY), shared(KEY), permit(KEY, 5), permit(KEY, 500));
        Tap tap = new Tap();
        DistributedLock lock = rig().tapped(tap, Rig.LONG_LEASE, unused -> {});
        for (LockRequest kind : kinds) {
            LockHandle ahead = other.acquire(KEY, WAIT);
            long before = tap.requests.get();
            long start = System.nanoTime();
            List<CompletableFuture<Boolean>> calls = IntStream.range(0, 1_000)
                    .mapToObj(i -> lock.acquireAsync(kind, PATIENTLY).thenCompose(LockHandle::releaseAsync))
                    .toList();

            assertThat(tap.requests.get() - before)
                    .as("requests for 1,000 calls of %s", kind)
                    .isBetween(1L, PLACES * (2 + 2 * since(start).toSeconds()));
            lock.acquire("other", WAIT).close();
            ahead.close();
            assertThat(calls).allMatch(Rig::get);
        }
        rig().awaitFree(other, KEY);
    }

    @SideBySide
    default void backlogOfMixedModesIsServedInOrder() {
        if (rig().refuses(EXCLUSIVE_ONLY, shared(KEY))) {
            return;
        }
        LockHandle ahead = rig().client().acquire(KEY, WAIT);
        DistributedLock lock = rig().client();
        List<LockRequest> kinds = List.of(exclusive(KEY), shared(KEY), permit(KEY, 2));
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<Boolean>> calls = new ArrayList<>();
        for (int i = 0; i < 45; i++) {
            int group = i;
            for (int call = group % 15 == 0 ? 70 : 1; call > 0; call--) {
                calls.add(lock.acquireAsync(kinds.get(group % 3), PATIENTLY).thenCompose(hold -> {
                    order.add(group);
                    return hold.releaseAsync();
                }));
            }
        }

        ahead.close();

        assertThat(calls).allMatch(Rig::get);
        assertThat(order).isSorted();
    }

    @SideBySide
    default void limitOfOneReaderEndsOnlyItsOwnHold() {
        if (rig().refuses(EXCLUSIVE_ONLY, shared(KEY))) {
            return;
        }
        DistributedLock other = rig().client();
        DistributedLock lock = rig().client();
        LockHandle ahead = other.acquire(KEY, WAIT);
        CompletableFuture<LockHandle> limited = lock.acquireAsync(shared(KEY).holdAtMost(BRIEFLY), WAIT);
        CompletableFuture<LockHandle> unlimited = lock.acquireAsync(shared(KEY), WAIT);
        ahead.close();

        get(get(limited).whenLost());

        get(unlimited).confirm();
        assertThat(other.tryAcquire(KEY)).isEmpty();
        assertThat(get(unlimited).release()).isTrue();
        assertFree(other, KEY);
    }

    /** The measuring is done by {@link Backlog}, which also prints the rates at which the lines drained. */
    @SideBySide
    @Tag("scale")
    @Timeout(value = 1, unit = HOURS)
    default void quarterOfAMillionCallsCostWhatAHundredDo() {
        for (LockMode mode : rig().has(EXCLUSIVE_ONLY) ? List.of(LockMode.EXCLUSIVE) : List.of(LockMode.values())) {
            ChildJvm child = rig().spawn(Backlog.OPTIONS, Backlog.class, Duration.ofSeconds(30), mode.name());

            long withFew = Long.parseLong(child.readLine());
            assertThat(Long.parseLong(child.readLine()))
                    .as("requests of %s waiters", mode)
                    .isLessThan(2 * withFew + 2);
            assertThat(Long.parseLong(child.readLine()))
                    .as("bytes for each, after an outage")
                    .isLessThan(2_000);
            assertThat(child.readLine()).isEqualTo("another key was served");
            assertThat(child.nextLine(Duration.ofMinutes(15))).contains("all were served");
        }
    }
}
