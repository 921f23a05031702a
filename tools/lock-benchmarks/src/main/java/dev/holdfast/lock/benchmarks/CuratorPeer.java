package dev.holdfast.lock.benchmarks;

import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMultiLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;
import org.apache.curator.framework.recipes.locks.Lease;
import org.apache.curator.retry.ExponentialBackoffRetry;

/** Curator's recipes. */
record CuratorPeer(CuratorFramework curator) implements Client {
    static final String BASE_PATH = "/curator";

    @Override
    public AutoCloseable acquire(String key) throws Exception {
        return take(new InterProcessMutex(curator, path(key)));
    }

    @Override
    public AutoCloseable acquireAll(List<String> keys) throws Exception {
        return take(new InterProcessMultiLock(
                curator, keys.stream().map(CuratorPeer::path).toList()));
    }

    @Override
    public AutoCloseable readOrWrite(String key, boolean writes) throws Exception {
        InterProcessReadWriteLock lock = new InterProcessReadWriteLock(curator, path(key));
        return take(writes ? lock.writeLock() : lock.readLock());
    }

    @Override
    public AutoCloseable permit(String key, int limit) throws Exception {
        Lease lease =
                new InterProcessSemaphoreV2(curator, path(key), limit).acquire(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        if (lease == null) {
            throw new TimeoutException();
        }
        return lease;
    }

    static CuratorFramework connect(Address address) {
        CuratorFramework curator = CuratorFrameworkFactory.builder()
                .connectString(address.url())
                .retryPolicy(new ExponentialBackoffRetry(1_000, 3))
                .ensembleTracker(false) // it could lead the client round the relay
                .build();
        curator.start();
        return curator;
    }

    private static String path(String key) {
        return BASE_PATH + '/' + key;
    }

    private static AutoCloseable take(InterProcessLock lock) throws Exception {
        if (!lock.acquire(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
            throw new TimeoutException();
        }
        return lock::release;
    }
}
