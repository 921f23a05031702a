package dev.holdfast.lock.chaos;

import static dev.holdfast.lock.chaos.RedisNode.LOOPBACK;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.Server;
import dev.holdfast.lock.testkit.servers.Switchboard;
import io.lettuce.core.cluster.SlotHash;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Protocol;
import redis.clients.jedis.args.ClusterResetType;

/**
 * A Redis cluster of three shards with a replica each, and a spare node. A primary that fails stays away until its
 * replica has taken over. A node that is removed is left running, as {@code redis-cli --cluster del-node} leaves it.
 */
final class RedisShards implements Servers {
    private static final int SHARDS = 3;

    private final Switchboard network = new Switchboard();
    private final List<RedisNode> all = IntStream.rangeClosed(0, 2 * SHARDS)
            .mapToObj(host -> new RedisNode(network, host))
            .toList();
    private final List<Integer> busPorts =
            Stream.generate(Ports::free).limit(all.size()).toList();
    private final List<Integer> busDoors = all.stream()
            .map(node -> RedisNode.openDoor(network, node.host, busPorts.get(node.host)))
            .toList();
    private final List<RedisNode> nodes = new ArrayList<>();
    private RedisNode spare = all.get(2 * SHARDS);

    RedisShards() {
        all.subList(0, 2 * SHARDS).forEach(node -> add(node, node.host + 1));
        for (int i = 0; i < SHARDS; i++) {
            int[] slots = IntStream.range(SlotHash.SLOT_COUNT * i / SHARDS, SlotHash.SLOT_COUNT * (i + 1) / SHARDS)
                    .toArray();
            all.get(i).call(redis -> redis.clusterAddSlots(slots));
            replicate(all.get(SHARDS + i), all.get(i));
        }
        settle();
    }

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        return RedisNode.routed("redis://" + LOOPBACK + ":" + all.get(0).door, all.stream(), route);
    }

    @Override
    public List<Fault> faults() {
        return List.of(
                ofPrimary(
                        "kill primary",
                        (primary, neighbour) -> primary.server().kill(),
                        (primary, neighbour) -> primary.server().restart()),
                ofPrimary(
                        "freeze primary",
                        (primary, neighbour) -> primary.server().freeze(),
                        (primary, neighbour) -> primary.server().thaw()),
                // A dead host closes no connection, and comes back with nothing in memory.
                ofPrimary(
                        "lose primary's host",
                        (primary, neighbour) -> servers(primary, neighbour).forEach(Server::freeze),
                        (primary, neighbour) -> servers(primary, neighbour).forEach(Server::restart)),
                ofPrimary(
                        "partition primary's host",
                        (primary, neighbour) -> network.partition(Set.of(primary.host, neighbour.host)),
                        (primary, neighbour) -> network.partition(Set.of())),
                ServerFaults.restartEmpty(pick -> primary(pick).server(), this::settle),
                // The primary stops writing until its replica has caught up, so nothing may be lost.
                new Fault("force failover", Effect.OUTAGE, pick -> {
                    RedisNode heir = replicaOf(primary(pick));
                    Waits.until("the replica to take over", () -> {
                        if (!heir.isPrimary()) {
                            heir.call(Jedis::clusterFailover); // is given up after five seconds
                        }
                        return Waits.atMost(Duration.ofSeconds(6), heir::isPrimary);
                    });
                    return this::settle;
                }),
                new Fault("move slots", Effect.OUTAGE, pick -> {
                    List<RedisNode> primaries = primaries();
                    List<List<Integer>> slots =
                            primaries.stream().map(RedisShards::busySlots).toList();
                    for (int i = 0; i < SHARDS; i++) {
                        move(slots.get(i), primaries.get(i), primaries.get((i + 1) % SHARDS));
                    }
                    return this::settle;
                }),
                new Fault("add and remove shard", Effect.OUTAGE, this::addShard),
                new Fault("replace replica", Effect.NONE, this::replaceReplica),
                ServerFaults.clockAhead(Clock.REDIS, pick -> primary(pick).server(), this::settle));
    }

    @Override
    public void close() {
        all.forEach(RedisNode::close);
        network.close();
    }

    /** Each step is given a primary, and the replica of another shard as its neighbour on a host. */
    private Fault ofPrimary(String name, BiConsumer<RedisNode, RedisNode> begin, BiConsumer<RedisNode, RedisNode> end) {
        return new Fault(name, Effect.OUTAGE, pick -> {
            RedisNode primary = primary(pick);
            RedisNode heir = replicaOf(primary);
            RedisNode neighbour = replicaOf(primary(pick + 1));
            begin.accept(primary, neighbour);
            Waits.until("a failover", heir::isPrimary);
            return () -> {
                end.accept(primary, neighbour);
                settle();
            };
        });
    }

    private Runnable addShard(int pick) {
        RedisNode donor = primary(pick);
        List<Integer> slots = busySlots(donor);
        add(spare, 0);
        awaitAcquaintance();
        move(slots, donor, spare);
        return () -> {
            move(slots, spare, donor);
            remove(spare);
            settle();
        };
    }

    private Runnable replaceReplica(int pick) {
        RedisNode primary = primary(pick);
        RedisNode leaving = replicaOf(primary);
        add(spare, 0);
        replicate(spare, primary);
        return () -> {
            Waits.until("the new replica to follow", () -> spare.follows(primary));
            awaitAcquaintance();
            remove(leaving);
            spare = leaving;
            settle();
        };
    }

    private void add(RedisNode node, int epoch) {
        node.start(
                "cluster-enabled yes",
                "cluster-port " + busPorts.get(node.host),
                "cluster-announce-ip " + LOOPBACK,
                "cluster-announce-port " + node.door,
                "cluster-announce-bus-port " + busDoors.get(node.host),
                "cluster-node-timeout 3000",
                "cluster-replica-validity-factor 0",
                "cluster-allow-replica-migration no");
        node.call(redis -> redis.clusterSetConfigEpoch(epoch));
        for (RedisNode other : nodes) {
            node.call(redis -> redis.sendCommand(
                    Protocol.Command.CLUSTER, "MEET", LOOPBACK, "" + other.door, "" + busDoors.get(other.host)));
        }
        nodes.add(node);
    }

    private void remove(RedisNode node) {
        String id = id(node);
        nodes.remove(node);
        nodes.forEach(other -> other.call(redis -> redis.clusterForget(id)));
        node.call(redis -> redis.clusterReset(ClusterResetType.SOFT));
    }

    private static void replicate(RedisNode replica, RedisNode primary) {
        String id = id(primary);
        Waits.until("a replica to know its primary", () -> "OK".equals(replica.call(r -> r.clusterReplicate(id))));
    }

    /** Moves slots as an operator's tool does, a few keys at a time. */
    private void move(List<Integer> slots, RedisNode from, RedisNode to) {
        String fromId = id(from);
        String toId = id(to);
        List<RedisNode> primaries = primaries();
        for (int slot : slots) {
            to.call(redis -> redis.clusterSetSlotImporting(slot, fromId));
            from.call(redis -> {
                redis.clusterSetSlotMigrating(slot, toId);
                while (redis.clusterCountKeysInSlot(slot) > 0) {
                    for (String key : redis.clusterGetKeysInSlot(slot, 10)) {
                        redis.migrate(LOOPBACK, to.port, key, 0, 5_000);
                    }
                }
                return slot;
            });
            Stream.concat(Stream.of(to), primaries.stream())
                    .forEach(node -> node.call(redis -> redis.clusterSetSlotNode(slot, toId)));
        }
    }

    private static List<Integer> busySlots(RedisNode primary) {
        return primary.call(redis -> redis.keys("*")).stream()
                .map(key -> SlotHash.getSlot(key.getBytes(UTF_8)))
                .distinct()
                .toList();
    }

    private List<RedisNode> primaries() {
        return nodes.stream().filter(RedisNode::isPrimary).toList();
    }

    private RedisNode primary(int pick) {
        return primaries().get(pick % SHARDS);
    }

    private RedisNode replicaOf(RedisNode primary) {
        settle();
        return nodes.stream().filter(node -> node.follows(primary)).findFirst().orElseThrow();
    }

    private static String id(RedisNode node) {
        return node.call(Jedis::clusterMyId);
    }

    private static Stream<Server> servers(RedisNode... nodes) {
        return Stream.of(nodes).map(RedisNode::server);
    }

    private static long count(RedisNode node, String pattern) {
        return node.call(Jedis::clusterNodes)
                .lines()
                .filter(line -> line.matches(pattern))
                .count();
    }

    private void awaitAcquaintance() {
        Waits.until(
                "every node to know every other, and to serve",
                () -> nodes.stream()
                        .allMatch(node -> count(node, ".*[ ,](master|slave) .* connected.*") == nodes.size()
                                && node.call(Jedis::clusterInfo).contains("cluster_state:ok")));
    }

    private void settle() {
        awaitAcquaintance();
        Waits.until(
                "every shard to have a replica",
                () -> nodes.stream()
                        .allMatch(node -> count(node, ".*[ ,]slave .*") == SHARDS
                                && (node.follows() || node.onlineReplicas() == 1)));
    }
}
