package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.zookeeper.Clients.LONG_SESSION;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.acl;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.ZooDefs.Perms;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** It runs alone. ZooKeeper keeps reconfigEnabled for the whole JVM, and members that differ in it elect no leader. */
@Isolated
class ReconfigurationTest extends SideBySide {
    private static final String VOTER = "participant";

    @TempDir
    Path directory;

    @Test
    void holdsAndTheirLineSurviveAReconfigurationThatReplacesTheirServer() throws Exception {
        Quorum quorum =
                clients.closeLater(new Quorum(directory, Map.of("reconfigEnabled", "true"), VOTER, VOTER, VOTER));
        for (int i = 0; i < 3; i++) {
            quorum.peer(i)
                    .getActiveServer()
                    .getZKDatabase()
                    .getDataTree()
                    .setACL("/zookeeper/config", acl(Perms.ALL), 0);
        }
        CuratorFramework tracking = clients.curator(quorum.port(0), builder -> builder.ensembleTracker(true));
        LockHandle hold = clients.lock(tracking).acquire(KEY, WAIT);
        DistributedLock own =
                clients.lock(ZooKeeperBackend.builder(quorum.connectString()), builder -> builder.lease(LONG_SESSION));
        CompletableFuture<LockHandle> next = enqueue(own, exclusive(KEY));
        until(() -> tracking.getZookeeperClient().getCurrentConnectionString().contains(","));

        clients.curator(quorum.port(1), builder -> builder)
                .reconfig()
                .leaving("1")
                .forEnsemble();
        quorum.stop(0);

        own.acquire("other", WAIT).close();
        assertThat(next).isNotDone();
        assertThat(hold.release()).isTrue();
        assertThat(get(next).fencingToken()).isGreaterThan(hold.fencingToken());
    }
}
