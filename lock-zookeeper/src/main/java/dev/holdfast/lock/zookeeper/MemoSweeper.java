package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes the memos whose time has passed, and their empty buckets, since ZooKeeper's own expiry is off by default. Every
 * client that has written a memo sweeps, with one small request at a time, so that renewals never wait behind it.
 */
final class MemoSweeper {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperBackend.class);
    /** So many of the largest memos stay under the 1 MB at which a reply drops the connection. */
    private static final int NODES_PER_READ = 48;

    private final Connection connection;
    private final Layout layout;
    private final Threads threads;
    private final Duration period;
    private final AtomicBoolean started = new AtomicBoolean();
    private final AtomicBoolean sweeping = new AtomicBoolean();
    private volatile boolean stopped;

    MemoSweeper(Connection connection, Layout layout, Threads threads, Duration period) {
        this.connection = connection;
        this.layout = layout;
        this.threads = threads;
        this.period = period;
    }

    /** The first sweep comes early, so that short-lived clients sweep too, and at random, so that they take turns. */
    void start() {
        if (!started.get()) {
            long first = ThreadLocalRandom.current().nextLong(period.toNanos() / 60);
            if (started.compareAndSet(false, true)) {
                threads.after(Duration.ofNanos(first), this::begin);
                threads.every(period, this::begin);
            }
        }
    }

    void stop() {
        stopped = true;
    }

    private void begin() {
        threads.run(() -> {
            if (sweeping.compareAndSet(false, true)) {
                try {
                    sweep(connection.session());
                } catch (KeeperException | ExecutionException | TimeoutException e) {
                    LOG.debug("Expired memos were not swept, and will be tried again", e);
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                } finally {
                    sweeping.set(false);
                }
            }
        });
    }

    private void sweep(ZooKeeper session) throws ExecutionException, TimeoutException, InterruptedException {
        long now = await(Memos.now(session, layout));
        List<String> buckets = children(session, layout.memoRoot());
        Collections.shuffle(buckets); // a client that ends half-way has still done its share
        for (String bucket : buckets) {
            List<String> paths = children(session, bucket);
            int kept = paths.size();
            for (int from = 0; from < paths.size(); from += NODES_PER_READ) {
                kept -= deleteExpired(session, paths.subList(from, Math.min(paths.size(), from + NODES_PER_READ)), now);
            }
            if (kept == 0) {
                await(Memos.transact(session, bucket, List.of(Op.delete(bucket, -1))));
            }
        }
    }

    /** Returns how many it tried to delete. If one has changed meanwhile, all stay until the next sweep. */
    private int deleteExpired(ZooKeeper session, List<String> paths, long now)
            throws ExecutionException, TimeoutException, InterruptedException {
        List<Op> steps = new ArrayList<>();
        await(Requests.readPermitted(session, paths)).forEach((path, found) -> {
            MemoNode node = MemoNode.parse(found.getData());
            if (node.keepUntil() < now && found.getStat().getNumChildren() == 1) {
                steps.addAll(node.removal(path));
            }
        });
        if (!steps.isEmpty()) {
            await(Memos.transact(session, paths.get(0), steps));
        }
        return steps.size() / 2;
    }

    private List<String> children(ZooKeeper session, String parent)
            throws ExecutionException, TimeoutException, InterruptedException {
        CompletableFuture<List<String>> names = new CompletableFuture<>();
        session.getChildren(
                parent,
                false,
                (rc, path, context, children) -> Requests.settle(
                        names,
                        Requests.code(rc) == Code.NONODE ? Code.OK.intValue() : rc,
                        path,
                        Objects.requireNonNullElse(children, List.of())),
                null);
        List<String> paths = new ArrayList<>();
        await(names).forEach(name -> paths.add(parent + '/' + name));
        return paths;
    }

    private <T> T await(CompletableFuture<T> answer) throws ExecutionException, TimeoutException, InterruptedException {
        for (int waited = 0; !stopped && waited < 100; waited++) {
            try {
                return answer.get(100, TimeUnit.MILLISECONDS);
            } catch (TimeoutException notYet) {
                // Looks whether the store has been closed.
            }
        }
        throw new TimeoutException("the store is closed, or silent");
    }
}
