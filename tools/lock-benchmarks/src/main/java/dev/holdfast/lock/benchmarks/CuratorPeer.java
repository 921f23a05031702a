package dev.holdfast.lock.benchmarks;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.retry.ExponentialBackoffRetry;

/** Curator's {@code InterProcessMutex}. */
final class CuratorPeer {
    static final String BASE_PATH = "/curator";

    private CuratorPeer() {}

    static Client open(Address address) {
        CuratorFramework curator = connect(address);
        return key -> {
            InterProcessMutex mutex = new InterProcessMutex(curator, BASE_PATH + '/' + key);
            if (!mutex.acquire(Client.TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
                throw new TimeoutException();
            }
            return mutex::release;
        };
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
}
