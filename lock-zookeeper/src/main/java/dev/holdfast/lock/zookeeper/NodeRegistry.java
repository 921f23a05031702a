package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.spi.Claim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * The claims that may have a node, and their removal. The executor guards it.
 *
 * <p>A session keeps a forgotten node for ever. So a claim stays here until its node is surely gone, and every new
 * connection tries the failed removals again, even after the lock is closed if the application's client lives on.
 */
final class NodeRegistry {
    private static final byte[] NO_DATA = {};

    private final SerialExecutor executor;
    private final Connection connection;
    private final Deletes deletes;
    private final Quota quota;
    private final Map<String, ClaimNode> byId = new HashMap<>();
    private final ConnectionStateListener listener;
    private boolean closed;

    NodeRegistry(SerialExecutor executor, Connection connection) {
        this.executor = executor;
        this.connection = connection;
        this.deletes = new Deletes(executor);
        this.quota = new Quota(connection);
        this.listener = (client, state) -> {
            if (state.isConnected()) {
                executor.run(this::retry);
            }
        };
        connection.client.getConnectionStateListenable().addListener(listener);
    }

    /** Returns false if the {@link Quota} has no room for it. */
    boolean tryAdd(ClaimNode node) {
        boolean fits = quota.tryTake(node);
        if (fits) {
            byId.put(node.claim.id(), node);
        }
        return fits;
    }

    @Nullable
    ClaimNode find(Claim claim) {
        return byId.get(claim.id());
    }

    /** Starts a removal, unless one is under way. */
    CompletableFuture<Boolean> remove(ClaimNode node) {
        boolean underWay = node.isBeingRemoved();
        CompletableFuture<Boolean> removal = node.end();
        if (!underWay && node.stage() != ClaimNode.Stage.CREATING) { // else the create's answer sends it
            send(node);
        }
        return removal;
    }

    void send(ClaimNode node) {
        ZooKeeper session;
        try {
            session = connection.session(); // a later one serves too: the server may not yet have ended the old
        } catch (KeeperException e) {
            node.removalFailed(executor, e);
            return;
        }
        if (node.stage() == ClaimNode.Stage.UNKNOWN) {
            search(session, node);
        } else {
            delete(session, node);
        }
    }

    /** Drops a claim that has no node. */
    void forget(ClaimNode node, boolean found) {
        if (byId.remove(node.claim.id()) != null) {
            quota.giveBack(node);
        }
        node.removed(executor, found);
        stopIfDone();
    }

    void close() {
        closed = true;
        List.copyOf(byId.values()).forEach(this::remove);
        stopIfDone();
    }

    private void delete(ZooKeeper session, ClaimNode node) {
        String path = node.path();
        boolean repeated = node.sendDelete();
        if (node.signals() && !repeated) {
            session.multi(
                    List.of(Op.setData(path, NO_DATA, -1), Op.delete(path, -1)),
                    (rc, unused, context, results) -> executor.run(() -> {
                        if (Requests.code(rc) == Code.NOAUTH) {
                            send(node); // the ACL may allow the delete alone
                        } else {
                            deleted(node, Requests.code(rc), false);
                        }
                    }),
                    null);
        } else if (node.isContended() || node.tidies()) {
            deletes.sendNow(session, path, code -> deleted(node, code, repeated));
        } else {
            deletes.sendSoon(session, path, code -> deleted(node, code, repeated));
        }
        tidy(session, node);
    }

    private void deleted(ClaimNode node, Code code, boolean repeated) {
        if (code == Code.OK || code == Code.NONODE) {
            forget(node, code == Code.OK || repeated);
        } else {
            node.removalFailed(executor, KeeperException.create(code, node.path()));
        }
    }

    /** Looks for the node by the claim's id. After the sync, a create from an earlier connection has landed or never will. */
    private void search(ZooKeeper session, ClaimNode node) {
        CompletableFuture<Boolean> synced = Requests.sync(session, node.parent());
        session.getChildren(
                node.parent(),
                false,
                (rc, unused, context, children) -> executor.run(() -> {
                    Code code = synced.isCompletedExceptionally() ? Code.CONNECTIONLOSS : Requests.code(rc);
                    if (code == Code.OK) {
                        searched(session, node, children);
                    } else {
                        deleted(node, code, true);
                    }
                }),
                null);
    }

    private void searched(ZooKeeper session, ClaimNode node, List<String> children) {
        String stem = NodeName.stem(node.claim);
        for (String child : children) {
            if (child.startsWith(stem)) {
                node.found(child);
                delete(session, node);
                return;
            }
        }
        // The servers never sweep a container that has had no child.
        node.tidyKey(node.tidies() || children.isEmpty());
        tidy(session, node);
        forget(node, true);
    }

    /** The server refuses this if the key has other claims. */
    private static void tidy(ZooKeeper session, ClaimNode node) {
        if (node.tidies()) {
            session.delete(node.parent(), -1, (rc, unused, context) -> {}, null);
        }
    }

    private void retry() {
        byId.values().stream().filter(ClaimNode::hasEnded).toList().forEach(this::remove);
    }

    private void stopIfDone() {
        if (closed && byId.isEmpty()) {
            connection.client.getConnectionStateListenable().removeListener(listener);
        }
    }
}
