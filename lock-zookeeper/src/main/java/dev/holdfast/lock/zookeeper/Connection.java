package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.spi.RefusedException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.curator.CuratorZookeeperClient;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.CuratorListener;
import org.apache.curator.framework.imps.CuratorFrameworkState;
import org.apache.curator.framework.listen.Listenable;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.proto.CreateRequest;
import org.jspecify.annotations.Nullable;

/**
 * The Curator client, which keeps a session open and supplies the namespace and the ACLs. Thread-safe.
 *
 * <p>Requests go to the session's own handle and not through Curator, whose retries would repeat and reorder them. So
 * each runs at most once, and they are answered in the order in which they were sent.
 *
 * <p>Curator may close a handle whose session is alive, which frees its nodes at once. It counts up its instance index
 * first, so a session has ended here as soon as that index has moved.
 */
final class Connection {
    private static final byte[] NO_DATA = {};

    final CuratorFramework client;
    final boolean owned;
    final Libraries libraries;
    /** The chroot in which the keys are, or the empty string. */
    final String chroot;

    private final CuratorZookeeperClient handles;
    private final CuratorFramework withoutNamespace;
    private final AtomicReference<@Nullable Handle> latest = new AtomicReference<>();
    private volatile boolean closing;

    private record Handle(ZooKeeper session, long index) {}

    Connection(CuratorFramework client, boolean owned, Libraries libraries, String chroot) {
        this.client = client;
        this.owned = owned;
        this.libraries = libraries;
        this.chroot = chroot;
        this.handles = client.getZookeeperClient();
        this.withoutNamespace = client.usingNamespace(null);
    }

    /** Returns for how long a session surely lives after a request was sent that the quorum then confirmed. */
    static Duration promise(ZooKeeper session) {
        // The leader hears of a follower's clients only every half tick. If that follower is cut off, the last sign of
        // life that counts may be the ping before this request, a third of the timeout earlier.
        return Duration.ofMillis(session.getSessionTimeout() / 2);
    }

    static String chrootOf(String connectString) {
        int slash = connectString.indexOf('/');
        return slash < 0 || slash == connectString.length() - 1 ? "" : connectString.substring(slash);
    }

    String namespace() {
        return Objects.requireNonNullElse(client.getNamespace(), "");
    }

    String servers() {
        return handles.getCurrentConnectionString();
    }

    /** Returns the current session. It throws while there is no link, so that requests do not pile up unsent. */
    ZooKeeper session() throws KeeperException {
        if (isClosed()) {
            throw noLink(new IllegalStateException("the Curator client is closed"));
        }
        if (!handles.isConnected()) {
            throw new KeeperException.ConnectionLossException();
        }
        ZooKeeper session = liveSession();
        if (session == null) {
            session = adoptNewHandle();
        }
        if (session.getState() == ZooKeeper.States.CONNECTEDREADONLY) {
            throw new KeeperException.NotReadOnlyException();
        }
        return session;
    }

    /** Returns the session that was last used, with or without a link, unless it has ended. */
    @Nullable
    ZooKeeper liveSession() {
        Handle handle = latest.get();
        boolean lives = handle != null
                && handle.index == handles.getInstanceIndex()
                && handle.session.getState().isAlive()
                && !isClosed();
        return handle != null && lives ? handle.session : null;
    }

    /** Returns the client's listeners. A view from {@code usingNamespace} has none. */
    @Nullable
    Listenable<CuratorListener> events() {
        try {
            return client.getCuratorListenable();
        } catch (UnsupportedOperationException view) {
            return null;
        }
    }

    /** Takes word that the client is about to close its session. */
    void closing() {
        closing = true;
    }

    boolean isClosed() {
        return closing || client.getState() != CuratorFrameworkState.STARTED;
    }

    /** Returns the ACL that the client's provider wants on a node. Only an unsent operation reveals it. */
    List<ACL> aclFor(String path) {
        try {
            var create = withoutNamespace.transactionOp().create().forPath(path, NO_DATA);
            return ((CreateRequest) create.get().toRequestRecord()).getAcl();
        } catch (Exception e) {
            throw new IllegalStateException("the Curator client gave no ACL for " + path + ": " + e, e);
        }
    }

    private ZooKeeper adoptNewHandle() throws KeeperException {
        Handle before = latest.get();
        ZooKeeper session;
        try {
            session = Objects.requireNonNull(handles.getZooKeeper(), "the Curator client has no handle");
        } catch (Exception e) {
            throw noLink(e);
        }
        if (!chrootOf(servers()).equals(chroot)) {
            throw noLink(new RefusedException(
                    "the Curator client has moved from the chroot \"" + chroot + "\" to " + servers()
                            + ", where a key would have two holders. Curator does that by itself before 5.6",
                    null));
        }
        if (before == null || before.session != session) {
            latest.compareAndSet(before, new Handle(session, handles.getInstanceIndex()));
        }
        if (liveSession() != session) {
            throw new KeeperException.SessionExpiredException();
        }
        return session;
    }

    private static KeeperException noLink(Exception cause) {
        KeeperException failure = KeeperException.create(KeeperException.Code.CONNECTIONLOSS, cause.getMessage());
        failure.initCause(cause);
        return failure;
    }
}
