package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Exemption.CONNECTION_IS_THE_HOLD;
import static dev.holdfast.lock.testkit.contract.Rig.assertFree;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.throughout;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The holder knows first, and loss is final. */
interface LossCases extends Cases {

    @SideBySide
    default void cutOffHolderKnowsBeforeAnyoneElseIsGranted() {
        DistributedLock other = rig().client();
        DistributedLock lock = rig().shortLived();
        LockHandle hold = lock.acquire(KEY, WAIT);
        rig().relay(lock).silence();
        LockHandle next = other.acquire(KEY, WAIT);
        assertThat(hold.isHeld()).isFalse();
        assertThat(get(hold.whenLost()).key()).isEqualTo(KEY);
        assertThat(next.fencingToken()).isGreaterThan(hold.fencingToken());
        rig().relay(lock).heal();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
        assertThat(lock.tryAcquire(KEY, BRIEFLY)).isEmpty();
        assertThat(next.release()).isTrue();
    }

    @SideBySide
    default void deadlineCountsFromWhenTheRequestWasSent() {
        DistributedLock other = rig().client();
        DistributedLock lock = rig().shortLived();
        FaultRelay relay = rig().relay(lock);
        lock.acquire(KEY, WAIT).close();
        // The delays of a write's several replies add up, and no grant is handed out with under half its lease.
        boolean addsUp = rig().has(Exemption.EXTRA_ROUND_TRIPS) && !rig().has(Exemption.CONNECTION_IS_THE_HOLD);
        relay.delayReplies(rig().shortLease().dividedBy(addsUp ? 10 : 5));
        LockHandle hold = lock.acquire(KEY, WAIT);
        relay.silence();
        other.acquire(KEY, WAIT);
        assertThat(hold.isHeld()).isFalse();
    }

    @SideBySide
    default void lateRenewalDoesNotBringAHoldBack() throws InterruptedException {
        DistributedLock other = rig().client();
        DistributedLock lock = rig().shortLived();
        LockHandle hold = lock.acquire(KEY, WAIT);
        rig().relay(lock).holdRequests();
        other.acquire(KEY, WAIT).close();
        rig().relay(lock).heal();
        throughout(BRIEFLY, () -> {
            assertThat(hold.isHeld()).isFalse();
            assertFree(other, KEY);
        });
        assertThat(hold.release()).isFalse();
    }

    @SideBySide
    default void grantWhoseReplyOutlastsTheLeaseIsNotHandedOut() {
        DistributedLock other = rig().client();
        DistributedLock lock = rig().shortLived();
        FaultRelay relay = rig().relay(lock);
        lock.acquire(KEY, WAIT).close();
        relay.holdReplies();
        CompletableFuture<LockHandle> late = lock.acquireAsync(exclusive(KEY), Duration.ofMinutes(1));
        until(relay::hasUndelivered);
        relay.holdRequests();
        LockHandle next = other.acquire(KEY, WAIT);
        relay.heal();
        assertThat(other.tryAcquire(exclusive(KEY).nonReentrant(), BRIEFLY)).isEmpty();
        assertThat(late).isNotDone();
        next.close();
        assertThat(get(late).fencingToken()).isGreaterThan(next.fencingToken());
    }

    @SideBySide
    default void outageMuchShorterThanTheLeaseLosesNothing() throws InterruptedException {
        Duration lease = rig().shortLease().multipliedBy(3);
        DistributedLock lock = rig().client(lease, unused -> {});
        FaultRelay relay = rig().relay(lock);
        LockHandle hold = lock.acquire(KEY, WAIT);
        LockHandle first = lock.acquire("other", WAIT);
        relay.silence();
        until(relay::hasUndelivered); // a renewal
        if (!rig().has(CONNECTION_IS_THE_HOLD)) {
            relay.dropConnections();
        }
        relay.heal();
        assertThat(first.release()).isTrue();
        LockHandle second = lock.acquire("other", WAIT);
        throughout(lease, () -> {
            hold.ensureHeld();
            second.ensureHeld();
        });
        assertThat(hold.release()).isTrue();
        assertThat(second.release()).isTrue();
    }

    @SideBySide
    default void lostClaimIsNeverPassedToAWaitingThread() {
        DistributedLock other = rig().client();
        DistributedLock lock = rig().shortLived();
        LockHandle hold = lock.acquire(KEY, WAIT);
        CompletableFuture<LockHandle> local = lock.acquireAsync(exclusive(KEY), Duration.ofMinutes(1));
        rig().relay(lock).silence();
        LockHandle next = other.acquire(KEY, WAIT);
        assertThat(hold.release()).isFalse();
        rig().relay(lock).heal();
        assertThat(other.tryAcquire(exclusive(KEY).nonReentrant(), BRIEFLY)).isEmpty();
        assertThat(local).isNotDone();
        next.close();
        assertThat(get(local).fencingToken()).isGreaterThan(next.fencingToken());
    }
}
