package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.RefusedException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates the claims' nodes, and hands them to their key's {@link Waiters}. The executor guards it.
 *
 * <p>The key's node, the claim's node and the listing are sent together. A create is sent again only after an answer
 * that says it made nothing, so a claim never has two nodes. The {@link Quota} also bounds the unanswered creates.
 */
final class Joins {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperBackend.class);
    private static final int MOST_ATTEMPTS = 4;
    private static final byte[] NO_DATA = {};
    private static final Set<Code> REFUSALS = EnumSet.of(
            Code.NOAUTH,
            Code.INVALIDACL,
            Code.BADARGUMENTS,
            Code.NOCHILDRENFOREPHEMERALS,
            Code.QUOTAEXCEEDED,
            Code.EPHEMERALONLOCALSESSION);

    private final SerialExecutor executor;
    private final Connection connection;
    private final Layout layout;
    private final NodeRegistry registry;
    private final RecentKeys recent = new RecentKeys();
    private final Map<String, Waiters> waiting = new HashMap<>();
    private long lastToken;

    Joins(SerialExecutor executor, Connection connection, Layout layout, NodeRegistry registry) {
        this.executor = executor;
        this.connection = connection;
        this.layout = layout;
        this.registry = registry;
    }

    void begin(ClaimNode node) {
        Waiters waiters = waitersOf(node);
        if (waiters != null && waiters.length() >= Waiters.LONGEST_LINE) {
            refuse(node, Waiters.FULL, null);
        } else if (!registry.tryAdd(node)) {
            refuse(
                    node,
                    "this client's claims have " + Quota.BYTES
                            + " bytes of paths, the most that a session can safely end with",
                    null);
        } else {
            RecentKeys.Use use = recent.use(node.claim.key());
            node.tidyKey(use == RecentKeys.Use.FIRST);
            new Attempt(node, 1).send(use != RecentKeys.Use.LATER);
        }
    }

    /** Returns those among which a claim waits, if it does. */
    @Nullable
    Waiters waitersOf(ClaimNode node) {
        Waiters waiters = waiting.get(node.parent());
        return waiters != null && waiters.session == node.session ? waiters : null;
    }

    /** Takes a claim that has ended out of its line. */
    void withdraw(ClaimNode node) {
        Waiters waiters = waitersOf(node);
        if (waiters != null) {
            waiters.remove(node);
        }
    }

    /** Creates are answered in order, so their tokens rise unless the servers have lost their data. */
    private void noteToken(long token) {
        if (token < lastToken) {
            LOG.warn(
                    "The tokens of ZooKeeper at {} went back from {} to {}, so it was rebuilt or restored. Fences refuse these tokens until the lock's tokenOffset is set above the old ones",
                    connection.servers(),
                    lastToken,
                    token);
        }
        lastToken = token;
    }

    private Waiters enter(ClaimNode node) {
        Waiters waiters = waitersOf(node);
        if (waiters == null) {
            waiters = new Waiters(
                    executor,
                    node.session,
                    node.parent(),
                    connection.libraries.eventsHaveIds(),
                    empty -> waiting.remove(empty.parent, empty));
            waiting.put(node.parent(), waiters);
        }
        return waiters;
    }

    private void refuse(ClaimNode node, String why, @Nullable Throwable cause) {
        failUnstored(node, new RefusedException(why, cause));
    }

    private void failUnstored(ClaimNode node, Throwable failure) {
        registry.forget(node, true);
        node.fail(executor, failure);
    }

    private final class Attempt {
        private final ClaimNode node;
        private final int number;
        /** Why a node above the claim's could not be made. */
        private Code obstacle = Code.OK;

        Attempt(ClaimNode node, int number) {
            this.node = node;
            this.number = number;
        }

        void send(boolean withParent) {
            String stem = node.parent() + '/' + NodeName.stem(node.claim);
            List<ACL> acl;
            try {
                acl = connection.aclFor(stem);
                if (number > 2) {
                    Requests.makeRoot(connection, node.session, layout);
                }
                if (withParent) {
                    makeParent();
                }
            } catch (IllegalStateException noAcl) {
                refuse(node, String.valueOf(noAcl.getMessage()), noAcl);
                return;
            }
            Waiters waiters = enter(node);
            String owner = node.claim.owner().toString();
            node.passTo(owner);
            node.session.create(
                    stem,
                    owner.getBytes(UTF_8),
                    acl,
                    CreateMode.EPHEMERAL_SEQUENTIAL,
                    (rc, unused, context, path, stat) ->
                            executor.run(() -> answered(waiters, Requests.code(rc), path, stat)),
                    null);
            waiters.createSent(node);
        }

        private void makeParent() {
            node.session.create(
                    node.parent(),
                    NO_DATA,
                    connection.aclFor(node.parent()),
                    CreateMode.CONTAINER,
                    (rc, unused, context, path) -> executor.run(() -> {
                        obstacle = Requests.code(rc);
                        if (obstacle == Code.NODEEXISTS) {
                            node.tidyKey(false); // it may be an operator's, with ACLs of its own
                        }
                    }),
                    null);
        }

        private void answered(Waiters waiters, Code code, String path, Stat stat) {
            if (code == Code.OK) {
                node.created(path.substring(path.lastIndexOf('/') + 1), NodeName.token(stat));
                noteToken(NodeName.token(stat));
            }
            waiters.createAnswered(node);
            Code cause = code == Code.NONODE && REFUSALS.contains(obstacle) ? obstacle : code;
            if (REFUSALS.contains(cause)) {
                KeeperException refusal = KeeperException.create(cause, node.parent());
                refuse(node, "ZooKeeper refused: " + refusal.getMessage(), refusal);
            } else if (code == Code.NONODE && number < MOST_ATTEMPTS && !node.hasEnded()) {
                new Attempt(node, number + 1).send(true); // an empty key's node can be swept at any time
            } else if (code == Code.NONODE) {
                failUnstored(node, KeeperException.create(code, node.parent()));
            } else {
                if (code != Code.OK) {
                    node.createAnswerLost();
                    node.fail(executor, KeeperException.create(code, node.parent()));
                }
                if (node.hasEnded()) {
                    node.fail(executor, new IllegalStateException("the claim was withdrawn"));
                    registry.send(node);
                }
            }
        }
    }
}
