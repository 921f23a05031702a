package dev.holdfast.lock.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.apache.zookeeper.CreateMode.PERSISTENT;

import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult.GetDataResult;
import org.apache.zookeeper.ZooKeeper;

/** Reads and swaps {@link MemoNode}s. It shares no state with the claims. A session never repeats a request. */
final class Memos implements MemoStore {
    private static final byte[] EMPTY = {};
    /** No swap that was worked out from a real time is due before this. */
    private static final long NO_CLOCK = TimeUnit.DAYS.toMicros(2);

    private static final Set<Code> REFUSALS = Set.of(Code.NOAUTH, Code.INVALIDACL, Code.QUOTAEXCEEDED);

    private final Connection connection;
    private final Layout layout;
    private final Watchdog watchdog;
    private final MemoSweeper sweeper;

    Memos(Connection connection, Layout layout, Watchdog watchdog, MemoSweeper sweeper) {
        this.connection = connection;
        this.layout = layout;
        this.watchdog = watchdog;
        this.sweeper = sweeper;
    }

    /**
     * Reads the leader's clock, which is the time of a write to the memos' root. Where there is no root there is no memo
     * either, and the time is 0. What is sent next sees all earlier writes.
     */
    static CompletableFuture<Long> now(ZooKeeper session, Layout layout) {
        CompletableFuture<Long> now = new CompletableFuture<>();
        session.setData(
                layout.memoRoot(),
                EMPTY,
                -1,
                (rc, path, context, stat) -> {
                    if (Requests.code(rc) == Code.NONODE) {
                        now.complete(0L);
                    } else {
                        settle(now, rc, path, stat == null ? 0 : stat.getMtime() * 1_000);
                    }
                },
                null);
        return now;
    }

    @Override
    public CompletableFuture<Reading> read(String key) {
        String path = layout.memoOf(key);
        return inSession(session -> now(session, layout)
                .thenCombine(Requests.read(session, List.of(path)), (now, found) -> {
                    GetDataResult node = now == 0 ? null : found.get(path);
                    return new Reading(
                            node == null ? null : MemoNode.parse(node.getData()).entry(), now);
                }));
    }

    @Override
    public CompletableFuture<Boolean> swap(String key, Swap swap) {
        sweeper.start();
        String path = layout.memoOf(key);
        return inSession(session -> {
            if (swap.notAfter() < NO_CLOCK) { // so the call must read again
                return makeParents(session, path).thenApply(made -> false);
            }
            return transact(session, path, steps(path, swap))
                    .thenCompose(code -> code == Code.NONODE && swap.expected() == null
                            ? makeParents(session, path).thenCompose(made -> transact(session, path, steps(path, swap)))
                            : completedFuture(code))
                    .thenApply(code -> code == Code.OK);
        });
    }

    private List<Op> steps(String path, Swap swap) {
        byte[] data = new MemoNode(swap.entry(), swap.keepUntil()).data();
        List<Op> steps = new ArrayList<>();
        if (swap.expected() == null) {
            steps.add(create(path, data));
        } else {
            steps.add(Op.delete(path + '/' + swap.expected(), -1));
            steps.add(Op.setData(path, data, -1));
        }
        steps.add(create(path + '/' + swap.entry().stamp(), EMPTY));
        return steps;
    }

    /** The sweeper deletes empty buckets. Requests are served in order, so only the last answer matters. */
    private CompletableFuture<Code> makeParents(ZooKeeper session, String path) {
        String bucket = path.substring(0, path.lastIndexOf('/'));
        Requests.makeRoot(connection, session, layout);
        return transact(session, path, List.of(create(layout.memoRoot(), EMPTY)))
                .thenCombine(transact(session, path, List.of(create(bucket, EMPTY))), (root, made) -> made);
    }

    private Op create(String path, byte[] data) {
        return Op.create(path, data, connection.aclFor(path), PERSISTENT);
    }

    /** The result is OK, or why the nodes were not as the steps expect. */
    static CompletableFuture<Code> transact(ZooKeeper session, String path, List<Op> steps) {
        CompletableFuture<Code> done = new CompletableFuture<>();
        session.multi(
                steps,
                (rc, unused, context, results) -> {
                    Code code = Requests.code(rc);
                    boolean answered = code == Code.NONODE || code == Code.NODEEXISTS || code == Code.NOTEMPTY;
                    settle(done, answered ? Code.OK.intValue() : rc, path, code);
                },
                null);
        return done;
    }

    private static <T> void settle(CompletableFuture<T> future, int rc, String path, T value) {
        if (REFUSALS.contains(Requests.code(rc))) {
            KeeperException cause = KeeperException.create(Requests.code(rc), path);
            future.completeExceptionally(new RefusedException(
                    cause.getMessage() + ". Memos need CREATE, READ, WRITE and DELETE, and room under any quota",
                    cause));
        } else {
            Requests.settle(future, rc, path, value);
        }
    }

    private <T> CompletableFuture<T> inSession(Function<ZooKeeper, CompletableFuture<T>> request) {
        return Requests.inSession(connection, watchdog, request);
    }
}
