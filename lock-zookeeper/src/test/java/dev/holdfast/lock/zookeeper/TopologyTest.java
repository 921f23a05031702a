package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.zookeeper.Clients.LONG_SESSION;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.FaultRelay;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The servers as they are deployed, and as they change under a running client. */
class TopologyTest extends SideBySide {
    private static final String VOTER = "participant";
    private static final Map<String, String> LOCAL_SESSIONS =
            Map.of("localSessionsEnabled", "true", "localSessionsUpgradingEnabled", "true");

    @TempDir
    Path directory;

    /** The handle picks its first host at random, so there are enough locks for one of them to pick the dead one. */
    @Test
    void lockStartsWhicheverHostDropsEveryPacket() throws Exception {
        FaultRelay dead = clients.relay();
        String servers = "127.0.0.1:" + dead.route(PORT) + ',' + SERVER.connectString();
        dead.silence();

        together(Collections.<Callable<Boolean>>nCopies(8, () -> {
            ZooKeeperBackend backend =
                    ZooKeeperBackend.builder(servers).basePath(clients.base).build();
            try (DistributedLock lock = DistributedLock.over(backend)) {
                return lock.acquire(KEY, WAIT).release();
            }
        }));
    }

    /** By itself the handle would stay for 32 s, and the hold has 23. */
    @Test
    void holdOutlivesAServerThatFallsSilent() {
        FaultRelay relay = clients.relay();
        LockStore store = clients.store(
                ZooKeeperBackend.builder("127.0.0.1:" + relay.route(PORT)), clients.base, Duration.ofSeconds(48));
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);

        relay.strandConnections();

        CompletableFuture<Standing> unanswered = store.renew(List.of(holder)).get(0);
        assertThat(unanswered)
                .failsWithin(Duration.ofSeconds(20))
                .withThrowableThat()
                .withMessageContaining("ConnectionLoss");
        until(() -> catchThrowable(() -> holder.renew(store)) == null);
        assertThat(holder.renew(store)).isInstanceOf(Standing.Granted.class);
    }

    @Test
    void clientFindsARebuiltEnsembleAndItsHoldIsLost() throws Exception {
        Quorum old = quorum(Map.of(), VOTER, VOTER);
        DistributedLock lock = clients.lock(old.port(0), Duration.ofSeconds(4));
        LockHandle hold = lock.acquire(KEY, WAIT);

        old.close();
        for (int member = 0; member < 2; member++) {
            Files.move(directory.resolve("member" + member), directory.resolve("lost" + member));
            old.start(member);
        }

        get(hold.whenLost());
        assertThat(get(lock.acquireAsync(exclusive(KEY), WAIT)).release()).isTrue();
    }

    @Test
    void observersAndLocalSessionsThatUpgradeKeepOneHolder() throws Exception {
        Quorum quorum = quorum(LOCAL_SESSIONS, VOTER, VOTER, "observer");
        LockStore store = clients.store(quorum.port(2));
        DistributedLock onVoter = clients.lock(quorum.port(0), LONG_SESSION);
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);
        CompletableFuture<LockHandle> next = enqueue(onVoter, exclusive(KEY));

        assertThat(holder.renew(store)).isInstanceOf(Standing.Granted.class);
        assertThat(next).isNotDone();
        get(store.leave(holder, true));
        LockHandle hold = get(next);
        TestClaim waiter = new TestClaim(KEY).join(store, Standing.Waiting.class);
        hold.close();
        assertThat(get(waiter.handedOver)).isGreaterThan(hold.fencingToken());
    }

    @Test
    void localSessionsThatCannotUpgradeAreRefusedWithTheSetting() throws Exception {
        Quorum quorum = quorum(Map.of("localSessionsEnabled", "true"), VOTER, VOTER);

        assertThatThrownBy(() -> clients.store(quorum.port(0)))
                .hasCauseInstanceOf(RefusedException.class)
                .hasMessageContaining("localSessionsUpgradingEnabled=true");
    }

    @Test
    void readOnlyServerConfirmsAndGrantsNothingUntilItsQuorumIsBack() throws Exception {
        Quorum quorum = quorum(LOCAL_SESSIONS, VOTER, VOTER);
        LockStore store = clients.store(
                ZooKeeperBackend.builder(clients.curator(quorum.port(0), builder -> builder.canBeReadOnly(true))));
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);

        quorum.stop(1);

        CuratorFramework late = clients.curator(quorum.port(0), builder -> builder.canBeReadOnly(true));
        until(() -> late.getZookeeperClient().getZooKeeper().getState() == ZooKeeper.States.CONNECTEDREADONLY);
        assertThatThrownBy(() -> holder.renew(store)).hasCauseInstanceOf(KeeperException.class);
        assertThatThrownBy(() -> DistributedLock.over(ZooKeeperBackend.of(late)))
                .hasCauseInstanceOf(KeeperException.NotReadOnlyException.class)
                .hasMessageContaining("read-only, since it has no quorum");
        quorum.start(1);
        until(() -> catchThrowable(() -> holder.renew(store)) == null);
        assertThat(holder.renew(store)).isInstanceOf(Standing.Granted.class);
    }

    private Quorum quorum(Map<String, String> settings, String... roles) throws Exception {
        return clients.closeLater(new Quorum(directory, settings, roles));
    }
}
