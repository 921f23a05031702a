package dev.holdfast.lock.chaos;

import static java.util.stream.Collectors.joining;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.holdfast.lock.testkit.servers.MongoServer;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.Server;
import dev.holdfast.lock.testkit.servers.Switchboard;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.bson.Document;

/**
 * Three members of a replica set. No failover may lose a hold.
 *
 * <p>The configuration names the switchboard's doors. With test commands on, a member's greeting has its own port, by which
 * a door knows the caller. A client goes by the same configuration, so it gets an address of its own that has those ports.
 */
@SuppressWarnings("AddressSelection") // the addresses are literal
final class MongoReplicaSet implements Servers {
    private static final String LOOPBACK = "127.0.0.1";

    private final Switchboard network = new Switchboard();
    private final List<Member> members = new ArrayList<>();
    private int clients;

    private record Member(int host, MongoServer server, int door, MongoClient admin) {
        Document run(Document command) {
            return admin.getDatabase("admin").runCommand(command);
        }

        boolean is(String role) {
            return run(new Document("hello", 1)).getBoolean(role, false);
        }
    }

    MongoReplicaSet() {
        for (int host = 0; host < 3; host++) {
            MongoServer server = MongoServer.start(
                    "--replSet", "holdfast", "--oplogSize", "256", "--setParameter", "enableTestCommands=1");
            MongoClient admin = MongoClients.create(server.url() + "&timeoutMS=5000&heartbeatFrequencyMS=1000");
            members.add(new Member(host, server, Ports.free(), admin));
        }
        members.forEach(member -> network.open(
                new InetSocketAddress(LOOPBACK, member.door),
                member.host,
                () -> new InetSocketAddress(LOOPBACK, member.server.port()),
                this::callerOf));
        List<Document> hosts = members.stream()
                .map(member -> new Document("_id", member.host).append("host", LOOPBACK + ":" + member.door))
                .toList();
        Document timing = new Document("electionTimeoutMillis", 2_000).append("heartbeatIntervalMillis", 500);
        Document set = new Document("_id", "holdfast").append("members", hosts).append("settings", timing);
        members.get(0).server.run(new Document("replSetInitiate", set));
        settle();
    }

    /** Returns the connection string, and the address at which this client finds its hosts. */
    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        String own = "127.0." + ++clients + ".1";
        for (Member member : members) {
            InetSocketAddress relay = new InetSocketAddress(LOOPBACK, route.applyAsInt(member.server.port()));
            network.open(new InetSocketAddress(own, member.door), member.host, () -> relay);
        }
        String hosts =
                members.stream().map(member -> LOOPBACK + ":" + member.door).collect(joining(","));
        return List.of("mongodb://" + hosts + "/?replicaSet=holdfast", own);
    }

    @Override
    public List<Fault> faults() {
        IntFunction<Server> primary = pick -> afterPrimary(0).server;
        IntFunction<Member> secondary = pick -> afterPrimary(1 + pick % 2);
        return List.of(
                new Fault("step down", Effect.OUTAGE, pick -> {
                    Member old = afterPrimary(0);
                    old.run(new Document("replSetStepDown", 3)
                            .append("secondaryCatchUpPeriodSecs", 1)
                            .append("force", true));
                    return this::settle;
                }),
                ServerFaults.kill("kill primary", Effect.ENDED_CONNECTION, primary, this::settle),
                ServerFaults.kill(
                        "kill secondary", Effect.ENDED_CONNECTION, pick -> secondary.apply(pick).server, this::settle),
                new Fault("kill both secondaries", Effect.ENDED_CONNECTION, pick -> {
                    List<Server> both = List.of(afterPrimary(1).server, afterPrimary(2).server);
                    both.forEach(Server::kill);
                    return () -> {
                        both.forEach(Server::restart);
                        settle();
                    };
                }),
                ServerFaults.freeze("freeze primary", primary, this::settle),
                partition("partition primary", pick -> afterPrimary(0)),
                partition("partition secondary", secondary));
    }

    @Override
    public void close() {
        members.forEach(member -> member.admin.close());
        members.forEach(member -> member.server.close());
        network.close();
    }

    private Fault partition(String name, IntFunction<Member> victim) {
        return new Fault(name, Effect.OUTAGE, pick -> {
            Member parted = victim.apply(pick);
            network.partition(Set.of(parted.host));
            Waits.until("a member to miss the others", () -> healthySeenBy(parted) == 1);
            return () -> {
                network.partition(Set.of());
                settle();
            };
        });
    }

    private int callerOf(String greeting) {
        return members.stream()
                .filter(member -> greeting.contains(":" + member.server.port() + "\0"))
                .mapToInt(Member::host)
                .findFirst()
                .orElse(-1);
    }

    private static long healthySeenBy(Member member) {
        return member.run(new Document("replSetGetStatus", 1)).getList("members", Document.class).stream()
                .filter(other -> other.get("health", Number.class).intValue() == 1)
                .count();
    }

    private Member afterPrimary(int offset) {
        int primary = Waits.value(
                "a primary",
                () -> IntStream.range(0, 3)
                        .filter(host -> members.get(host).is("isWritablePrimary"))
                        .findFirst()
                        .orElseThrow());
        return members.get((primary + offset) % 3);
    }

    private void settle() {
        Waits.until(
                "the replica set to be whole",
                () -> members.stream().filter(member -> member.is("secondary")).count() == 2
                        && healthySeenBy(afterPrimary(0)) == 3);
    }
}
