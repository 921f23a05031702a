package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.FaultRelay;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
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

    @Test
    void holdIsLostBeforeCuratorClosesALiveSession() throws Exception {
        CuratorFramework client = clients.curator(PORT, builder -> builder);
        LockHandle hold = unrenewedHoldOn(client);
        CompletableFuture<Boolean> overlapped = overlapWith(hold);

        client.getZookeeperClient().reset();

        assertThat(get(overlapped)).isFalse();
        assertThat(get(hold.whenLost())).hasMessageContaining("the store no longer has it");
    }

    @Test
    void holdIsLostBeforeTheClientBehindANamespaceViewIsClosed() {
        CuratorFramework client = clients.curator(PORT, builder -> builder);
        LockHandle hold = unrenewedHoldOn(client.usingNamespace(null));
        CompletableFuture<Boolean> overlapped = overlapWith(hold);

        client.close();

        assertThat(get(overlapped)).isFalse();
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

    /** No renewal tells this holder of its loss, as when the lock's threads are late. */
    private LockHandle unrenewedHoldOn(CuratorFramework client) {
        LockBackend backend =
                ZooKeeperBackend.builder(client).basePath(clients.base).build();
        return clients.closeLater(DistributedLock.builder(settings -> withoutRenewals(backend.open(settings)))
                        .storeTimeout(Duration.ofSeconds(1))
                        .build())
                .acquire(KEY, WAIT);
    }

    private static LockStore withoutRenewals(LockStore store) {
        InvocationHandler calls = (proxy, method, arguments) -> method.getName().equals("renew")
                ? Collections.nCopies(((List<?>) arguments[0]).size(), new CompletableFuture<Standing>())
                : method.invoke(store, arguments);
        return (LockStore)
                Proxy.newProxyInstance(LockStore.class.getClassLoader(), new Class<?>[] {LockStore.class}, calls);
    }

    private CompletableFuture<Boolean> overlapWith(LockHandle hold) {
        return enqueue(clients.lock(), exclusive(KEY)).thenApply(granted -> hold.isHeld());
    }
}
