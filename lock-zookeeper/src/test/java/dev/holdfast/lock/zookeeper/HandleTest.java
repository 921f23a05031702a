package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.ensemble.fixed.FixedEnsembleProvider;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;

/** Holds end with the handle of their session, whoever closes it. */
class HandleTest extends SideBySide {

    /** The tracker changes the provider's addresses like this, and Curator acts on it at the next event of the link. */
    @Test
    void holdIsLostBeforeCuratorClosesItsLiveSessionForNewAddresses() {
        FaultRelay relay = clients.relay();
        FixedEnsembleProvider provider = new FixedEnsembleProvider("127.0.0.1:" + relay.route(PORT), false);
        LockHandle hold = holdOn(clients.curator(PORT, builder -> builder.ensembleProvider(provider)));
        CompletableFuture<Boolean> overlapped = overlapWith(hold);

        provider.setConnectionString(SERVER.connectString());
        relay.dropConnections();

        assertThat(get(overlapped)).isFalse();
    }

    @Test
    void holdIsLostBeforeTheApplicationClosesItsClient() {
        CuratorFramework client = clients.curator(PORT, builder -> builder);
        LockHandle hold = holdOn(client);
        CompletableFuture<Boolean> overlapped = overlapWith(hold);

        client.close();

        assertThat(hold.isHeld()).isFalse();
        assertThat(get(overlapped)).isFalse();
    }

    @Test
    void holderIsToldWhenTheClientBehindANamespaceViewIsClosed() {
        CuratorFramework client = clients.curator(PORT, builder -> builder);
        LockStore store = clients.store(ZooKeeperBackend.builder(client.usingNamespace(null)));
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);

        client.close();

        until(holder.rechecked::isDone);
        assertThat(holder.renew(store)).isInstanceOf(Standing.Gone.class);
    }

    @Test
    void holdIsLostAndItsKeyFreedWhenCuratorGivesUpOnALiveSession() throws Exception {
        CuratorFramework client = clients.curator(PORT, builder -> builder);
        LockHandle hold = holdOn(client);
        CompletableFuture<Boolean> overlapped = overlapWith(hold);

        // The monitor keeps Curator from closing the handle before that counts as ended, so the session outlives it.
        ZooKeeper session = client.getZookeeperClient().getZooKeeper();
        synchronized (session) {
            session.getTestable().injectSessionExpiration();
        }

        assertThat(get(overlapped)).isFalse();
    }

    /** The server frees the key at once then, so the next holder can come before the old one is told. */
    @Test
    void holderIsToldWhenCuratorClosesALiveSession() throws Exception {
        CuratorFramework client = clients.curator(PORT, builder -> builder);
        LockHandle hold = holdOn(client);
        CompletableFuture<Boolean> next = overlapWith(hold);

        client.getZookeeperClient().reset();

        until(() -> next.isDone() && !hold.isHeld());
        assertThat(next).isCompleted();
    }

    @Test
    void clientThatMovesToAnotherChrootTakesNoLockThere() throws Exception {
        clients.admin.create().forPath(clients.base);
        FixedEnsembleProvider provider = new FixedEnsembleProvider(SERVER.connectString() + clients.base);
        CuratorFramework client = clients.curator(PORT, builder -> builder.ensembleProvider(provider));
        ZooKeeperBackend.Builder backend = ZooKeeperBackend.builder(client);
        LockStore store = clients.store(backend);

        provider.setConnectionString(SERVER.connectString());
        client.getZookeeperClient().reset();
        until(client.getZookeeperClient()::isConnected);

        assertThatThrownBy(() -> get(store.join(new TestClaim(KEY)))).hasMessageContaining("moved from the chroot");
        assertThatThrownBy(() -> clients.store(backend)).hasRootCauseInstanceOf(RefusedException.class);
    }

    private LockHandle holdOn(CuratorFramework client) {
        return clients.lock(ZooKeeperBackend.builder(client), builder -> builder.storeTimeout(Duration.ofSeconds(1)))
                .acquire(KEY, WAIT);
    }

    private CompletableFuture<Boolean> overlapWith(LockHandle hold) {
        return enqueue(clients.lock(), exclusive(KEY)).thenApply(granted -> hold.isHeld());
    }
}
