package dev.holdfast.lock.testkit.servers;

import static dev.holdfast.lock.testkit.servers.SqlServer.PASSWORD;
import static dev.holdfast.lock.testkit.servers.SqlServer.USER;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Three MariaDB nodes in a Galera cluster, always as local processes. All take writes, and they drop a silent node after
 * three seconds. Crash, restart or freeze one at a time, as any {@link Server}. It needs Debian's galera-4 and rsync.
 */
@SuppressWarnings("AddressSelection") // the addresses are literal
public final class GaleraCluster implements AutoCloseable {
    private static final String PROVIDER = "/usr/lib/galera/libgalera_smm.so";
    /** Without the anchor, a search of a state transfer's long log takes quadratic time. */
    private static final String READY = "(?s)\\A(?=.*: ready for connections).*Synchronized with group";

    /** Debian's defaults make each node's files, and so each state transfer, ten times as large. */
    private static final List<String> SMALL =
            List.of("--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--aria-pagecache-buffer-size=4M");

    private final Switchboard network = new Switchboard();
    private final List<Member> members = Stream.generate(Member::new).limit(3).toList();
    private final List<MySqlServer> nodes = new ArrayList<>();

    private static final class Member {
        /** As root, the rsync of a state transfer would become a user who cannot write the files. */
        final LocalRunner runner = new LocalRunner("galera", true);

        final int port = Ports.free();
        final int groupPort = Ports.free();
        final int incrementalPort = Ports.free();
        final int snapshotPort = Ports.free();

        String path(String name) {
            return runner.directory.resolve(name).toString();
        }
    }

    private GaleraCluster() {}

    /** Starts the nodes with options such as {@code --wsrep-retry-autocommit=0}, and waits until all are in step. */
    public static GaleraCluster start(String... options) {
        if (!Files.exists(Path.of(PROVIDER))) {
            throw new IllegalStateException(
                    PROVIDER + " was not found: install Debian's package galera-4, as scripts/test does");
        }
        Programs.find("rsync", "rsync");
        GaleraCluster cluster = new GaleraCluster();
        try {
            cluster.form(List.of(options));
            return cluster;
        } catch (RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    /** Returns the three nodes. Each one's URL names only itself. */
    public List<MySqlServer> nodes() {
        return List.copyOf(nodes);
    }

    /** Silences the links between one node and the others. Clients still reach all three. */
    public void partition(int node) {
        network.partition(Set.of(node));
    }

    /** Ends a partition. */
    public void heal() {
        network.partition(Set.of());
    }

    /** Waits until every node is in step with both others. */
    public void awaitHealthy() {
        String query = "SHOW STATUS WHERE Variable_name IN ('wsrep_cluster_size', 'wsrep_local_state_comment')";
        until(() -> members.stream()
                .map(member -> sql(member, query))
                .allMatch(status -> status.contains("size\t3") && status.contains("Synced")));
    }

    /** Waits until the two others have gone on without {@code node}. */
    public void awaitSplit(int node) {
        Member other = members.get((node + 1) % members.size());
        until(() -> sql(other, "SHOW STATUS LIKE 'wsrep_cluster_size'").contains("size\t2"));
    }

    @Override
    public void close() {
        members.forEach(member -> member.runner.close());
        network.close();
    }

    private void form(List<String> options) {
        Member first = members.get(0);
        List<String> install = new ArrayList<>(List.of(
                Programs.find("mariadb-server", "mariadb-install-db"),
                "--no-defaults",
                "--datadir=" + first.path("data"),
                "--auth-root-authentication-method=normal",
                "--skip-test-db",
                "--force"));
        install.addAll(SMALL);
        first.runner.run(install.toArray(String[]::new));
        for (int host = 0; host < members.size(); host++) {
            Member member = members.get(host);
            // A node takes its peer's address from the socket and its port from the greeting, which adds up to the
            // door.
            InetSocketAddress own = new InetSocketAddress(Switchboard.address(host), member.groupPort);
            network.open(new InetSocketAddress("127.0.0.1", member.groupPort), host, () -> own);
            member.runner.run("mkdir", "-p", "data");
            List<String> command = command(host, options);
            member.runner.serving(READY, command, "--wsrep-new-cluster=" + (host == 0 ? "ON" : "OFF"));
            nodes.add(new MySqlServer(member.port, member.runner, MySqlServer.MARIADB_URL));
            member.runner.serving(READY, command); // a restart joins the others
        }
        awaitHealthy();
        sql(
                first,
                "CREATE DATABASE holdfast; DROP USER IF EXISTS ''@localhost;"
                        + ("CREATE USER " + USER + "@'%' IDENTIFIED BY '" + PASSWORD + "';")
                        + ("GRANT ALL ON *.* TO " + USER + "@'%' WITH GRANT OPTION"));
        members.forEach(member -> sql(member, "SET wsrep_sync_wait = 1; SELECT count(*) FROM mysql.user"));
    }

    private List<String> command(int host, List<String> options) {
        Member member = members.get(host);
        String peers = members.stream()
                .filter(other -> other != member)
                .map(other -> "127.0.0.1:" + other.groupPort)
                .collect(joining(","));
        String provider = String.join(
                ";",
                "gmcast.listen_addr=tcp://" + Switchboard.address(host) + ":" + member.groupPort,
                "ist.recv_addr=127.0.0.1:" + member.incrementalPort,
                "ist.recv_bind=127.0.0.1",
                "gcache.size=16M",
                "evs.suspect_timeout=PT3S",
                "evs.inactive_timeout=PT6S",
                "evs.install_timeout=PT6S");
        List<String> command = new ArrayList<>(List.of(
                Programs.find("mariadb-server", "mariadbd"),
                "--no-defaults",
                "--datadir=" + member.path("data"),
                "--socket=" + member.path("socket"),
                "--bind-address=127.0.0.1",
                "--port=" + member.port,
                "--skip-name-resolve",
                "--max-connections=500",
                "--max-connect-errors=1000000",
                "--binlog-format=ROW",
                "--innodb-autoinc-lock-mode=2",
                "--wsrep-on=ON",
                "--wsrep-provider=" + PROVIDER,
                "--wsrep-provider-options=" + provider,
                "--wsrep-cluster-name=holdfast-" + members.get(0).port,
                "--wsrep-cluster-address=gcomm://" + peers,
                "--wsrep-node-name=node" + host,
                "--wsrep-node-address=127.0.0.1:" + member.groupPort,
                "--wsrep-sst-method=rsync",
                "--wsrep-sst-receive-address=127.0.0.1:" + member.snapshotPort));
        command.addAll(SMALL);
        command.addAll(options);
        return command;
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(2))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(250))
                .ignoreExceptions()
                .until(condition);
    }

    private static String sql(Member member, String statements) {
        return member.runner.run(
                Programs.find("mariadb-client", "mariadb"),
                "--no-defaults",
                "--socket=" + member.path("socket"),
                "--user=root",
                "--connect-timeout=5",
                "--batch",
                "--execute=" + statements);
    }
}
