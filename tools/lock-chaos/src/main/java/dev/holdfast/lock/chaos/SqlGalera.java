package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.GaleraCluster;
import dev.holdfast.lock.testkit.servers.MySqlServer;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Galera on three nodes, with each worker on a node of its own. */
record SqlGalera(GaleraCluster cluster) implements Servers {

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        MySqlServer node = node(client);
        return List.of(node.url(route.applyAsInt(node.port())), node.user(), node.password());
    }

    @Override
    public List<Fault> faults() {
        return List.of(
                ServerFaults.kill("kill node", Effect.ENDED_CONNECTION, this::node, cluster::awaitHealthy),
                ServerFaults.freeze("freeze node", this::node, cluster::awaitHealthy),
                new Fault("partition node", Effect.OUTAGE, pick -> {
                    cluster.partition(pick % 3);
                    cluster.awaitSplit(pick % 3);
                    return () -> {
                        cluster.heal();
                        cluster.awaitHealthy();
                    };
                }),
                ServerFaults.clockAhead(Clock.SQL, this::node, cluster::awaitHealthy));
    }

    @Override
    public void close() {
        cluster.close();
    }

    private MySqlServer node(int pick) {
        return cluster.nodes().get(pick % 3);
    }
}
