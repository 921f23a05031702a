package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.net.InetSocketAddress;
import java.util.Collection;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.jspecify.annotations.Nullable;

/** Makes and closes the Curator client of a lock that was given a connect string. */
final class OwnClient {
    private static final int CLOSE_MILLIS = 1_000;
    private static final int LEAST_ATTEMPT_MILLIS = 3_000;

    private OwnClient() {}

    static CuratorFramework start(String connectString, StoreSettings settings, Threads threads) {
        int timeout = (int) settings.lease().toMillis();
        CuratorFramework client = CuratorFrameworkFactory.builder()
                .connectString(connectString)
                .sessionTimeoutMs(timeout)
                .connectionTimeoutMs(timeout)
                .retryPolicy(new RetryOneTime(100))
                .ensembleTracker(false) // it would replace the given addresses with those that the servers know
                .waitForShutdownTimeoutMs(CLOSE_MILLIS)
                .threadFactory(threads.factory("curator"))
                .zookeeperFactory((servers, millis, watcher, readOnly) ->
                        onOwnThread(threads, () -> connect(servers, millis, watcher, attemptMillis(settings))))
                .build();
        try {
            client.start();
            return client;
        } catch (Throwable e) {
            close(client, threads);
            throw e;
        }
    }

    /** Returns for about how long one server may keep a new connection waiting, before the next is tried. */
    static int attemptMillis(StoreSettings settings) {
        return (int) Math.max(LEAST_ATTEMPT_MILLIS, settings.storeTimeout().toMillis());
    }

    /** On a silent link the close would wait for most of a session timeout, so it is cut short. */
    static void close(CuratorFramework client, Threads threads) {
        Thread closer = threads.factory("close").newThread(() -> {
            try {
                client.close();
            } finally {
                client.getZookeeperClient().close(); // Curator never tries again after a close that threw
            }
        });
        closer.start();
        try {
            closer.join(CLOSE_MILLIS);
            if (closer.isAlive()) {
                closer.interrupt();
                closer.join(3 * CLOSE_MILLIS); // the client sleeps for up to two seconds between its attempts
            }
        } catch (InterruptedException e) {
            closer.interrupt();
            Thread.currentThread().interrupt();
        }
    }

    private static ZooKeeper connect(String servers, int timeout, Watcher watcher, int attemptMillis) throws Exception {
        Hosts hosts = new Hosts(servers, timeout, attemptMillis);
        ZooKeeper session = new ZooKeeper(servers, timeout, watcher, false, hosts);
        hosts.session = session;
        return session;
    }

    /** A handle starts two threads, which take their thread-locals and class loader from the one that makes it. */
    private static ZooKeeper onOwnThread(Threads threads, Callable<ZooKeeper> make) throws Exception {
        FutureTask<ZooKeeper> task = new FutureTask<>(make);
        Thread maker = threads.factory("client").newThread(task);
        maker.start();
        boolean interrupted = false;
        while (maker.isAlive()) {
            try {
                maker.join(); // it does no I/O, and a handle that nobody waited for would never be closed
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        try {
            return task.get(0, TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof Exception cause ? cause : e;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** ZooKeeper's own choice of servers, with less patience for a dead one. The handle's send thread calls it. */
    private static final class Hosts implements HostProvider {
        private final HostProvider hosts;
        private final int attemptMillis;
        /** The timeout that was asked for. It counts only once, when the handle is made. */
        private final AtomicInteger asked;

        private volatile @Nullable ZooKeeper session;
        private volatile boolean hasConnected;

        Hosts(String servers, int timeout, int attemptMillis) {
            this.hosts = new StaticHostProvider(new ConnectStringParser(servers).getServerAddresses());
            this.attemptMillis = attemptMillis;
            this.asked = new AtomicInteger(timeout);
        }

        /** The handle gives each attempt the session timeout divided by this, and has no other use for it. */
        @Override
        public int size() {
            ZooKeeper made = session;
            int timeout = made == null ? asked.getAndSet(0) : made.getSessionTimeout();
            return Math.max(hosts.size(), timeout / attemptMillis);
        }

        /** Once it has connected, the handle pauses before each attempt by itself. A second pause would cost holds. */
        @Override
        public InetSocketAddress next(long spinDelay) {
            return hosts.next(hasConnected ? 0 : spinDelay);
        }

        @Override
        public void onConnected() {
            hasConnected = true;
            hosts.onConnected();
        }

        @Override
        public boolean updateServerList(Collection<InetSocketAddress> addresses, InetSocketAddress current) {
            return hosts.updateServerList(addresses, current);
        }
    }
}
