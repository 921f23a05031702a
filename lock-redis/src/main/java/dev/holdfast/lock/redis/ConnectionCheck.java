package dev.holdfast.lock.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an eye on the server of one connection. Its commands go ahead of a flight's scripts, so they cost no round trip, and
 * decide whether the scripts' replies count. A look is due until it has been answered, so each flight is judged by a look of
 * its own or by a recent one. A connection that has lost trust never regains it.
 *
 * <p>A greeting is a full look. It comes first, and again every 30 s. The monitor guards all state.
 */
final class ConnectionCheck {
    private static final List<String> REPLICATION = List.of("INFO", "replication");
    private static final List<String> EVERYTHING = List.of("INFO");
    private static final List<String> STATISTICS = List.of("INFO", "stats");
    private static final List<String> EMPTY_WAIT = List.of("WAIT", "0", "1");
    private static final List<String> NODES = List.of("CLUSTER", "NODES");

    private static final long GREET_EVERY = SECONDS.toNanos(30);
    private static final long LOOK_EVERY = SECONDS.toNanos(1);
    /** Where no acknowledgement would reveal a failover. */
    private static final long LOOK_CLOSELY_EVERY = MILLISECONDS.toNanos(100);
    /** A node cannot hand over its slots, leave, and serve another cluster in less. */
    private static final long LONG_PAUSE = SECONDS.toNanos(2);

    private final Router router;
    private final Primary primary;
    private final boolean waits;
    private final long lookedUpAt;

    @GuardedBy("this")
    private boolean greeted;

    @GuardedBy("this")
    private long greetedAt;

    @GuardedBy("this")
    private long lookedAt;

    @GuardedBy("this")
    private long heardAt;

    @GuardedBy("this")
    private Info replication = Info.NONE;

    @GuardedBy("this")
    private String syncs = "";

    @GuardedBy("this")
    private @Nullable RuntimeException distrust;

    ConnectionCheck(Router router, Primary primary, boolean waits, long lookedUpAt) {
        this.router = router;
        this.primary = primary;
        this.waits = waits;
        this.lookedUpAt = lookedUpAt;
    }

    synchronized boolean hasGreeted() {
        return greeted;
    }

    /** Returns the commands with which the next flight must begin. */
    synchronized List<List<String>> due(long now) {
        List<List<String>> commands = new ArrayList<>();
        boolean cluster = router.connector.isCluster();
        boolean closely = !cluster && primary.replicas(waits).acknowledging() == 0;
        if (!greeted || now - greetedAt >= GREET_EVERY) {
            commands.add(REPLICATION);
            commands.add(EVERYTHING);
            if (router.replicaAcks != 0) {
                commands.add(EMPTY_WAIT);
            }
        } else if (replication.tellsOfReplicas() && now - lookedAt >= (closely ? LOOK_CLOSELY_EVERY : LOOK_EVERY)) {
            commands.add(REPLICATION);
            // Once there is a backlog, a replica can come and go with no change of history.
            if (closely && replication.get("repl_backlog_active").equals("1")) {
                commands.add(STATISTICS);
            }
        }
        if (cluster && (!greeted || now - heardAt >= LONG_PAUSE)) {
            commands.add(NODES);
        }
        return commands;
    }

    /** Reads the replies to what was {@link #due}, and throws if the rest of the flight does not count. */
    synchronized void read(List<List<String>> asked, List<Object> replies, long now) {
        if (distrust == null && !asked.isEmpty()) {
            try {
                replies.subList(0, asked.size()).forEach(ConnectionCheck::checkAnswered);
                look(command -> asked.contains(command) ? replies.get(asked.indexOf(command)) : null, now);
            } catch (RuntimeException e) {
                distrust = e;
            }
        }
        if (distrust != null) {
            primary.lookUpAgain();
            throw distrust;
        }
        heardAt = now;
    }

    private static void checkAnswered(Object reply) {
        if (reply instanceof ErrorReply error && (error.isPassing() || error.is("NOAUTH"))) {
            throw error;
        }
    }

    @GuardedBy("this")
    private void look(Function<List<String>, @Nullable Object> replyTo, long now) {
        if (replyTo.apply(NODES) instanceof List<?> nodes && !router.connector.isOurs(String.valueOf(nodes.get(0)))) {
            throw new IllegalStateException(primary.address + " has left the cluster that keeps these locks");
        }
        Object replicationReply = replyTo.apply(REPLICATION);
        if (replicationReply == null) {
            return;
        }
        Info before = replication;
        Info info = Info.of(replicationReply);
        ErrorReply waitError = replyTo.apply(EMPTY_WAIT) instanceof ErrorReply error ? error : null;
        boolean isReplica = info.get("role").equals("slave") || (waitError != null && waitError.isFromReplica());
        if (isReplica) {
            router.metReplica();
        }

        Replicas replicas = primary.identify(waits, info.history());
        replicas.onInfo(info, now, lookedUpAt);
        Object everything = replyTo.apply(EVERYTHING);
        if (everything != null) {
            // A cluster's replica sends requests on, and may be promoted before the next greeting.
            greet(Info.of(everything), replicas, isReplica && router.connector.isCluster() ? null : waitError);
            greetedAt = now;
        }
        boolean synced = syncsChanged(everything != null ? everything : replyTo.apply(STATISTICS));
        boolean changed = synced
                || !info.history().equals(before.history())
                || !info.get("connected_slaves").equals(before.get("connected_slaves"));
        if (greeted && changed && replicas.acknowledging() == 0 && !router.connector.isCluster()) {
            primary.expectMove();
            throw new IllegalStateException("a replica has come or gone, so the primary is looked up again");
        }
        replication = info;
        lookedAt = now;
        greeted = true;
    }

    @GuardedBy("this")
    private boolean syncsChanged(@Nullable Object statistics) {
        if (statistics == null) {
            return false;
        }
        Info info = Info.of(statistics);
        String before = syncs;
        syncs = info.get("sync_full") + ' ' + info.get("sync_partial_ok");
        return !syncs.equals(before);
    }

    @GuardedBy("this")
    private void greet(Info server, Replicas replicas, @Nullable ErrorReply waitError) {
        if (waitError != null && router.replicaAcks != Replicas.AUTOMATIC) {
            throw waitError;
        }
        primary.server = server;
        replicas.onGreeting(waitError != null);
        if (waitError != null) {
            router.warnings.add("Redis refuses WAIT, so a failover can lose a grant and give a key two holders."
                    + " Allow the command, or accept that with replicaAcks(0)");
        }
        if (server.isActiveActive()) {
            router.warnings.add("This Redis is active-active, so clients of different members can hold the same key."
                    + " Have every instance use one member, or keep the locks in an ordinary database");
        }
        String policy = server.get("maxmemory_policy");
        if (!policy.isEmpty() && !policy.equals("noeviction")) {
            router.warnings.add("Redis has maxmemory-policy " + policy
                    + ", so it can evict a held lock and give its key two holders. Set noeviction");
        }
    }
}
