package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.spi.Claim;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The claims that may have a node, and their removal. The executor guards it.
 *
 * <p>A claim stays here until its node is surely gone. The {@link Sweeper} sends a removal again for as long as that takes.
 */
final class NodeRegistry {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperBackend.class);
    private static final byte[] NO_DATA = {};

    private final SerialExecutor executor;
    private final Connection connection;
    private final Deletes deletes;
    private final Quota quota;
    private final Map<String, ClaimNode> byId = new HashMap<>();
    private @Nullable Runnable whenEmpty;
    private boolean denied;

    NodeRegistry(SerialExecutor executor, Connection connection) {
        this.executor = executor;
        this.connection = connection;
        this.deletes = new Deletes(executor);
        this.quota = new Quota(connection);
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

    List<ClaimNode> all() {
        return List.copyOf(byId.values());
    }

    void whenEmpty(Runnable action) {
        whenEmpty = action;
        if (byId.isEmpty()) {
            action.run();
        }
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

    /** Is called when no request of the claim can be unanswered. */
    void sendAgain(ClaimNode node) {
        if (find(node.claim) == node) {
            node.joinFailed(executor, new IllegalStateException("the claim was withdrawn"));
            send(node);
        }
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
        if (whenEmpty != null && byId.isEmpty()) {
            whenEmpty.run();
        }
    }

    private void delete(ZooKeeper session, ClaimNode node) {
        String path = node.path();
        boolean repeated = node.sendDelete();
        if (node.signals() && !repeated) {
            session.multi(
                    List.of(Op.setData(path, NO_DATA, -1), Op.delete(path, -1)),
                    (rc, unused, context, results) -> executor.run(() -> {
                        if (Requests.code(rc) == Code.NOAUTH || Requests.code(rc) == Code.QUOTAEXCEEDED) {
                            send(node); // the ACL or the quota may allow the delete alone
                        } else {
                            deleted(node, Requests.code(rc), false);
                        }
                    }),
                    null);
        } else if (node.isContended() || node.tidies() || repeated) {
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
            if (code == Code.NOAUTH && !denied) {
                denied = true;
                LOG.warn(
                        "ZooKeeper denies the removal of {}. Such a key stays taken until the client may read and delete its nodes",
                        node.path());
            }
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
}
