package dev.holdfast.lock.zookeeper;

import java.util.ArrayList;
import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;

/**
 * Ends what nobody else will, since a session keeps a forgotten node for ever. The executor guards it.
 *
 * <p>It trusts nothing but the registry, which a claim enters before its create is sent, and leaves only when its node is
 * surely gone. Any other step, callback or call of the engine may have been cut short by an {@code Error}.
 */
final class Sweeper {
    private final SerialExecutor executor;
    private final Connection connection;
    private final NodeRegistry registry;
    private final Joins joins;
    private long retries;

    Sweeper(SerialExecutor executor, Connection connection, NodeRegistry registry, Joins joins) {
        this.executor = executor;
        this.connection = connection;
        this.registry = registry;
        this.joins = joins;
    }

    /** Is run every second, and whenever the link or the session changes. */
    void sweep(boolean closed) {
        long now = System.nanoTime();
        ZooKeeper live = connection.liveSession();
        List<ClaimNode> overdue = new ArrayList<>();
        for (ClaimNode node : registry.all()) {
            if (node.hasEnded()) {
                if (node.lingers()) {
                    overdue.add(node);
                }
            } else if (closed || node.isAbandoned(now)) {
                registry.remove(node);
                joins.withdraw(node);
            } else if (node.session != live) {
                // The node stays until the engine leaves, so that the holder knows first.
                node.fail(executor, new KeeperException.SessionExpiredException());
                executor.after(node.claim::recheck);
            }
        }
        if (!overdue.isEmpty()) {
            retry(overdue);
        }
    }

    /** Answers come in order. So once a sync is answered, whatever was sent before it has failed or lost its callback. */
    private void retry(List<ClaimNode> overdue) {
        ZooKeeper session;
        try {
            session = connection.session();
        } catch (KeeperException noLink) {
            return;
        }
        long before = retries;
        Requests.sync(session, "/")
                .thenRun(() -> executor.run(() -> {
                    if (retries == before) { // of the syncs that piled up on a silent link, one is enough
                        retries++;
                        overdue.forEach(registry::sendAgain);
                    }
                }));
    }
}
