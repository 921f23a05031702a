package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.acl;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest extends OnOneServer {
    @Test
    void nodesHaveTheDocumentedFormat() throws Exception {
        DistributedLock lock = clients.lock(
                ZooKeeperBackend.builder(clients.admin),
                builder -> builder.namespace("eu/west").application("shop"));
        LockHandle hold = lock.acquire("a b/é", WAIT);
        lock.acquire(shared(".."), WAIT);
        lock.acquire(permit("bank", 5), WAIT);

        String node = clients.nodes("@eu%2Fwest/a%20b%2F%C3%A9").get(0);
        assertThat(node).matches(".*/_c_[0-9a-z.]+-v1x-lock-0000000000");
        assertThat(new String(clients.admin.getData().forPath(node), UTF_8)).matches("shop@.*/.+");
        assertThat(hold.fencingToken())
                .isEqualTo(64 * clients.admin.checkExists().forPath(node).getCzxid());
        assertThat(clients.nodes("@eu%2Fwest/%2E.")).singleElement().asString().endsWith("-v1s-lock-0000000000");
        assertThat(clients.nodes("@eu%2Fwest/bank")).singleElement().asString().endsWith("-v1p5-lock-0000000000");
        assertThat(lock.list("", 10)).extracting(KeyStatus::key).containsExactly("..", "a b/é", "bank");
        assertThat(clients.lock().list("", 10)).isEmpty();
    }

    @Test
    void clientsNamespaceAndAChrootLeadToTheSameNodes() throws Exception {
        CuratorFramework client = clients.curator(server.port(), builder -> builder.namespace("team/apps"));
        DistributedLock chrooted = clients.lock(ZooKeeperBackend.builder(chrootAt("/team/apps")), builder -> builder);
        LockHandle hold = clients.lock(client).acquire(KEY, WAIT);

        assertThat(client.getChildren().forPath(clients.base + '/' + KEY)).hasSize(1);
        assertThat(clients.nodes(KEY)).isEmpty();
        CompletableFuture<LockHandle> next = enqueue(chrooted, exclusive(KEY));
        hold.close();
        assertThat(get(next).release()).isTrue();
    }

    @Test
    void rootServesAsABasePath() {
        try (DistributedLock lock = DistributedLock.over(
                ZooKeeperBackend.builder(clients.admin).basePath("/").build())) {
            lock.acquire("zookeeper", WAIT);

            assertThat(lock.list("zoo", 10)).extracting(KeyStatus::key).containsExactly("zookeeper");
        }
    }

    @Test
    void clientsAclIsOnEveryNodeAndKeepsOthersOut() throws Exception {
        CuratorFramework client = clients.curator(
                server.port(),
                builder -> builder.authorization("digest", "shop:hunter2".getBytes(UTF_8))
                        .aclProvider(always(Ids.CREATOR_ALL_ACL)));
        clients.lock(client).acquire(KEY, WAIT);

        String parent = clients.base + '/' + KEY;
        String node = parent + '/' + client.getChildren().forPath(parent).get(0);
        for (String path : List.of(clients.base, parent, node)) {
            assertThat(client.getACL().forPath(path))
                    .singleElement()
                    .matches(acl -> acl.getId().getId().startsWith("shop:"));
        }
        assertThatThrownBy(clients::lock)
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("may not create, read and delete nodes under " + clients.base);
    }

    @Test
    void createReadAndDeleteAreAllTheRightsThatItNeeds() {
        List<ACL> least = acl(Perms.CREATE | Perms.READ | Perms.DELETE);
        DistributedLock lock = clients.lock(
                ZooKeeperBackend.builder(clients.curator(server.port(), builder -> builder.aclProvider(always(least)))),
                DistributedLock.Builder::strictOrder);
        LockHandle hold = lock.acquire(exclusive(KEY).nonReentrant(), WAIT);
        List<CompletableFuture<LockHandle>> line =
                List.of(enqueue(lock, exclusive(KEY)), enqueue(lock, exclusive(KEY)));

        hold.close();

        line.forEach(grant -> assertThat(get(grant).release()).isTrue());
    }

    @Test
    void keyThatTheClientMayNotWriteIsRefusedWithTheCause() throws Exception {
        DistributedLock lock = clients.lock();
        clients.admin.create().withACL(acl(Perms.READ)).forPath(clients.base + '/' + KEY);

        assertThatThrownBy(() -> lock.acquire(KEY, WAIT.multipliedBy(100)))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("NoAuth");
    }

    @Test
    void applicationsClientOutlivesTheLock() throws Exception {
        DistributedLock lock = clients.lock(clients.admin);
        lock.acquire(KEY, WAIT);

        lock.close();

        assertThat(clients.nodes(KEY)).isEmpty();
    }

    @Test
    void clientThatWasNotStartedFailsTheBuild() {
        try (CuratorFramework client = CuratorFrameworkFactory.newClient(server.connectString(), new RetryOneTime(1))) {
            assertThatThrownBy(() -> clients.lock(client))
                    .isInstanceOf(LockStoreException.class)
                    .hasMessageContaining("LATENT");
        }
    }

    @Test
    void missingChrootFailsTheBuild() {
        assertThatThrownBy(() -> DistributedLock.over(ZooKeeperBackend.of(server.connectString() + "/missing")))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("chroot");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " ", "localhost:port", "localhost:99999", "localhost:2181/a//b"})
    void badConnectStringIsRefused(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ZooKeeperBackend.of(text))
                .withMessageContaining('"' + text + '"');
    }

    @ParameterizedTest
    @ValueSource(strings = {"shop:hunter2@localhost:2181", "shop:hunter2/x@localhost:2181"})
    void passwordInAConnectStringIsNotRepeated(String connectString) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ZooKeeperBackend.of(connectString))
                .withMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "locks", "/a//b", "/a/../b"})
    void badBasePathIsRefused(String path) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ZooKeeperBackend.builder(clients.admin).basePath(path))
                .withMessageContaining('"' + path + '"');
    }

    private String chrootAt(String path) throws Exception {
        clients.admin.create().creatingParentsIfNeeded().forPath(path);
        return server.connectString() + path;
    }

    private static ACLProvider always(List<ACL> acl) {
        return Clients.aclProvider(path -> acl);
    }
}
