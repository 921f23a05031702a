package dev.holdfast.lock.chaos;

import static java.util.stream.Collectors.joining;

import dev.holdfast.lock.testkit.servers.Server;
import dev.holdfast.lock.testkit.servers.Switchboard;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.zookeeper.admin.ZooKeeperAdmin;

/** Three ZooKeeper servers and a place for a fourth. No fault may lose a hold before its holder knows. */
final class ZooKeeperEnsemble implements Servers {
    private final Switchboard network = new Switchboard();
    private final List<ZooKeeperMember> all = IntStream.range(0, ZooKeeperMember.PLACES)
            .mapToObj(host -> new ZooKeeperMember(network, host))
            .toList();
    private final List<ZooKeeperMember> members = new ArrayList<>(all.subList(0, 3));
    private ZooKeeperMember spare = all.get(3);

    ZooKeeperEnsemble() {
        members.forEach(member -> member.start(members));
        settle();
    }

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        return List.of(connectString(all, route));
    }

    @Override
    public List<Fault> faults() {
        IntFunction<ZooKeeperMember> follower = pick -> afterLeader(1 + pick % 2);
        IntFunction<Server> leader = pick -> afterLeader(0).server();
        return List.of(
                ServerFaults.kill("kill leader", Effect.ENDED_CONNECTION, leader, this::settle),
                ServerFaults.kill(
                        "kill follower",
                        Effect.ENDED_CONNECTION,
                        pick -> follower.apply(pick).server(),
                        this::settle),
                new Fault("kill both followers", Effect.ENDED_CONNECTION, pick -> {
                    List<Server> both =
                            List.of(afterLeader(1).server(), afterLeader(2).server());
                    both.forEach(Server::kill);
                    return () -> {
                        both.forEach(Server::restart);
                        settle();
                    };
                }),
                ServerFaults.freeze("freeze leader", leader, this::settle),
                // A dead host closes no connection.
                new Fault("lose host", Effect.OUTAGE, pick -> {
                    Server server = afterLeader(pick % 2).server();
                    server.freeze();
                    return () -> {
                        server.restart();
                        settle();
                    };
                }),
                partition("partition leader", pick -> afterLeader(0)),
                partition("partition follower", follower),
                new Fault("replace server", Effect.OUTAGE, this::replace),
                ServerFaults.clockAhead(Clock.ZOOKEEPER_LEADER, leader, this::settle));
    }

    @Override
    public void close() {
        all.forEach(ZooKeeperMember::close);
        network.close();
    }

    private Fault partition(String name, IntFunction<ZooKeeperMember> victim) {
        return new Fault(name, Effect.OUTAGE, pick -> {
            ZooKeeperMember parted = victim.apply(pick);
            network.partition(Set.of(parted.host));
            Waits.until("a server to miss its quorum", () -> !parted.serves());
            return () -> {
                network.partition(Set.of());
                settle();
            };
        });
    }

    private Runnable replace(int pick) {
        ZooKeeperMember leaving = afterLeader(pick % 2);
        members.add(spare);
        spare.start(members);
        reconfigure();
        return () -> {
            members.remove(leaving);
            reconfigure();
            leaving.close();
            spare = leaving;
            settle();
        };
    }

    /** Makes {@code members} the ensemble. A change of leader can swallow the answer, and asking twice does no harm. */
    private void reconfigure() {
        settle();
        String lines = members.stream().map(ZooKeeperMember::line).collect(joining(","));
        Waits.until("the ensemble to change", () -> {
            String servers = connectString(members, IntUnaryOperator.identity());
            try (ZooKeeperAdmin admin = new ZooKeeperAdmin(servers, 10_000, event -> {})) {
                return admin.reconfigure(null, null, lines, -1, null) != null;
            }
        });
    }

    private ZooKeeperMember afterLeader(int offset) {
        settle();
        int leader = IntStream.range(0, members.size())
                .filter(index -> members.get(index).leads())
                .findFirst()
                .orElse(0);
        return members.get((leader + offset) % members.size());
    }

    private static String connectString(List<ZooKeeperMember> servers, IntUnaryOperator route) {
        return servers.stream()
                .map(member -> "127.0.0.1:" + route.applyAsInt(member.clientPort))
                .collect(joining(","));
    }

    private void settle() {
        Waits.until("the ensemble to serve", () -> members.stream().allMatch(ZooKeeperMember::serves));
    }
}
