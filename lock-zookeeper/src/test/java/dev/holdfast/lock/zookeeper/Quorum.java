package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;

import dev.holdfast.lock.testkit.servers.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.security.sasl.SaslException;
import org.apache.zookeeper.server.quorum.QuorumPeer;
import org.apache.zookeeper.server.quorum.QuorumPeerConfig;
import org.apache.zookeeper.server.quorum.QuorumPeerMain;

/** An ensemble in this JVM whose configuration the test writes. Its members publish their client addresses. */
final class Quorum implements AutoCloseable {
    private final Path directory;
    private final Map<String, String> settings;
    private final List<Integer> ports = new ArrayList<>();
    private final List<String> lines = new ArrayList<>();
    private final Map<Integer, Member> running = new ConcurrentHashMap<>();

    private static final class Member extends QuorumPeerMain {
        final CompletableFuture<QuorumPeer> peer = new CompletableFuture<>();

        @Override
        protected QuorumPeer getQuorumPeer() throws SaslException {
            peer.complete(super.getQuorumPeer());
            return peer.join();
        }
    }

    /** Starts a member for each role, {@code participant} or {@code observer}, and waits until all serve. */
    Quorum(Path directory, Map<String, String> settings, String... roles) throws Exception {
        this.directory = directory;
        this.settings = settings;
        for (String role : roles) {
            ports.add(Ports.free());
            lines.add("127.0.0.1:" + Ports.free() + ':' + Ports.free() + ':' + role + ";127.0.0.1:"
                    + ports.get(ports.size() - 1));
        }
        for (int i = 0; i < roles.length; i++) {
            start(i);
        }
        until(() -> running.keySet().stream()
                .allMatch(i -> peer(i).getActiveServer() != null
                        && peer(i).getActiveServer().isRunning()));
    }

    int port(int member) {
        return ports.get(member);
    }

    String connectString() {
        return ports.stream().map(port -> "127.0.0.1:" + port).collect(Collectors.joining(","));
    }

    /** Returns the member's line of the configuration. Its id is one more than its index. */
    String line(int member) {
        return "server." + (member + 1) + '=' + lines.get(member);
    }

    QuorumPeer peer(int member) {
        return get(running.get(member).peer);
    }

    void start(int index) throws Exception {
        Path data = Files.createDirectories(directory.resolve("member" + index));
        Files.writeString(data.resolve("myid"), String.valueOf(index + 1));
        List<String> file = new ArrayList<>(List.of(
                "dataDir=" + data, "tickTime=200", "initLimit=100", "syncLimit=50", "maxSessionTimeout=120000"));
        settings.forEach((name, value) -> file.add(name + '=' + value));
        IntStream.range(0, lines.size()).mapToObj(this::line).forEach(file::add);
        QuorumPeerConfig config = new QuorumPeerConfig();
        config.parse(Files.write(data.resolve("zoo.cfg"), file).toString());
        Member member = new Member();
        running.put(index, member);
        Thread thread = new Thread(() -> {
            try {
                member.runFromConfig(config);
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    void stop(int member) {
        peer(member).shutdown();
        running.remove(member);
    }

    @Override
    public void close() {
        running.keySet().forEach(this::stop);
        if (settings.containsKey("reconfigEnabled")) {
            QuorumPeerConfig.setReconfigEnabled(false); // it is kept for the whole JVM
        }
    }
}
