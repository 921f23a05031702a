package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.LocalServer;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.Server;
import dev.holdfast.lock.testkit.servers.Switchboard;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.zookeeper.client.FourLetterWordMain;
import org.apache.zookeeper.common.X509Exception.SSLContextException;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;
import org.jspecify.annotations.Nullable;

/**
 * A place for a ZooKeeper server, in a JVM of its own. All members must share one configuration, so it names them, and
 * each JVM has a hosts file in which its own name is 127.0.0.1 and every other name leads to the switchboard.
 */
@SuppressWarnings("AddressSelection") // the addresses are literal
final class ZooKeeperMember implements AutoCloseable {
    static final int PLACES = 4;
    private static final String LOOPBACK = "127.0.0.1";

    final int host;
    final int clientPort = Ports.free();
    private final int quorumPort = Ports.free();
    private final int electionPort = Ports.free();
    private @Nullable Server server;

    ZooKeeperMember(Switchboard network, int host) {
        this.host = host;
        for (int port : List.of(quorumPort, electionPort)) {
            IntStream.range(0, PLACES)
                    .filter(caller -> caller != host)
                    .mapToObj(caller -> new InetSocketAddress(Switchboard.address(caller), port))
                    .forEach(door -> network.open(door, host, () -> new InetSocketAddress(LOOPBACK, port)));
        }
    }

    int id() {
        return host + 1;
    }

    /** Returns its line of the configuration. */
    String line() {
        return "server." + id() + "=zk" + host + ":" + quorumPort + ":" + electionPort + ";" + LOOPBACK + ":"
                + clientPort;
    }

    /** Starts a new, empty server that knows of {@code members}, itself among them. */
    void start(List<ZooKeeperMember> members) {
        List<String> settings = new ArrayList<>(List.of(
                "dataDir=./data",
                "tickTime=200",
                "initLimit=50",
                "syncLimit=10",
                "maxSessionTimeout=120000",
                "maxClientCnxns=0",
                "preAllocSize=4096",
                "reconfigEnabled=true",
                "standaloneEnabled=false",
                "skipACL=yes", // lets the campaign reconfigure
                "admin.enableServer=false",
                "4lw.commands.whitelist=srvr"));
        members.forEach(member -> settings.add(member.line()));
        List<String> names = IntStream.range(0, PLACES)
                .mapToObj(other -> (other == host ? LOOPBACK : Switchboard.address(host)) + " zk" + other)
                .toList();
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(Rules.SMALL_JVM);
        command.addAll(List.of("-Xmx96m", "-Djdk.net.hosts.file=hosts", "-Dzookeeper.jmx.log4j.disable=true"));
        command.addAll(List.of("-cp", classPath(), QuorumPeerMain.class.getName(), "./zoo.cfg"));
        server = LocalServer.start(
                clientPort,
                "binding to port",
                Map.of("zoo.cfg", settings, "hosts", names, "data/myid", List.of("" + id())),
                command);
    }

    Server server() {
        return Objects.requireNonNull(server);
    }

    boolean serves() {
        return status().contains("Mode: ");
    }

    boolean leads() {
        return status().contains("Mode: leader");
    }

    @Override
    public void close() {
        if (server != null) {
            server.close();
            server = null;
        }
    }

    private String status() {
        try {
            return FourLetterWordMain.send4LetterWord(LOOPBACK, clientPort, "srvr");
        } catch (IOException | SSLContextException down) {
            return "";
        }
    }

    private static String classPath() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .collect(Collectors.joining(File.pathSeparator));
    }
}
