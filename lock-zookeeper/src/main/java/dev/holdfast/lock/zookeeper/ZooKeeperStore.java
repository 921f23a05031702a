package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * One client's claims in ZooKeeper. A key's line is the children of its node, in the order of their creation.
 *
 * <p>{@link Joins} creates a claim's node, {@link Waiters} sees it to its grant, a {@link Renewal} proves that it is
 * still there, and {@link NodeRegistry} removes it. One {@link SerialExecutor} guards them all. They run on the callers'
 * threads and on the session's event thread, and {@link Upkeep} has a timer.
 */
final class ZooKeeperStore implements LockStore {
    private final SerialExecutor executor = new SerialExecutor(this::failAwaited);
    private final Connection connection;
    private final Layout layout;
    private final Duration waitingLease;
    private final NodeRegistry registry;
    private final Joins joins;
    private final Watchdog watchdog;
    private final Upkeep upkeep;
    private final MemoSweeper memoSweeper;
    private volatile @Nullable StoreReport report;

    ZooKeeperStore(Connection connection, Layout layout, StoreSettings settings, Threads threads, Duration sweepEvery) {
        this.connection = connection;
        this.layout = layout;
        this.waitingLease = settings.waitingLease();
        this.registry = new NodeRegistry(executor, connection);
        this.joins = new Joins(executor, connection, layout, registry);
        this.watchdog = new Watchdog(connection, threads);
        this.upkeep = new Upkeep(connection, threads, executor, registry, joins, watchdog);
        this.memoSweeper = new MemoSweeper(connection, layout, threads, sweepEvery);
    }

    /** Runs the start check. The store must be closed whether or not that passes. */
    void start(Startup startup) {
        upkeep.start();
        report = startup.check(this);
    }

    @Override
    public String name() {
        return "ZooKeeper";
    }

    @Override
    public Optional<StoreReport> report() {
        return Optional.ofNullable(report);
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
            CompletableFuture<Standing> answer = watchdog.expect();
            ClaimNode node = new ClaimNode(claim, session, layout, answer);
            node.keep(waitingLease);
            claim.endsWhen(() -> connection.liveSession() != session);
            executor.run(() -> joins.begin(node), failure -> node.joinFailed(executor, failure));
            return answer;
        });
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        List<CompletableFuture<Standing>> answers =
                claims.stream().map(claim -> new CompletableFuture<Standing>()).toList();
        executor.run(
                () -> {
                    Renewal renewal = new Renewal(connection, joins);
                    for (int i = 0; i < claims.size(); i++) {
                        ClaimNode node = registry.find(claims.get(i));
                        if (node != null) {
                            node.keep(waitingLease);
                        }
                        executor.forward(renewal.add(node), answers.get(i));
                    }
                    renewal.send(layout.root(), watchdog);
                },
                failure -> answers.forEach(answer -> executor.fail(answer, failure)));
        return answers;
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        CompletableFuture<Boolean> answer = watchdog.expect();
        executor.run(
                () -> {
                    ClaimNode node = registry.find(claim);
                    if (node == null) {
                        executor.complete(answer, true);
                    } else {
                        executor.forward(registry.remove(node), answer);
                        joins.withdraw(node);
                    }
                },
                failure -> executor.fail(answer, failure));
        return answer;
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return inspecting(inspection -> inspection.status(key));
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        return inspecting(inspection -> inspection.keys(prefix, limit));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return inspecting(inspection -> inspection.forceRelease(key, token));
    }

    @Override
    public MemoStore memos() {
        return new Memos(connection, layout, watchdog, memoSweeper);
    }

    @Override
    public void close() {
        memoSweeper.stop();
        upkeep.close();
    }

    /** Any of them may have depended on the step that failed. The holds do not, and go on. */
    private void failAwaited(Throwable failure) {
        for (ClaimNode node : registry.all()) {
            node.joinFailed(executor, failure);
            node.removalFailed(executor, failure);
        }
    }

    private <T> CompletableFuture<T> inspecting(Function<Inspection, CompletableFuture<T>> question) {
        return Requests.inSession(connection, watchdog, session -> question.apply(new Inspection(session, layout)));
    }

    private <T> CompletableFuture<T> inSession(Function<ZooKeeper, CompletableFuture<T>> request) {
        try {
            return request.apply(connection.session());
        } catch (KeeperException e) {
            return CompletableFuture.failedFuture(e);
        }
    }
}
