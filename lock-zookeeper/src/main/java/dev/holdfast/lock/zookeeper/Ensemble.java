package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Threads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * What the servers say of themselves.
 *
 * @param members the {@code server.N} lines of their configuration: none for a standalone server, and null if the client
 *     may not read it
 * @param chrooted whether the session is in a chroot, which its handle does not tell
 */
record Ensemble(@Nullable List<String> members, boolean chrooted) {
    private static final int VERSION_MILLIS = 500;
    private static final Pattern VERSION = Pattern.compile("Zookeeper version: (\\d[\\d.]*)");

    static CompletableFuture<Ensemble> read(ZooKeeper session) {
        CompletableFuture<Boolean> chrooted = new CompletableFuture<>();
        session.exists(
                "/zookeeper/config",
                false,
                (rc, path, context, stat) -> chrooted.complete(Requests.code(rc) == Code.NONODE),
                null);
        CompletableFuture<Ensemble> ensemble = new CompletableFuture<>();
        session.getConfig(
                false,
                (rc, path, context, data, stat) -> {
                    List<String> members = data == null
                            ? null
                            : new String(data, UTF_8)
                                    .lines()
                                    .filter(line -> line.startsWith("server."))
                                    .toList();
                    chrooted.thenAccept(inside -> ensemble.complete(new Ensemble(members, inside)));
                },
                null);
        return ensemble;
    }

    /** Asks a server for its version with {@code srvr}, since a session cannot. It is empty if that one does not say. */
    static CompletableFuture<String> version(InetSocketAddress server, Threads threads) {
        CompletableFuture<String> version = new CompletableFuture<>();
        threads.run(() -> {
            try (Socket socket = new Socket()) {
                socket.connect(new InetSocketAddress(server.getHostString(), server.getPort()), VERSION_MILLIS);
                socket.setSoTimeout(VERSION_MILLIS);
                socket.getOutputStream().write("srvr".getBytes(UTF_8));
                Matcher found =
                        VERSION.matcher(new String(socket.getInputStream().readNBytes(1_024), UTF_8));
                version.complete(found.lookingAt() ? found.group(1) : "");
            } catch (IOException e) {
                version.complete("");
            }
        });
        return version;
    }

    boolean isStandalone() {
        return members != null && members.isEmpty();
    }

    /** Returns whether Curator's ensemble tracker would find addresses to put in place of the given ones. */
    boolean publishesAddresses() {
        return members != null && members.stream().anyMatch(member -> member.contains(";"));
    }

    String survives() {
        if (members == null) {
            return "a restart, and whatever else leaves a quorum";
        }
        long voters =
                members.stream().filter(member -> !member.contains(":observer")).count();
        return voters < 3
                ? "a restart, but not the loss of a server"
                : "restarts, elections and the loss of " + (voters - 1) / 2 + " of its " + voters + " voting servers";
    }
}
