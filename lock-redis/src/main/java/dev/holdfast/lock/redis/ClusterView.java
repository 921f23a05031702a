package dev.holdfast.lock.redis;

import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.cluster.models.partitions.ClusterPartitionParser;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode;
import io.lettuce.core.cluster.models.partitions.RedisClusterNode.NodeFlag;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One node's reply to CLUSTER NODES. It is immutable. */
final class ClusterView {
    /** The id of the node that told it. */
    final String teller;

    /** By id. */
    private final Map<String, Node> nodes = new LinkedHashMap<>();

    private final @Nullable Node[] owners = new Node[SlotHash.SLOT_COUNT];

    /** The URI has the settings of the one through which the view was read. */
    record Node(String id, String address, RedisURI uri, long epoch, int slots, boolean failing) {}

    ClusterView(String text, RedisURI asked) {
        String myself = "";
        for (RedisClusterNode told : ClusterPartitionParser.parse(text)) {
            RedisURI at = hasAddress(told) ? told.getUri() : told.is(NodeFlag.MYSELF) ? asked : null;
            if (at == null || told.is(NodeFlag.HANDSHAKE)) {
                continue;
            }
            List<Integer> slots = told.is(NodeFlag.UPSTREAM) ? told.getSlots() : List.of();
            Node node = new Node(
                    told.getNodeId(),
                    at.getHost() + ':' + at.getPort(),
                    LettuceClients.at(asked, at.getHost(), at.getPort()),
                    told.getConfigEpoch(),
                    slots.size(),
                    told.is(NodeFlag.FAIL) || told.is(NodeFlag.EVENTUAL_FAIL));
            nodes.put(node.id, node);
            slots.forEach(slot -> owners[slot] = node);
            myself = told.is(NodeFlag.MYSELF) ? node.id : myself;
        }
        this.teller = myself;
    }

    /** Reads only the ids, which is much quicker. */
    static Set<String> idsIn(String text) {
        return text.lines().map(line -> line.split(" ", 2)[0]).collect(Collectors.toSet());
    }

    Set<String> ids() {
        return nodes.keySet();
    }

    Collection<Node> nodes() {
        return nodes.values();
    }

    /** A slot that nobody serves goes to any node, which answers with the reason. */
    Node primaryOf(int slot) {
        Node owner = owners[slot];
        return owner != null ? owner : nodes.values().iterator().next();
    }

    List<String> primaries() {
        return Arrays.stream(owners)
                .filter(Objects::nonNull)
                .map(Node::address)
                .distinct()
                .toList();
    }

    /** Returns how many slots those of its nodes serve that are among {@code ids}. */
    int slotsOf(Set<String> ids) {
        return nodes.values().stream()
                .filter(node -> ids.contains(node.id))
                .mapToInt(Node::slots)
                .sum();
    }

    int slots() {
        return slotsOf(ids());
    }

    /** Returns whether it has missed a change that {@code other} has, by the rule with which nodes settle that. */
    boolean isBehind(ClusterView other) {
        return IntStream.range(0, owners.length).anyMatch(slot -> {
            Node own = owners[slot];
            Node others = other.owners[slot];
            return own != null && others != null && !own.id.equals(others.id) && own.epoch < others.epoch;
        });
    }

    /** Returns whether the teller serves a slot that it served in {@code earlier} too. */
    boolean tellerKeptASlotOf(ClusterView earlier) {
        return IntStream.range(0, owners.length).anyMatch(slot -> serves(teller, slot) && earlier.serves(teller, slot));
    }

    private boolean serves(String id, int slot) {
        Node owner = owners[slot];
        return owner != null && owner.id.equals(id);
    }

    private static boolean hasAddress(RedisClusterNode node) {
        return node.getUri() != null && node.getUri().getHost() != null && !node.is(NodeFlag.NOADDR);
    }
}
