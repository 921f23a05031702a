package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.lock.spi.Standing;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult.GetDataResult;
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

    private final ZooKeeper session;
    private final CompletableFuture<Boolean> confirmed = new CompletableFuture<>();
    private final CompletableFuture<Map<String, GetDataResult>> found = new CompletableFuture<>();
    private final List<String> held = new ArrayList<>();
    private final Set<Waiters> lines = new HashSet<>();

    Renewal(ZooKeeper session) {
        this.session = session;
    }

    CompletableFuture<Standing> add(@Nullable ClaimNode node, Joins joins) {
        if (node == null || node.hasEnded() || node.session != session) {
            return completedFuture(GONE);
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

    void send(String root) {
        session.multi(
                List.of(Op.check(root, -1)),
                (rc, unused, context, results) -> {
                    // The leader checks the session before the path, and the quorum commits a failed check too.
                    boolean alive = Requests.code(rc) == Code.NONODE;
                    Requests.settle(confirmed, alive ? Code.OK.intValue() : rc, root, true);
                },
                null);
        ZooKeeperStore.forward(Requests.read(session, held).thenCombine(confirmed, (nodes, unused) -> nodes), found);
        lines.forEach(Waiters::refresh);
    }

    private CompletableFuture<Standing> addHolder(ClaimNode node) {
        String path = node.path();
        String owner = node.claim.owner().toString();
        if (node.passTo(owner)) { // the key was passed to another thread
            session.setData(path, owner.getBytes(UTF_8), -1, (rc, unused, context, stat) -> {}, null);
        }
        held.add(path);
        node.shrink();
        Standing granted = node.granted();
        return found.thenApply(nodes -> nodes.containsKey(path) ? granted : GONE);
    }
}
