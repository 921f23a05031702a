package dev.holdfast.lock.chaos;

import static dev.holdfast.lock.chaos.RedisNode.LOOPBACK;
import static java.util.stream.Collectors.joining;

import dev.holdfast.lock.testkit.servers.Server;
import dev.holdfast.lock.testkit.servers.Switchboard;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Three hosts with a server and a sentinel each, and a spare host. A primary that fails stays away until both replicas
 * have left it, so the one that is promoted has acknowledged every hold.
 */
final class RedisSentinels implements Servers {
    private static final String NAME = "primary";

    private final Switchboard network = new Switchboard();
    private final List<Host> all = IntStream.range(0, 4)
            .mapToObj(host -> new Host(new RedisNode(network, host), new RedisNode(network, host)))
            .toList();
    private final List<Host> hosts = new ArrayList<>(all.subList(0, 3));
    private Host spare = all.get(3);

    private record Host(RedisNode data, RedisNode sentinel) {
        void each(Consumer<Server> action) {
            action.accept(data.server());
            action.accept(sentinel.server());
        }

        void close() {
            data.close();
            sentinel.close();
        }
    }

    RedisSentinels() {
        RedisNode primary = hosts.get(0).data;
        primary.start();
        hosts.subList(1, 3).forEach(host -> host.data.startAsReplica(primary));
        Waits.until("the replicas to attach", () -> primary.onlineReplicas() == 2);
        hosts.forEach(host -> watch(host, primary));
        settle();
    }

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        String uri = all.stream()
                .map(host -> LOOPBACK + ":" + host.sentinel.door)
                .collect(joining(",", "redis-sentinel://", "#" + NAME));
        return RedisNode.routed(uri, all.stream().flatMap(host -> Stream.of(host.data, host.sentinel)), route);
    }

    @Override
    public List<Fault> faults() {
        Consumer<Host> partition = host -> network.partition(Set.of(host.data.host));
        Consumer<Host> heal = host -> network.partition(Set.of());
        // A dead host closes no connection, and comes back with nothing in memory.
        Consumer<Host> die = host -> host.each(Server::freeze);
        Consumer<Host> boot = host -> host.each(Server::restart);
        return List.of(
                ofPrimary(
                        "kill primary",
                        host -> host.data.server().kill(),
                        host -> host.data.server().restart()),
                ofPrimary(
                        "freeze primary",
                        host -> host.data.server().freeze(),
                        host -> host.data.server().thaw()),
                ofPrimary("lose primary's host", die, boot),
                ofPrimary("partition primary's host", partition, heal),
                ofReplica("lose replica's host", die, boot),
                ofReplica("partition replica's host", partition, heal),
                ServerFaults.restartEmpty(pick -> primary().data.server(), this::settle),
                ServerFaults.kill(
                        "kill sentinel",
                        Effect.NONE,
                        pick -> hosts.get(pick % 3).sentinel.server(),
                        this::settle),
                // The old primary lives, and the other replica still acknowledges to it for a while.
                new Fault("force failover", Effect.UNACKNOWLEDGED_FAILOVER, pick -> {
                    Host old = primary();
                    RedisNode sentinel = hosts.get(pick % 3).sentinel;
                    Waits.until(
                            "a sentinel to begin a failover",
                            () -> "OK".equals(sentinel.call(redis -> redis.sentinelFailover(NAME))));
                    return () -> {
                        Waits.until("the old primary to follow", old.data::follows);
                        settle();
                    };
                }),
                new Fault("replace host", Effect.NONE, this::replaceHost),
                ServerFaults.clockAhead(Clock.REDIS, pick -> primary().data.server(), this::settle));
    }

    @Override
    public void close() {
        all.forEach(Host::close);
        network.close();
    }

    private Fault ofPrimary(String name, Consumer<Host> begin, Consumer<Host> end) {
        return new Fault(name, Effect.OUTAGE, pick -> {
            Host victim = primary();
            List<Host> others = others(victim);
            RedisNode a = others.get(0).data;
            RedisNode b = others.get(1).data;
            begin.accept(victim);
            Waits.until("a failover", () -> a.follows(b) || b.follows(a));
            return () -> {
                end.accept(victim);
                settle();
            };
        });
    }

    private Fault ofReplica(String name, Consumer<Host> begin, Consumer<Host> end) {
        return new Fault(name, Effect.OUTAGE, pick -> {
            Host primary = primary();
            Host victim = others(primary).get(pick % 2);
            begin.accept(victim);
            Waits.until("the primary to miss a replica", primary.data::missesAReplica);
            return () -> {
                end.accept(victim);
                settle();
            };
        });
    }

    private Runnable replaceHost(int pick) {
        Host primary = primary();
        Host leaving = others(primary).get(pick % 2);
        spare.data.startAsReplica(primary.data);
        watch(spare, primary.data);
        return () -> {
            Waits.until("the new replica to follow", spare.data::follows);
            leaving.close();
            hosts.set(hosts.indexOf(leaving), spare);
            spare = leaving;
            Waits.until("the primary to drop the old replica", () -> primary.data.onlineReplicas() == 2);
            hosts.forEach(host -> host.sentinel.call(redis -> redis.sentinelReset(NAME)));
            settle();
        };
    }

    private static void watch(Host host, RedisNode primary) {
        host.sentinel.startAsSentinel(
                "sentinel monitor " + NAME + " " + LOOPBACK + " " + primary.door + " 2",
                "sentinel down-after-milliseconds " + NAME + " 2000",
                "sentinel failover-timeout " + NAME + " 4000",
                "sentinel parallel-syncs " + NAME + " 2");
    }

    private Host primary() {
        String door = view(hosts.get(0)).get("port");
        return hosts.stream()
                .filter(host -> ("" + host.data.door).equals(door))
                .findFirst()
                .orElseThrow();
    }

    private List<Host> others(Host one) {
        return hosts.stream().filter(host -> !host.equals(one)).toList();
    }

    private static Map<String, String> view(Host host) {
        return host.sentinel.call(redis -> redis.sentinelMasters().get(0));
    }

    private void settle() {
        Waits.until("one primary that all sentinels name and both replicas follow", () -> {
            Host primary = primary();
            Map<String, String> whole = Map.of(
                    "port", "" + primary.data.door, "flags", "master", "num-slaves", "2", "num-other-sentinels", "2");
            return others(primary).stream().allMatch(host -> host.data.follows(primary.data))
                    && primary.data.onlineReplicas() == 2
                    && hosts.stream().allMatch(host -> view(host).entrySet().containsAll(whole.entrySet()));
        });
    }
}
