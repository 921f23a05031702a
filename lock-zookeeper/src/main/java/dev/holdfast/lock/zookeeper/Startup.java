package dev.holdfast.lock.zookeeper;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.jspecify.annotations.Nullable;

/** The start check. It waits for a session, makes the base path, looks at the set-up, and runs a {@link Trial}. */
final class Startup {
    /** The client pauses for up to a second between servers, so one that is down must not use up the time. */
    private static final int LEAST_MILLIS = 5_000;

    private static final int VERSION_MILLIS = 20;
    private static final byte[] NO_DATA = {};

    private final Connection connection;
    private final Layout layout;
    private final StoreSettings settings;
    private final Threads threads;
    private final List<InetSocketAddress> addresses;
    private final long millis;
    private final boolean onlyLooks;

    Startup(Connection connection, Layout layout, StoreSettings settings, Threads threads, boolean onlyLooks) {
        this.connection = connection;
        this.layout = layout;
        this.settings = settings;
        this.threads = threads;
        this.onlyLooks = onlyLooks;
        this.addresses = new ConnectStringParser(connection.servers()).getServerAddresses();
        // A minority of the hosts may drop every packet, and be tried first.
        long deadHosts = connection.owned ? addresses.size() / 2 : 0;
        this.millis = Math.max(LEAST_MILLIS, settings.storeTimeout().toMillis())
                + deadHosts * 2 * OwnClient.attemptMillis(settings);
    }

    static LockStoreException refusal(String what, String why, @Nullable Throwable cause) {
        return new LockStoreException("", what + " cannot be used: " + why, new RefusedException(why, cause));
    }

