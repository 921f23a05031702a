package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Exemption.EXTRA_ROUND_TRIPS;
import static dev.holdfast.lock.testkit.contract.Rig.SLACK;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.since;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Calls end in time and leave no orphans, whatever the network does. */
interface OutageCases extends Cases {
    Duration STORE_TIMEOUT = Duration.ofMillis(700);

    @SideBySide
    default void unreachableStoreFailsTheBuild() {
        Wiring wiring = new Wiring(rig().address(), WAIT);
        wiring.relay.cut();

        assertThatThrownBy(
                        () -> rig().client(wiring, backend -> backend, builder -> builder.storeTimeout(STORE_TIMEOUT)))
                .isInstanceOf(LockStoreException.class);
    }

    @SideBySide
    default void lazyClientStartsWhileItsStoreIsAwayAndLocksOnceItIsBack() {
        Wiring wiring = new Wiring(rig().address(), WAIT);
        wiring.relay.cut();

        DistributedLock lock = rig().client(
                        wiring,
                        backend -> backend,
                        builder -> builder.storeTimeout(STORE_TIMEOUT).startLazily());

        assertThatThrownBy(() -> lock.tryAcquire(KEY)).isInstanceOf(LockStoreException.class);
        assertThatThrownBy(() -> lock.inspect(KEY)).isInstanceOf(LockStoreException.class);
        CompletableFuture<LockHandle> patient = lock.acquireAsync(exclusive(KEY), Duration.ofMinutes(1));
        wiring.relay.heal();
        LockHandle hold = get(patient);
        assertThat(rig().client().tryAcquire(KEY)).isEmpty();
        assertThat(hold.release()).isTrue();
    }

    @SideBySide
    default void silentStoreIsAnOutageAndNeverBusy() {
        DistributedLock lock = warmClient();
        rig().relay(lock).silence();
        for (Duration timeout : List.of(Duration.ofMillis(500), ZERO)) {
            long start = System.nanoTime();
            assertThatThrownBy(() -> lock.tryAcquire(exclusive(KEY).storeTimeout(STORE_TIMEOUT), timeout))
                    .isInstanceOf(LockStoreException.class)
                    .hasMessageContaining(KEY);
            assertThat(since(start)).isLessThan(STORE_TIMEOUT.plus(SLACK));
        }
    }

    @SideBySide
    default void grantThatLandsAfterItsCallFailedIsWithdrawn() {
        DistributedLock lock = warmClient();
        FaultRelay relay = rig().relay(lock);
        for (Runnable stall : List.<Runnable>of(relay::holdRequests, relay::holdReplies)) {
            stall.run();
            assertThatThrownBy(() -> lock.acquire(exclusive(KEY).storeTimeout(BRIEFLY), ZERO))
                    .isInstanceOf(LockStoreException.class);
            relay.heal();
            until(() -> !relay.hasUndelivered());
            lock.acquire("after", WAIT).close();
            rig().awaitFree(rig().client(), KEY);
        }
    }

    @SideBySide
    default void clientWhoseGrantWasSwallowedNeverWaitsBehindItself() {
        DistributedLock lock = warmClient();
        FaultRelay relay = rig().relay(lock);
        relay.holdReplies();
        CompletableFuture<LockHandle> grant = lock.acquireAsync(exclusive(KEY), WAIT);
        until(relay::hasUndelivered);
        relay.dropConnections();
        relay.heal();
        assertThat(get(grant).release()).isTrue();
        rig().awaitFree(rig().client(), KEY);
    }

    @SideBySide
    default void releaseWhoseReplyWasSwallowedIsClean() {
        DistributedLock lock = warmClient();
        DistributedLock other = rig().client();
        FaultRelay relay = rig().relay(lock);
        LockHandle hold = lock.acquire(KEY, ZERO);
        if (rig().has(EXTRA_ROUND_TRIPS)) {
            relay.delayReplies(Duration.ofSeconds(1)); // the release needs earlier replies to get as far as the store
        } else {
            relay.holdReplies();
        }
        CompletableFuture<Boolean> released = hold.releaseAsync().toCompletableFuture();
        LockHandle next = other.acquire(KEY, WAIT);
        relay.dropConnections();
        relay.heal();
        assertThat(get(released)).isTrue();
        assertThat(next.release()).isTrue();
    }

    @SideBySide
    default void releaseDuringAnOutageReturnsAndIsRetried() {
        DistributedLock lock = warmClient();
        LockHandle hold = lock.acquire(exclusive(KEY).storeTimeout(STORE_TIMEOUT), WAIT);
        rig().relay(lock).silence();
        long start = System.nanoTime();
        hold.close();
        assertThat(since(start)).isLessThan(STORE_TIMEOUT.plus(SLACK));
        rig().relay(lock).dropConnections();
        rig().relay(lock).heal();
        rig().awaitFree(rig().client(), KEY);
    }

    @SideBySide
    default void waiterRidesOutDroppedConnections() {
        DistributedLock lock = rig().client();
        LockHandle hold = rig().client().acquire(KEY, ZERO);
        CompletableFuture<LockHandle> grant = rig().enqueue(lock, exclusive(KEY));
        rig().relay(lock).cut();
        hold.close();
        rig().relay(lock).heal();
        assertThat(get(grant).release()).isTrue();
    }

    @SideBySide
    default void halfOpenConnectionsAreReplacedHoweverPatientAnEarlierCallWas() {
        DistributedLock lock = rig().client(rig().shortLease(), builder -> builder.storeTimeout(SLACK));
        lock.acquire(exclusive("patient").storeTimeout(Duration.ofMinutes(5)), WAIT)
                .close();

        rig().relay(lock).strandConnections();

        assertThat(lock.acquire(KEY, Duration.ofMinutes(1)).release()).isTrue();
    }

    @SideBySide
    default void freeKeyTakesOneRoundTripEachWay() {
        assumeFalse(rig().has(EXTRA_ROUND_TRIPS), "the backend needs more");
        assertThat(roundTripsToTakeAndToRelease()).containsExactly(1L, 1L);
    }

    @SideBySide
    default void freeKeyNeverTakesOverTwelveRoundTripsEachWay() {
        assertThat(roundTripsToTakeAndToRelease()).allMatch(trips -> trips <= 12);
    }

    private List<Long> roundTripsToTakeAndToRelease() {
        DistributedLock lock = warmClient();
        FaultRelay relay = rig().relay(lock);
        relay.delayReplies(Duration.ofMillis(50));
        long takes = Long.MAX_VALUE;
        long releases = Long.MAX_VALUE;
        // The least of several, since a heartbeat of the store's client may fall into any one of them.
        for (int i = 0; i < 5; i++) {
            long before = relay.roundTrips();
            LockHandle hold = lock.acquire(KEY, WAIT);
            long between = relay.roundTrips();
            hold.close();
            takes = Math.min(takes, Math.max(1, between - before));
            releases = Math.min(releases, Math.max(1, relay.roundTrips() - between));
            assertThat(relay.roundTrips()).isGreaterThan(before);
        }
        return List.of(takes, releases);
    }

    private DistributedLock warmClient() {
        DistributedLock lock = rig().client();
        lock.acquire(KEY, WAIT).close();
        return lock;
    }
}
