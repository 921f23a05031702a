package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.common.PathUtils;
import org.jspecify.annotations.Nullable;

/**
 * Keeps locks in ZooKeeper, as one ephemeral sequential node for each claim.
 *
 * <p>The negotiated session timeout is the lease, and the longest that a dead waiter delays the line. {@link
 * dev.holdfast.lock.LockRequest#holdAtLeast} is not supported. A rebuilt ensemble starts its tokens again.
 */
public final class ZooKeeperBackend implements LockBackend {
    private final Connector connector;
    private final String basePath;
    private final Duration sweepEvery;

    private interface Connector {
        Connection connect(StoreSettings settings, Libraries libraries, Threads threads);
    }

    private ZooKeeperBackend(Builder builder) {
        this.connector = builder.connector;
        this.basePath = builder.basePath;
        this.sweepEvery = builder.sweepEvery;
    }

    /** Returns {@code builder(client).build()}. */
    public static ZooKeeperBackend of(CuratorFramework client) {
        return builder(client).build();
    }

    /** Returns {@code builder(connectString).build()}. */
    public static ZooKeeperBackend of(String connectString) {
        return builder(connectString).build();
    }

    /**
     * Uses the application's client, with its namespace, credentials and ACL provider. Its session timeout takes the
     * place of the lock's lease. Start it before the lock is built, and close it after the lock: closing it ends
     * every hold at once.
     */
    public static Builder builder(CuratorFramework client) {
        Arguments.present("client", client);
        AtomicReference<@Nullable String> firstChroot = new AtomicReference<>();
        return new Builder((settings, libraries, threads) -> {
            if (client.getState() != CuratorFrameworkState.STARTED) {
                throw new LockStoreException(
                        "",
                        "ZooKeeper cannot be used: the Curator client is " + client.getState() + ", not STARTED",
                        null);
            }
            // A lock that opens its store again must find the same keys.
            firstChroot.compareAndSet(
                    null, Connection.chrootOf(client.getZookeeperClient().getCurrentConnectionString()));
            return new Connection(client, false, libraries, Objects.requireNonNull(firstChroot.get()));
        });
    }

    /**
     * Opens a client for each lock, which asks for the lock's lease as its session timeout.
     *
     * @param connectString such as {@code zk1:2181,zk2:2181}, with or without a chroot path at the end
     * @throws IllegalArgumentException if it is not of that form
     */
    public static Builder builder(String connectString) {
        String servers = checked(Arguments.present("connectString", connectString));
        return new Builder((settings, libraries, threads) -> new Connection(
                OwnClient.start(servers, settings, threads), true, libraries, Connection.chrootOf(servers)));
    }

    @Override
    public LockStore open(StoreSettings settings) {
        return open(settings, false);
    }

    /** Makes no node, and takes no trial lock. */
    @Override
    public LockStore openToInspect(StoreSettings settings) {
        return open(settings, true);
    }

    private LockStore open(StoreSettings settings, boolean onlyLooks) {
        Libraries libraries = Libraries.find();
        if (!libraries.canLock()) {
            throw Startup.refusal("ZooKeeper", Libraries.LEAST + ", but has " + libraries, null);
        }
        try {
            return open(settings, libraries, onlyLooks);
        } catch (LinkageError e) {
            throw Startup.refusal(
                    "ZooKeeper", e + ". " + Libraries.LEAST + ", with all their dependencies, and has " + libraries, e);
        }
    }

    private LockStore open(StoreSettings settings, Libraries libraries, boolean onlyLooks) {
        Threads threads = new Threads("zookeeper");
        Connection connection = null;
        ZooKeeperStore store = null;
        try {
            connection = connector.connect(settings, libraries, threads);
            Layout layout = new Layout(connection.namespace(), basePath, settings.namespace(), settings.clientId());
            store = new ZooKeeperStore(connection, layout, settings, threads, sweepEvery);
            store.start(new Startup(connection, layout, settings, threads, onlyLooks));
            return store;
        } catch (Throwable e) {
            if (store != null) {
                store.close();
            } else {
                if (connection != null && connection.owned) {
                    OwnClient.close(connection.client, threads);
                }
                threads.close();
            }
            throw e;
        }
    }

    private static String checked(String connectString) {
        String form = "host:port, or several with commas between them, and then perhaps a /chroot";
        if (connectString.contains("@") || connectString.contains("://")) {
            // It is not repeated, since it may hold a password.
            throw new IllegalArgumentException("connectString has a scheme or a user, but must be " + form
                    + ". For credentials, pass a CuratorFramework");
        }
        String servers = connectString.strip().replaceAll("\\s*,\\s*", ",");
        String complaint = "connectString is \"" + connectString + "\", but must be " + form;
        List<InetSocketAddress> addresses;
        try {
            addresses = new ConnectStringParser(servers).getServerAddresses();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(complaint, e);
        }
        if (addresses.isEmpty()) {
            throw new IllegalArgumentException(complaint);
        }
        return servers;
    }

    /** Collects the backend's settings. */
    public static final class Builder {
        private final Connector connector;
        private String basePath = "/holdfast";
        private Duration sweepEvery = Duration.ofMinutes(10);

        private Builder(Connector connector) {
            this.connector = connector;
        }

        /**
         * Sets the node under which the keys are kept, within the client's namespace. The default is {@code /holdfast}.
         *
         * <p>On a lock with no namespace, a key made of ASCII letters, digits and {@code -_.:} is the node {@code
         * basePath/key}. It and a Curator {@code InterProcessMutex} on that path exclude each other.
         *
         * @throws IllegalArgumentException if it is not an absolute ZooKeeper path. A slash at the end is dropped
         */
        public Builder basePath(String basePath) {
            boolean endsInSlash = Arguments.present("basePath", basePath).length() > 1 && basePath.endsWith("/");
            String path = endsInSlash ? basePath.substring(0, basePath.length() - 1) : basePath;
            try {
                PathUtils.validatePath(path);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "basePath is \"" + basePath + "\", but must be a path such as /locks: " + e.getMessage(), e);
            }
            this.basePath = path;
            return this;
        }

        /** Sets how often expired memos are deleted. */
        Builder sweepEvery(Duration sweepEvery) {
            this.sweepEvery = sweepEvery;
            return this;
        }

        /** Returns the backend. It connects when a lock is built over it. */
        public ZooKeeperBackend build() {
            return new ZooKeeperBackend(this);
        }
    }
}