    StoreReport check(LockStore store) {
        try {
            ZooKeeper session = awaitSession();
            CompletableFuture<String> version = askVersion(session);
            Ensemble ensemble = Ensemble.read(session).get(millis, MILLISECONDS);
            checkChroot(ensemble);
            if (!onlyLooks) {
                proveRights(session).get(millis, MILLISECONDS);
                try {
                    Trial.run(store, settings.clientId()).get(millis, MILLISECONDS);
                } finally {
                    session.delete(layout.pathOf(Layout.TRIAL_KEY), -1, (rc, path, context) -> {}, null);
                }
            }
            return new StoreReport(
                    describe(version),
                    "path " + connection.chroot + layout.root(),
                    Duration.ofMillis(session.getSessionTimeout()),
                    ensemble.survives(),
                    warnings(ensemble));
        } catch (TimeoutException e) {
            throw away("no server answered in " + millis + " ms", e);
        } catch (KeeperException e) {
            throw explain(e);
        } catch (ExecutionException e) {
            throw explain(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw away("the thread was interrupted", e);
        }
    }

    private ZooKeeper awaitSession() throws KeeperException, TimeoutException, InterruptedException {
        long deadline = System.nanoTime() + MILLISECONDS.toNanos(millis);
        while (true) {
            boolean linked = connection.client.blockUntilConnected(100, MILLISECONDS);
            try {
                return connection.session();
            } catch (KeeperException none) {
                if (none.getCause() != null) {
                    throw none;
                }
                checkHandle();
                if (System.nanoTime() - deadline >= 0) {
                    if (none.code() == Code.NOTREADONLY) {
                        throw none;
                    }
                    throw new TimeoutException();
                }
                Thread.sleep(linked ? 20 : 0);
            }
        }
    }

    /** Curator only logs that it could not make a handle, or that its credentials were refused. */
    private void checkHandle() throws KeeperException {
        ZooKeeper handle;
        try {
            handle = connection.client.getZookeeperClient().getZooKeeper();
        } catch (Exception e) {
            throw away("the client could not be made: " + e, e);
        }
        if (handle != null && handle.getState() == ZooKeeper.States.AUTH_FAILED) {
            throw new KeeperException.AuthFailedException();
        }
    }

    private void checkChroot(Ensemble ensemble) {
        Libraries libraries = connection.libraries;
        boolean dropped =
                connection.chroot.isEmpty() && (libraries.trackerDropsChroot() || !libraries.isCuratorKnown());
        boolean willDrop = libraries.trackerDropsChroot() && ensemble.publishesAddresses() && mayTrack();
        if (ensemble.chrooted() && (dropped || willDrop)) {
            throw refusal(
                    where(),
                    "Curator " + libraries.curator() + " would open its next session outside the chroot, and"
                            + " a key would have two holders. Use Curator 5.6 or later, or ensembleTracker(false), or"
                            + " pass the connect string in place of the client",
                    null);
        }
    }

    /** A view from {@code usingNamespace} hides its tracker, and its listeners too. */
    private boolean mayTrack() {
        return connection.client.getCurrentConfig() != null || connection.events() == null;
    }

    /**
     * One transaction, so that a client which may create a node but not delete it leaves none. It has no ephemeral node,
     * since a follower reports a transaction's refusal on a local session as an expiry. The trial gets the true answer.
     */
    private CompletableFuture<?> proveRights(ZooKeeper session) {
        Requests.makeRoot(connection, session, layout);
        String key = layout.pathOf(Layout.TRIAL_KEY);
        String claim = key + "/rights";
        List<Op> makeAndDelete = List.of(
                Op.create(key, NO_DATA, connection.aclFor(key), CreateMode.CONTAINER),
                Op.create(claim, NO_DATA, connection.aclFor(claim), CreateMode.PERSISTENT),
                Op.delete(claim, -1),
                Op.delete(key, -1));
        CompletableFuture<Boolean> written = new CompletableFuture<>();
        session.multi(makeAndDelete, (rc, path, context, results) -> Requests.settle(written, rc, key, true), null);
        return written.thenCompose(unused -> Requests.read(session, List.of(layout.root())));
    }

    /** A port that expects TLS would log the question as an error. */
    private CompletableFuture<String> askVersion(ZooKeeper session) {
        return session.getClientConfig().getBoolean("zookeeper.client.secure")
                ? CompletableFuture.completedFuture("")
                : Ensemble.version(addresses.get(0), threads);
    }

    private String describe(CompletableFuture<String> version) throws InterruptedException, ExecutionException {
        String number;
        try {
            number = version.get(VERSION_MILLIS, MILLISECONDS);
        } catch (TimeoutException e) {
            number = "";
        }
        return "ZooKeeper " + (number.isEmpty() ? "of an unknown version" : number);
    }

    private List<String> warnings(Ensemble ensemble) {
        List<String> warnings = new ArrayList<>(connection.libraries.warnings());
        if (ensemble.isStandalone() && addresses.stream().distinct().count() > 1) {
            warnings.add(
                    connection.servers() + " names several servers, but the one that answered is standalone. Unless"
                            + " they are all that one, a key has a holder on each. List the members in each server's zoo.cfg");
        }
        return warnings;
    }

    private LockStoreException explain(@Nullable Throwable failure) {
        Throwable root =
                failure instanceof RefusedException && failure.getCause() != null ? failure.getCause() : failure;
        if (root instanceof LinkageError error) {
            throw error;
        }
        Code code = root instanceof KeeperException keeper ? keeper.code() : Code.SYSTEMERROR;
        String refused = switch (code) {
            case NOAUTH -> "the client may not create, read and delete nodes under " + layout.root();
            case NONODE -> layout.root() + " is missing, and the client may not create it or its chroot is missing";
            case NOCHILDRENFOREPHEMERALS -> layout.root() + " is an ephemeral node. Choose another basePath";
            case INVALIDACL -> "the servers reject the ACL from the client's provider. Has the client authenticated?";
            case AUTHFAILED -> "the servers reject the client's credentials";
            case SESSIONCLOSEDREQUIRESASLAUTH -> "the servers serve only clients that have authenticated";
            case EPHEMERALONLOCALSESSION ->
                "a local session cannot hold a lock. Set localSessionsUpgradingEnabled=true on the servers";
            case QUOTAEXCEEDED ->
                "the hard quota over " + layout.root() + " has no room for a trial lock's three nodes";
            case UNIMPLEMENTED -> "the servers must be version 3.6 or later";
            default -> failure instanceof RefusedException ? failure.getMessage() : null;
        };
        if (refused != null) {
            return refusal(where(), refused, root);
        }
        return away(
                code == Code.NOTREADONLY ? "the server is read-only, since it has no quorum" : String.valueOf(failure),
                failure);
    }

    private LockStoreException away(String why, @Nullable Throwable cause) {
        return new LockStoreException("", where() + " cannot be used: " + why, cause);
    }

    private String where() {
        return "ZooKeeper at " + connection.servers();
    }
}
