package dev.holdfast.lock.redis;

import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.RedisCluster;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A node that was removed from its cluster goes on answering, for itself or for another cluster. */
@Execution(ExecutionMode.CONCURRENT)
class RemovedNodeTest {
    private static final int SLOT = Bench.slotOf("k");

    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisCluster cluster = bench.own(RedisCluster.start(0));
    private final int busPort = Ports.free();
    private final RedisServer extra = addNode(busPort);

    private RedisServer newNode(int bus) {
        return bench.own(RedisServer.start(
                "cluster-enabled yes",
                "cluster-port " + bus,
                "cluster-node-timeout 2000",
                "cluster-allow-replica-migration no"));
    }

    private RedisServer addNode(int bus) {
        RedisServer node = newNode(bus);
        cluster.nodes().forEach(old -> Bench.command(old, "CLUSTER", "MEET", "127.0.0.1", "" + node.port(), "" + bus));
        String id = node.call(RedisCommands::clusterMyId);
        until(() -> cluster.nodes().stream()
                        .allMatch(old -> old.call(RedisCommands::clusterNodes).contains(id))
                && isServing(node));
        return node;
    }

    private static boolean isServing(RedisServer node) {
        return node.call(RedisCommands::clusterInfo).contains("cluster_state:ok");
    }

    /** Moves the slot as redis-cli does, and leaves its keys behind. */
    private void moveSlot(RedisServer from, RedisServer to) {
        String fromId = from.call(RedisCommands::clusterMyId);
        String toId = to.call(RedisCommands::clusterMyId);
        from.call(RedisCommands::flushall);
        to.call(redis -> redis.clusterSetSlotImporting(SLOT, fromId));
        to.call(redis -> redis.clusterSetSlotNode(SLOT, toId));
        until(() -> Stream.concat(cluster.nodes().stream(), Stream.of(extra))
                .map(node -> ClusterPartitionParser.parse(node.<String>call(RedisCommands::clusterNodes)))
                .allMatch(view -> view.stream()
                        .anyMatch(node -> node.hasSlot(SLOT) && node.getNodeId().equals(toId))));
    }

    /** Does what redis-cli's del-node does. */
    private void removeExtra() {
        String id = extra.call(RedisCommands::clusterMyId);
        cluster.nodes().forEach(node -> node.call(redis -> redis.clusterForget(id)));
        extra.call(redis -> redis.clusterReset(false));
    }

    private void extraServesAnotherCluster() {
        RedisServer stranger = newNode(Ports.free());
        extra.call(redis ->
                redis.clusterAddSlots(IntStream.range(0, SlotHash.SLOT_COUNT).toArray()));
        Bench.command(stranger, "CLUSTER", "MEET", "127.0.0.1", "" + extra.port(), "" + busPort);
        until(() -> isServing(extra) && isServing(stranger));
    }

    private DistributedLock newClient() {
        return bench.lock(RedisBackend.of(bench.client(cluster)), Duration.ofMinutes(2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void clientStaysWithItsClusterWhenItsConnectionsClose(boolean joinsAnother) {
        DistributedLock lock = newClient();
        newClient().acquire("k", WAIT);
        removeExtra();
        if (joinsAnother) {
            extraServesAnotherCluster();
        }
        for (int i = 0; i < 12; i++) {
            cluster.owner(SLOT).call(redis -> redis.clientKill(KillArgs.Builder.typeNormal()));
            Bench.pause(100);
            assertThat(lock.tryAcquire("k")).isEmpty();
        }
    }

    @Test
    void idleClientGetsNoGrantFromAPrimaryThatServesItsSlotInAnotherCluster() {
        RedisServer owner = cluster.owner(SLOT);
        moveSlot(owner, extra);
        DistributedLock idle = newClient();
        idle.acquire("k", WAIT).close();
        moveSlot(extra, owner);
        removeExtra();
        extraServesAnotherCluster();
        Bench.pause(2_000);

        newClient().acquire("k", WAIT);
        assertThat(idle.tryAcquire("k")).isEmpty();
    }

    @Test
    void removedSeedIsOutvotedAndNeverTakesThePlaceOfASilentCluster() {
        List<RedisURI> seeds = Stream.concat(Stream.of(extra), cluster.nodes().stream())
                .map(node -> RedisURI.create(node.uri()))
                .toList();
        RedisBackend backend =
                RedisBackend.of(bench.own(RedisClusterClient.create(Clients.routed(port -> port), seeds)));
        DistributedLock lock = bench.lock(backend, Duration.ofSeconds(1));
        removeExtra();
        extraServesAnotherCluster();
        newClient().acquire("k", WAIT);
        assertThat(bench.lock(RedisBackend.of(
                                bench.own(RedisClusterClient.create(Clients.routed(port -> port), seeds))))
                        .tryAcquire("k"))
                .isEmpty();

        cluster.nodes().forEach(RedisServer::kill);
        assertThatThrownBy(() -> lock.acquire("k", Duration.ofSeconds(4))).isInstanceOf(LockStoreException.class);
        assertThatThrownBy(() -> bench.lock(backend)).isInstanceOf(LockStoreException.class);
    }

    @Test
    void clusterThatIsRebuiltAtTheSameAddressesIsFound() {
        DistributedLock lock = newClient();
        List<RedisServer> all =
                Stream.concat(cluster.nodes().stream(), Stream.of(extra)).toList();
        for (RedisServer node : all) {
            node.call(RedisCommands::flushall);
            node.call(redis -> redis.clusterReset(true));
        }
        extraServesAnotherCluster();
        assertThat(lock.acquire("k", WAIT).release()).isTrue();
    }
}
