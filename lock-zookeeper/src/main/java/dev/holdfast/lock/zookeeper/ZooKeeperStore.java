package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;

/**
 * One client's claims in ZooKeeper. A key's line is the children of its node, in the order of their creation.
 *
 * <p>{@link Joins} creates a claim's node, {@link Waiters} sees it to its grant, a {@link Renewal} proves that it is
 * still there, and {@link NodeRegistry} removes it. One {@link SerialExecutor} guards them all. The store has no thread of its own: it
 * runs on its callers' and on the session's event thread.
 */
final class ZooKeeperStore implements LockStore {
    private final SerialExecutor executor = new SerialExecutor();
    private final Connection connection;
    private final Layout layout;
    private final NodeRegistry registry;
    private final Joins joins;

    ZooKeeperStore(Connection connection, Layout layout) {
        this.connection = connection;
        this.layout = layout;
        this.registry = new NodeRegistry(executor, connection);
        this.joins = new Joins(executor, connection, layout, registry);
    }

    @Override
    public String name() {
        return "ZooKeeper";
    }

    @Override
    public void checkSupported(LockRequest request) {
        if (!request.minimumHold().isZero()) {
            throw new UnsupportedOperationException("ZooKeeper cannot serve holdAtLeast, since a claim ends with its"
                    + " session. Keep the handle open for that long, or use Redis or JdbcBackend.of");
        }
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        return inSession(session -> {
            CompletableFuture<Standing> answer = new CompletableFuture<>();
            ClaimNode node = new ClaimNode(claim, session, layout, answer);
            executor.run(() -> joins.begin(node));
            return answer;
        });
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        Renewal renewal;
        try {
            renewal = new Renewal(connection.session());
        } catch (KeeperException e) {
            return Collections.nCopies(claims.size(), CompletableFuture.failedFuture(e));
        }
        List<CompletableFuture<Standing>> answers =
                claims.stream().map(claim -> new CompletableFuture<Standing>()).toList();
        executor.run(() -> {
            for (int i = 0; i < claims.size(); i++) {
                forwardAfterwards(renewal.add(registry.find(claims.get(i)), joins), answers.get(i));
            }
            renewal.send(layout.root());
        });
        return answers;
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        CompletableFuture<Boolean> answer = new CompletableFuture<>();
        executor.run(() -> {
            ClaimNode node = registry.find(claim);
            if (node == null) {
                executor.complete(answer, true);
                return;
            }
            Waiters waiters = joins.waitersOf(node);
            if (waiters != null) {
                waiters.remove(node);
            }
            forwardAfterwards(registry.remove(node), answer);
        });
        return answer;
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return inSession(session -> new Inspection(session, layout).status(key));
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        return inSession(session -> new Inspection(session, layout).keys(prefix, limit));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return inSession(session -> new Inspection(session, layout).forceRelease(key, token));
    }

    @Override
    public void close() {
        executor.run(registry::close);
        connection.close();
    }

    static <T> void forward(CompletableFuture<T> from, CompletableFuture<T> to) {
        from.whenComplete((value, failure) -> {
            if (failure == null) {
                to.complete(value);
            } else {
                to.completeExceptionally(failure);
            }
        });
    }

    private <T> void forwardAfterwards(CompletableFuture<T> from, CompletableFuture<T> to) {
        executor.after(() -> forward(from, to));
    }

    private <T> CompletableFuture<T> inSession(Function<ZooKeeper, CompletableFuture<T>> request) {
        try {
            return request.apply(connection.session());
        } catch (KeeperException e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
