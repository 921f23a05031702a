package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.LocalServer;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.Programs;
import dev.holdfast.lock.testkit.servers.Server;
import dev.holdfast.lock.testkit.servers.Switchboard;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.Jedis;

/**
 * A place on a host for a Redis server or a sentinel, which saves no data. Clients and other servers know it by its
 * door in the switchboard, which outlasts the servers that come and go behind it.
 */
@SuppressWarnings("AddressSelection") // the addresses are literal
final class RedisNode implements AutoCloseable {
    static final String LOOPBACK = "127.0.0.1";

    final int host;
    final int port = Ports.free();
    final int door;
    private @Nullable Server server;

    RedisNode(Switchboard network, int host) {
        this.host = host;
        this.door = openDoor(network, host, port);
    }

    /** Returns the port of a new door to {@code port}. */
    static int openDoor(Switchboard network, int host, int port) {
        int door = Ports.free();
        network.open(new InetSocketAddress(LOOPBACK, door), host, () -> new InetSocketAddress(LOOPBACK, port));
        return door;
    }

    /** Sentinels and cluster nodes name each other's doors, so a client is told its own port for each. */
    static List<String> routed(String uri, Stream<RedisNode> nodes, IntUnaryOperator route) {
        return Stream.concat(Stream.of(uri), nodes.map(node -> node.door + "=" + route.applyAsInt(node.door)))
                .toList();
    }

    /** Starts a new, empty server in place of any other. */
    void start(String... settings) {
        List<String> lines = new ArrayList<>(List.of(
                "save \"\"",
                "repl-diskless-sync-delay 0",
                "repl-diskless-load swapdb",
                "repl-ping-replica-period 1",
                "replica-announce-ip " + LOOPBACK,
                "replica-announce-port " + door));
        lines.addAll(List.of(settings));
        launch(lines, "Ready to accept connections");
    }

    void startAsReplica(RedisNode primary) {
        start("replicaof " + LOOPBACK + " " + primary.door);
    }

    void startAsSentinel(String... settings) {
        List<String> lines = new ArrayList<>(List.of(settings));
        lines.addAll(List.of("sentinel announce-ip " + LOOPBACK, "sentinel announce-port " + door));
        launch(lines, "Sentinel ID is", "--sentinel");
    }

    Server server() {
        return Objects.requireNonNull(server);
    }

    /** Sends commands past the switchboard, on a connection of their own. */
    <T> T call(Function<Jedis, T> commands) {
        try (Jedis redis = new Jedis(LOOPBACK, port, 10_000)) {
            return commands.apply(redis);
        }
    }

    boolean isPrimary() {
        return replication().contains("role:master");
    }

    /** Returns whether it is a replica that has loaded its primary's data. */
    boolean follows() {
        return replication().contains("master_link_status:up");
    }

    boolean follows(RedisNode primary) {
        String state = replication();
        return state.contains("master_link_status:up") && state.contains("master_port:" + primary.door + "\r");
    }

    /** Returns whether a replica, which reports every second, has missed a report. */
    boolean missesAReplica() {
        return replication().lines().anyMatch(line -> line.matches("slave\\d.*,lag=(?![01]\\b).*"));
    }

    long onlineReplicas() {
        return replication()
                .lines()
                .filter(line -> line.contains("state=online"))
                .count();
    }

    @Override
    public void close() {
        if (server != null) {
            server.close();
            server = null;
        }
    }

    private String replication() {
        return call(redis -> redis.info("replication"));
    }

    private void launch(List<String> lines, String ready, String... arguments) {
        close();
        lines.addAll(List.of("bind " + LOOPBACK, "port " + port, "bind-source-addr " + Switchboard.address(host)));
        List<String> command =
                new ArrayList<>(List.of(Programs.find("redis-server", "redis-server", "valkey-server"), "redis.conf"));
        command.addAll(List.of(arguments));
        server = LocalServer.start(port, ready, Map.of("redis.conf", lines), command);
    }
}
