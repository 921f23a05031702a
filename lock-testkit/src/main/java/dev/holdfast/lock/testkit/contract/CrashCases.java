package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.testkit.contract.Exemption.CONNECTION_IS_THE_HOLD;
import static dev.holdfast.lock.testkit.contract.Exemption.EXCLUSIVE_ONLY;
import static dev.holdfast.lock.testkit.contract.Exemption.NO_MINIMUM_HOLD;
import static dev.holdfast.lock.testkit.contract.Exemption.WAITERS_LAST_A_LEASE;
import static dev.holdfast.lock.testkit.contract.Rig.SLACK;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.since;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.ChildJvm;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Holders and waiters that die or freeze. */
interface CrashCases extends Cases {

    @SideBySide
    default void frozenHolderWakesToALostHoldAndKilledOneFreesItsKey() {
        DistributedLock lock = rig().client();
        ChildJvm child = rig().spawn(ChildHolder.class, rig().shortLease(), KEY);
        long frozenToken = Long.parseLong(child.readLine());
        assertThat(lock.tryAcquire(KEY)).isEmpty();
        child.freeze();
        try (LockHandle hold = lock.acquire(KEY, WAIT)) {
            child.send("held?"); // only now: a signal takes time to arrive, so an earlier line could be read before it
            child.thaw();
            assertThat(child.readLine()).as("its first isHeld()").isEqualTo("false");
            assertThat(hold.fencingToken()).as("a fence refuses its write").isGreaterThan(frozenToken);
        }

        long killedToken = Long.parseLong(child.readLine());
        child.kill();
        long killed = System.nanoTime();
        assertThat(lock.acquire(KEY, WAIT).fencingToken()).isGreaterThan(killedToken);
        assertThat(since(killed)).isLessThan(rig().shortLease().plus(SLACK));
    }

    @SideBySide
    default void deadWaitersDelayTheLineOnlyOnce() {
        boolean leaseBound = rig().has(WAITERS_LAST_A_LEASE) || rig().has(CONNECTION_IS_THE_HOLD);
        LockHandle hold = rig().client().acquire(KEY, ZERO);
        DistributedLock live = rig().client();
        List<DistributedLock> doomed = Stream.generate(() -> leaseBound ? rig().shortLived() : rig().client())
                .limit(5)
                .toList();
        doomed.forEach(lock -> rig().enqueue(lock, exclusive(KEY)));
        CompletableFuture<LockHandle> grant = rig().enqueue(live, exclusive(KEY));
        doomed.forEach(lock -> rig().relay(lock).cut());
        long died = System.nanoTime();
        hold.close();
        get(grant);
        assertThat(since(died)).isLessThan(leaseBound ? rig().shortLease().plus(SLACK) : Duration.ofSeconds(5));
    }

    @SideBySide
    default void deadReadersAndPermitHoldersExpireOneByOne() {
        if (rig().refuses(EXCLUSIVE_ONLY, shared(KEY))) {
            return;
        }
        DistributedLock waiter = rig().client();
        DistributedLock live = rig().shortLived();
        DistributedLock doomed = rig().shortLived();
        doomed.acquire(shared(KEY), WAIT);
        doomed.acquire(permit("bank", 2), WAIT);
        LockHandle reader = live.acquire(shared(KEY), WAIT);
        LockHandle livePermit = live.acquire(permit("bank", 2), WAIT);
        CompletableFuture<LockHandle> writer = rig().enqueue(waiter, exclusive(KEY));
        rig().relay(doomed).cut();

        waiter.acquire(permit("bank", 2), WAIT);
        until(() -> waiter.inspect(KEY).holders().size() == 1);
        Optional<LockHandle> third = waiter.tryAcquire(permit("bank", 2), ZERO);
        livePermit.ensureHeld();
        assertThat(third).isEmpty();
        assertThat(writer).isNotDone();
        assertThat(livePermit.release()).isTrue();
        assertThat(reader.release()).isTrue();
        get(writer).close();
    }

    @SideBySide
    default void minimumHoldOutlastsACrash() {
        Duration minimum = rig().shortLease().multipliedBy(2);
        if (rig().refuses(NO_MINIMUM_HOLD, exclusive(KEY).holdAtLeast(minimum))) {
            return;
        }
        DistributedLock other = rig().client();
        DistributedLock doomed = rig().shortLived();
        long start = System.nanoTime();
        doomed.acquire(exclusive(KEY).holdAtLeast(minimum), WAIT);
        rig().relay(doomed).cut();
        other.acquire(KEY, WAIT);
        assertThat(since(start)).isGreaterThan(minimum.minusMillis(5));
    }
}
