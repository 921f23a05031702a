package dev.holdfast.lock.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A cluster, through plain connections to its nodes with the cluster client's settings. Lettuce's own cluster connection
 * would send WAIT to the wrong node and repeat commands, and its refresh waits for every node, even a frozen one.
 */
final class LettuceClusterConnector implements Connector {
    private static final List<String> NODES = List.of("CLUSTER", "NODES");
    private static final Duration HEAD_START = Duration.ofMillis(200);

    private final Supplier<RedisClusterClient> cluster;
    private final KnownCluster known;
    private final Duration lease;
    private final Runnable onClose;
    private final LettuceWires wires = new LettuceWires();
    private final LettuceSurvey survey;

    @GuardedBy("this")
    private @Nullable RedisClient nodeClient;

    LettuceClusterConnector(
            Supplier<RedisClusterClient> cluster,
            KnownCluster known,
            Threads threads,
            Duration lease,
            Runnable onClose) {
        this.cluster = cluster;
        this.known = known;
        this.lease = lease;
        this.onClose = onClose;
        this.survey = new LettuceSurvey(threads, wires);
    }

    @Override
    public boolean isCluster() {
        return true;
    }

    @Override
    public List<String> primaries() {
        return view().primaries();
    }

    @Override
    public String primaryOf(int slot) {
        return view().primaryOf(slot).address();
    }

    @Override
    public boolean isOurs(String nodes) {
        return known.isOurs(ClusterView.idsIn(nodes));
    }

    /** Asks the known nodes and then the seeds, until one speaks for the known cluster. */
    @Override
    public void refresh() {
        if (known.view() == null) {
            known.begin(firstView());
            return;
        }
        List<RedisURI> nodes = nodesInAnyOrder();
        List<RedisURI> servers = new ArrayList<>(nodes);
        servers.addAll(LettuceClients.seedsOf(cluster.get()));
        List<ClusterView> views = new ArrayList<>();
        AtomicBoolean followed = new AtomicBoolean();
        List<LettuceSurvey.Answer> answers = survey.ask(nodeClient(), servers, NODES, HEAD_START, told -> {
            followed.set(known.follow(addLast(told, views)));
            return followed.get();
        });
        if (followed.get()) {
            return;
        }
        boolean allAnswered =
                answers.stream().map(LettuceSurvey.Answer::server).toList().containsAll(nodes);
        if (!known.settle(views, allAnswered, lease)) {
            throw new RedisException("No node that answered belongs to the cluster that keeps these locks");
        }
    }

    @Override
    public Wire open(String primary, Runnable onBreak) {
        RedisURI node = view().nodes().stream()
                .filter(candidate -> candidate.address().equals(primary))
                .findFirst()
                .orElseThrow(() -> new RedisException(primary + " is no longer in the cluster"))
                .uri();
        return wires.open(nodeClient(), node, onBreak);
    }

    /** A cluster passes each message to all of its nodes, so any will do. */
    @Override
    public Runnable subscribe(String channel, Consumer<String> onMessage, Runnable onBreak) {
        return wires.subscribe(
                LettuceWires.connectPubSub(nodeClient(), nodesInAnyOrder().get(0)), channel, onMessage, onBreak);
    }

    @Override
    public void close() {
        try {
            wires.close();
            synchronized (this) {
                if (nodeClient != null) {
                    LettuceClients.awaitClosing(nodeClient.shutdownAsync(0, 1, TimeUnit.SECONDS));
                }
            }
        } finally {
            onClose.run();
        }
    }

    private ClusterView view() {
        return Objects.requireNonNull(known.view());
    }

    /** Those that the cluster holds to be failing come last. */
    private List<RedisURI> nodesInAnyOrder() {
        List<ClusterView.Node> nodes = new ArrayList<>(view().nodes());
        Collections.shuffle(nodes);
        return nodes.stream()
                .sorted(Comparator.comparing(ClusterView.Node::failing))
                .map(ClusterView.Node::uri)
                .toList();
    }

    private ClusterView firstView() {
        List<RedisURI> seeds = LettuceClients.seedsOf(cluster.get());
        try {
            return viewOf(seeds.isEmpty() ? clientsNodes() : seeds);
        } catch (RuntimeException e) {
            // A client that has been running may know nodes that have replaced its seeds.
            if (seeds.isEmpty() || Diagnosis.isRefusal(e, true)) {
                throw e;
            }
            return viewOf(clientsNodes());
        }
    }

    private List<RedisURI> clientsNodes() {
        return cluster.get().getPartitions().stream()
                .map(RedisClusterNode::getUri)
                .toList();
    }

    private ClusterView viewOf(List<RedisURI> seeds) {
        List<ClusterView> views = new ArrayList<>();
        survey.ask(nodeClient(), seeds, NODES, Duration.ZERO, told -> {
            ClusterView last = addLast(told, views);
            return last.slots() > 0 && 2 * KnownCluster.tellersIn(last, views) > seeds.size();
        });
        return KnownCluster.mostShared(views)
                .orElseThrow(() -> new RedisException("No node that answered is in a cluster that serves slots"));
    }

    private static ClusterView addLast(List<LettuceSurvey.Answer> answers, List<ClusterView> views) {
        LettuceSurvey.Answer last = answers.get(answers.size() - 1);
        ClusterView view = new ClusterView(String.valueOf(last.reply().get(0)), last.server());
        views.add(view);
        return view;
    }

    /** Follows the cluster client's threads, since Spring ends them and makes new ones when its factory restarts. */
    private synchronized RedisClient nodeClient() {
        RedisClusterClient current = cluster.get();
        if (nodeClient == null || !nodeClient.getResources().equals(current.getResources())) {
            RedisClient made = RedisClient.create(current.getResources());
            made.setOptions(current.getOptions());
            nodeClient = made;
        }
        return nodeClient;
    }
}
