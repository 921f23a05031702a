package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.ACLProvider;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.data.ACL;
import org.awaitility.Awaitility;

/** The clients of one test, under a base path of their own. */
final class Clients implements AutoCloseable {
    static final Duration WAIT = Duration.ofSeconds(30);
    static final Duration LONG_SESSION = Duration.ofSeconds(100);

    final String base = "/" + UUID.randomUUID();
    /** An operator's view. */
    final CuratorFramework admin;

    private final int port;
    private final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    Clients(int port) {
        this.port = port;
        this.admin = curator(port, builder -> builder);
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(WAIT)
                .until(condition);
    }

    static <T> T get(CompletionStage<T> stage) {
        return stage.toCompletableFuture().copy().orTimeout(2, TimeUnit.MINUTES).join();
    }

    /** Starts an acquire, and returns once it is in line. */
    static CompletableFuture<LockHandle> enqueue(DistributedLock lock, LockRequest request) {
        String key = request.keys().get(0);
        int before = lock.inspect(key).waiters().size();
        CompletableFuture<LockHandle> grant = lock.acquireAsync(request, WAIT.multipliedBy(2));
        until(() -> lock.inspect(key).waiters().size() > before);
        return grant;
    }

    DistributedLock lock() {
        return lock(port, LONG_SESSION);
    }

    DistributedLock lock(int port, Duration session) {
        return lock(ZooKeeperBackend.builder("127.0.0.1:" + port), builder -> builder.lease(session));
    }

    DistributedLock lock(CuratorFramework client) {
        return lock(ZooKeeperBackend.builder(client), builder -> builder);
    }

    DistributedLock lock(ZooKeeperBackend.Builder backend, UnaryOperator<DistributedLock.Builder> settings) {
        DistributedLock.Builder builder =
                DistributedLock.builder(backend.basePath(base).build()).storeTimeout(WAIT);
        return closeLater(settings.apply(builder).build());
    }

    /** Opens a store with no engine over it, so that nothing is renewed or tried again unless the test does it. */
    LockStore store(ZooKeeperBackend.Builder backend) {
        return store(backend, base, LONG_SESSION);
    }

    LockStore store(ZooKeeperBackend.Builder backend, String basePath, Duration lease) {
        return closeLater(backend.basePath(basePath).build().open(settings(lease)));
    }

    static StoreSettings settings(Duration lease) {
        return new StoreSettings(
                "", UUID.randomUUID().toString().substring(0, 8), lease, Duration.ofSeconds(3), WAIT, false);
    }

    LockStore store(int port) {
        return store(ZooKeeperBackend.builder("127.0.0.1:" + port));
    }

    /** ZooKeeper asks the list whether it contains null, which an immutable one refuses. */
    static List<ACL> acl(int permissions) {
        return new ArrayList<>(List.of(new ACL(permissions, ZooDefs.Ids.ANYONE_ID_UNSAFE)));
    }

    static ACLProvider aclProvider(Function<String, List<ACL>> forPath) {
        return new ACLProvider() {
            @Override
            public List<ACL> getDefaultAcl() {
                return forPath.apply("/");
            }

            @Override
            public List<ACL> getAclForPath(String path) {
                return forPath.apply(path);
            }
        };
    }

    CuratorFramework curator(int port, UnaryOperator<CuratorFrameworkFactory.Builder> settings) {
        CuratorFramework client = settings.apply(CuratorFrameworkFactory.builder()
                        .connectString("127.0.0.1:" + port)
                        .sessionTimeoutMs((int) LONG_SESSION.toMillis())
                        .ensembleTracker(false)
                        .retryPolicy(new RetryNTimes(3, 10)))
                .build();
        client.start();
        return closeLater(client);
    }

    FaultRelay relay() {
        return closeLater(new FaultRelay());
    }

    /** Returns the paths of a key's claims, first in line first. */
    List<String> nodes(String key) throws Exception {
        String parent = base + '/' + key;
        try {
            return admin.getChildren().forPath(parent).stream()
                    .sorted(Comparator.comparing(name -> name.substring(name.lastIndexOf("lock-"))))
                    .map(name -> parent + '/' + name)
                    .toList();
        } catch (KeeperException.NoNodeException none) {
            return List.of();
        }
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        resources.push(resource);
        return resource;
    }
}
