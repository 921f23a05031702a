package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.acl;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.Quotas;
import org.apache.zookeeper.StatsTrack;
import org.apache.zookeeper.ZooDefs.Perms;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What an operator does to the nodes, their ACLs and their quota, while clients run. */
class OperatorTest extends SideBySide {
    private final String parent = clients.base + '/' + KEY;

    @Test
    void waiterWhoseNodeIsDeletedJustBeforeTheReleaseHoldsTheKeyAlone() throws Exception {
        DistributedLock third = clients.lock();
        LockHandle hold = clients.lock().acquire(KEY, WAIT);
        CompletableFuture<LockHandle> waiter = enqueue(clients.lock(), exclusive(KEY));

        clients.admin.delete().forPath(clients.nodes(KEY).get(1));
        hold.close();

        assertThat(get(waiter).isHeld()).isTrue();
        assertThat(third.tryAcquire(KEY)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void deletedWaiterIsNeverGranted(LockMode mode) throws Exception {
        LockStore holders = clients.store(PORT);
        FaultRelay relay = clients.relay();
        LockStore store = clients.store(relay.route(PORT));
        TestClaim holder = new TestClaim(KEY).join(holders, Standing.Granted.class);
        TestClaim waiter = new TestClaim(KEY, mode).join(store, Standing.Waiting.class);

        relay.holdReplies();
        clients.admin.delete().forPath(clients.nodes(KEY).get(1));
        get(holders.leave(holder, true));
        relay.heal();

        assertToldAndNotGranted(waiter, store);
    }

    @Test
    void deletedReaderIsNotGrantedWithTheReaderAheadOfIt() throws Exception {
        LockStore store = clients.store(PORT);
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);
        TestClaim first = new TestClaim(KEY, LockMode.SHARED).join(store, Standing.Waiting.class);
        TestClaim second = new TestClaim(KEY, LockMode.SHARED).join(store, Standing.Waiting.class);

        clients.admin.delete().forPath(clients.nodes(KEY).get(2));
        get(store.leave(holder, true));

        assertThat(get(first.handedOver)).isPositive();
        assertToldAndNotGranted(second, store);
    }

    /** A new connection gets the events that it missed in the order of its watches, and not in their own. */
    @Test
    void waiterThatWasDeletedWhileItsLinkWasDownIsNotGranted() throws Exception {
        LockStore holders = clients.store(PORT);
        FaultRelay relay = clients.relay();
        LockStore store = clients.store(relay.route(PORT));
        List<TestClaim> holds = new ArrayList<>();
        List<TestClaim> waiters = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            holds.add(new TestClaim(KEY + i).join(holders, Standing.Granted.class));
            waiters.add(new TestClaim(KEY + i).join(store, Standing.Waiting.class));
        }

        relay.cut();
        for (TestClaim hold : holds) {
            clients.admin.delete().forPath(clients.nodes(hold.key()).get(1));
            get(holders.leave(hold, true));
        }
        relay.heal();

        waiters.forEach(waiter -> assertToldAndNotGranted(waiter, store));
    }

    /** The engine stops repeating a leave after a lease and a minute, so the store must not count on it. */
    @Test
    void releaseThatWasDeniedFreesTheKeyOnceItIsAllowed() throws Exception {
        LockStore store = clients.store(PORT);
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);
        CompletableFuture<LockHandle> next = enqueue(clients.lock(), exclusive(KEY));

        allow(Perms.ALL & ~Perms.DELETE, parent);
        assertThatThrownBy(() -> get(store.leave(holder, true))).hasMessageContaining("NoAuth");
        allow(Perms.ALL, parent);

        until(next::isDone);
        assertThat(get(next).release()).isTrue();
    }

    @Test
    void releaseThatWasDeniedIsCarriedOutAfterTheLockHasClosed() throws Exception {
        DistributedLock lock = clients.lock(
                ZooKeeperBackend.builder(clients.admin), builder -> builder.storeTimeout(Duration.ofMillis(200)));
        lock.acquire(KEY, WAIT);

        allow(Perms.ALL & ~Perms.DELETE, parent);
        lock.close();
        assertThat(clients.nodes(KEY)).hasSize(1);
        allow(Perms.ALL, parent);

        until(() -> clients.nodes(KEY).isEmpty());
    }

    @Test
    void nodeThatMayNotBeReadHarmsNoRenewalAndNoList() throws Exception {
        LockStore store = clients.store(PORT);
        TestClaim hidden = new TestClaim(KEY).join(store, Standing.Granted.class);
        TestClaim other = new TestClaim("other").join(store, Standing.Granted.class);

        allow(Perms.ADMIN, clients.nodes(KEY).get(0));
        allow(Perms.ALL & ~Perms.READ, parent);
        assertThat(get(store.keys("", 10))).containsExactly("other");
        allow(Perms.ALL & ~Perms.READ, clients.base);

        assertThat(store.renew(List.of(hidden, other))).allMatch(answer -> get(answer) instanceof Standing.Granted);
    }

    @Test
    void fullQuotaRefusesNewClaimsByNameAndLetsHoldsGoOn() throws Exception {
        DistributedLock lock = clients.lock();
        LockHandle hold = lock.acquire(KEY, WAIT);
        CompletableFuture<LockHandle> next = enqueue(clients.lock(), exclusive(KEY));
        StatsTrack limits = new StatsTrack();
        limits.setCountHardLimit(1);
        limits.setByteHardLimit(1);
        clients.admin
                .create()
                .creatingParentsIfNeeded()
                .forPath(Quotas.limitPath(clients.base), limits.getStatsBytes());
        clients.admin.create().forPath(Quotas.statPath(clients.base), new StatsTrack().getStatsBytes());

        assertThatThrownBy(() -> lock.acquire("other", WAIT.multipliedBy(100)))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("Quota");
        assertThatThrownBy(clients::lock)
                .hasCauseInstanceOf(RefusedException.class)
                .hasMessageContaining("hard quota");
        assertThat(hold.release()).isTrue();
        assertThat(get(next).release()).isTrue();
        assertThat(clients.nodes(KEY)).isEmpty();
    }

    private static void assertToldAndNotGranted(TestClaim waiter, LockStore store) {
        get(CompletableFuture.anyOf(waiter.handedOver, waiter.rechecked));
        assertThat(waiter.renew(store)).isInstanceOf(Standing.Gone.class);
        assertThat(waiter.handedOver).isNotDone();
    }

    private void allow(int permissions, String path) throws Exception {
        clients.admin.setACL().withACL(acl(permissions)).forPath(path);
    }
}
