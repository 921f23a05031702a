package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.lock.spi.Standing;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * One round trip that renews any number of claims. It is put together in one step of the executor.
 *
 * <p>A read proves nothing of the session, since a server that is cut off from the quorum still answers it. So a
 * transaction that changes nothing goes first, and the reads behind it show which nodes are still there.
 */
final class Renewal {
    private static final Standing GONE = new Standing.Gone();

    private final Connection connection;
    private final Joins joins;
    private final @Nullable ZooKeeper session;
    private final CompletableFuture<Boolean> confirmed = new CompletableFuture<>();
    private final CompletableFuture<Set<String>> found = new CompletableFuture<>();
    private final List<String> held = new ArrayList<>();
    private final Set<Waiters> lines = new HashSet<>();
    private @Nullable KeeperException noLink;

    Renewal(Connection connection, Joins joins) {
        this.connection = connection;
        this.joins = joins;
        try {
            connection.session();
        } catch (KeeperException e) {
            noLink = e;
        }
        this.session = connection.liveSession();
    }

    /** A claim whose session has ended is gone, which takes no link to tell. */
    CompletableFuture<Standing> add(@Nullable ClaimNode node) {
        if (node == null || node.hasEnded() || node.session != session) {
            return completedFuture(GONE);
        }
        if (noLink != null) {
            return CompletableFuture.failedFuture(noLink);
        }
        if (node.stage() == ClaimNode.Stage.GRANTED) {
            return addHolder(node);
        }
        Waiters waiters = joins.waitersOf(node);
        if (waiters == null) {
            return completedFuture(GONE);
        }
        lines.add(waiters);
        return waiters.ask(node).thenCombine(confirmed, (standing, unused) -> standing);
    }

    void send(String root, Watchdog watchdog) {
        if (session == null || (held.isEmpty() && lines.isEmpty())) {
            return;
        }
        Requests.forward(confirmed, watchdog.expect());
        session.multi(
                List.of(Op.check(root, -1)),
                (rc, unused, context, results) -> {
                    // The leader checks the session before the path, and the quorum commits a failed check too.
                    boolean alive =
                            results != null && (Requests.code(rc) == Code.NONODE || Requests.code(rc) == Code.NOAUTH);
                    Requests.settle(confirmed, alive ? Code.OK.intValue() : rc, root, true);
                },
                null);
        Requests.forward(Requests.existing(session, held).thenCombine(confirmed, (paths, unused) -> paths), found);
        lines.forEach(waiters -> waiters.refreshBehind(confirmed));
    }

    private CompletableFuture<Standing> addHolder(ClaimNode node) {
        String path = node.path();
        String owner = node.claim.owner().toString();
        if (node.passTo(owner)) { // the key was passed to another thread
            node.session.setData(path, owner.getBytes(UTF_8), -1, (rc, unused, context, stat) -> {}, null);
        }
        held.add(path);
        node.shrink();
        Standing granted = node.granted();
        return found.thenApply(paths -> paths.contains(path) && connection.liveSession() == session ? granted : GONE);
    }
}
