package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.zookeeper.Clients.LONG_SESSION;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.servers.LocalServer;
import dev.holdfast.lock.testkit.servers.Ports;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;
import org.apache.zookeeper.server.ZooKeeperServerMain;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the backend in child JVMs, on libraries that are old or incomplete, and against old servers. */
class LibrariesTest extends SideBySide {
    @TempDir
    Path directory;

    @Test
    void oldCuratorIsRefusedOnlyWhereItWouldDropTheChroot() throws Exception {
        Quorum quorum = clients.closeLater(new Quorum(directory, Map.of(), "participant", "participant"));
        clients.curator(quorum.port(0), builder -> builder).create().forPath("/shop");
        clients.admin.create().forPath(clients.base);
        String chrooted = quorum.connectString() + "/shop";

        List<String> outcomes = run(
                curator("5.5.0"),
                "none",
                "tracking " + chrooted,
                "settled " + chrooted,
                "view " + chrooted,
                "fixed " + chrooted,
                "own " + chrooted,
                "tracking " + quorum.connectString(),
                "tracking " + SERVER.connectString() + clients.base);

        assertThat(outcomes.subList(0, 3)).allMatch(line -> line.matches("refused: .*chroot.*two holders.*5\\.6.*"));
        assertThat(outcomes.subList(3, 7)).allMatch(line -> line.matches("works: .*Curator is 5\\.5\\.0.*5\\.6.*"));
    }

    @Test
    void clientThatCannotSeeSignalsWorksAndIsToldTheLeastVersion() {
        assertThat(run(zooKeeper("3.8.4"), "none", "own " + SERVER.connectString()))
                .allMatch(line -> line.matches("works: .*client is 3\\.8\\.4.*3\\.9.*"));
    }

    @Test
    void clientThatCannotLockIsRefusedWithTheLeastVersion() {
        assertThat(run(zooKeeper("3.6.4"), "none", "own " + SERVER.connectString()))
                .allMatch(line -> line.matches("refused: .*Curator 5\\.6 and the ZooKeeper client 3\\.9.*3\\.6\\.4"));
    }

    @Test
    void veryOldCuratorIsToldTheLeastVersion() {
        assertThat(run(curator("5.1.0"), "none", "own " + SERVER.connectString(), "fixed " + SERVER.connectString()))
                .allMatch(line -> line.matches("works: .*Curator is 5\\.1\\.0.*5\\.6.*"));
    }

    @Test
    void serverOfTheLeastVersionHandsAKeyDownALine() {
        LockStore store = clients.store(oldServer("3.6.4").port());

        Application.handDown(store);

        assertThat(store.report().orElseThrow().warnings()).isEmpty();
    }

    @Test
    void olderServerIsRefusedWithTheLeastVersion() {
        int port = oldServer("3.5.10").port();

        assertThatThrownBy(() -> clients.store(port))
                .hasCauseInstanceOf(RefusedException.class)
                .hasMessageContaining("version 3.6 or later");
    }

    @Test
    void missingClassIsNamed() {
        assertThat(run(List.of(), "netty-", "own " + SERVER.connectString()))
                .allMatch(line -> line.matches("refused: .*NoClassDefFoundError: io/netty/.*"));
    }

    private static List<String> curator(String version) {
        return List.of("curator-client-" + version, "curator-framework-" + version);
    }

    private static List<String> zooKeeper(String version) {
        return List.of("zookeeper-" + version, "zookeeper-jute-" + version);
    }

    private LocalServer oldServer(String version) {
        int port = Ports.free();
        List<String> settings = List.of(
                "dataDir=data", "clientPortAddress=127.0.0.1", "clientPort=" + port, "admin.enableServer=false");
        List<String> command = new ArrayList<>(options(zooKeeper(version), "none"));
        command.add(0, Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of(
                "-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper=info",
                "-Dzookeeper.jmx.log4j.disable=true",
                ZooKeeperServerMain.class.getName(),
                "./zoo.cfg"));
        return clients.closeLater(
                LocalServer.start(port, "Using checkIntervalMs", Map.of("zoo.cfg", settings), command));
    }

    private static List<String> options(List<String> ahead, String without) {
        String classPath = Stream.concat(
                        ahead.stream().map(jar -> "target/old-libraries/" + jar + ".jar"),
                        Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                                .filter(entry -> !new File(entry).getName().startsWith(without)))
                .map(entry -> new File(entry).getAbsolutePath())
                .collect(Collectors.joining(File.pathSeparator));
        return List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath);
    }

    private static List<String> run(List<String> ahead, String without, String... cases) {
        try (ChildJvm child = ChildJvm.start(options(ahead, without), Application.class, cases)) {
            return Arrays.stream(cases).map(each -> child.readLine()).toList();
        }
    }

    /** For each argument, hands a key down a line of three and prints how that went. */
    static final class Application {
        private Application() {}

        public static void main(String[] cases) throws Exception {
            for (String each : cases) {
                String[] words = each.split(" ", 2);
                try (LockStore store = backend(words[0], words[1]).open(Clients.settings(LONG_SESSION))) {
                    handDown(store);
                    System.out.println("works: " + store.report().orElseThrow().warnings());
                } catch (LockStoreException e) {
                    boolean refused = Stream.<Throwable>iterate(e, cause -> cause != null, Throwable::getCause)
                            .anyMatch(RefusedException.class::isInstance);
                    System.out.println((refused ? "refused: " : "away: ") + e.getMessage());
                }
            }
        }

        static void handDown(LockStore store) {
            String key = UUID.randomUUID().toString();
            TestClaim first = new TestClaim(key).join(store, Standing.Granted.class);
            TestClaim second = new TestClaim(key).join(store, Standing.Waiting.class);
            TestClaim third = new TestClaim(key).join(store, Standing.Waiting.class);
            store.leave(first, true);
            get(second.handedOver);
            store.leave(second, true);
            get(third.handedOver);
        }

        private static ZooKeeperBackend backend(String way, String servers) throws Exception {
            if (way.equals("own")) {
                return ZooKeeperBackend.of(servers);
            }
            CuratorFramework client = CuratorFrameworkFactory.builder()
                    .connectString(servers)
                    .ensembleTracker(!way.equals("fixed"))
                    .retryPolicy(new RetryOneTime(1))
                    .build();
            client.start();
            if (way.equals("settled")) {
                until(() -> !client.getZookeeperClient()
                        .getCurrentConnectionString()
                        .endsWith("/shop"));
            }
            return ZooKeeperBackend.of(way.equals("view") ? client.usingNamespace("apps") : client);
        }
    }
}
