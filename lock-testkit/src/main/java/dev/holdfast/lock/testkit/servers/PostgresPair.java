package dev.holdfast.lock.testkit.servers;

import static dev.holdfast.lock.testkit.servers.SqlServer.PASSWORD;
import static dev.holdfast.lock.testkit.servers.SqlServer.USER;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.IntUnaryOperator;

/**
 * A PostgreSQL primary and its synchronous standby, always as local processes. Crash or freeze either one as any {@link
 * Server}: while the standby is away, commits wait. One thread at a time may change their roles.
 */
@SuppressWarnings("AddressSelection") // the addresses are literal
public final class PostgresPair implements AutoCloseable {
    private static final String SYNCHRONOUS = "synchronous_standby_names";

    private final Switchboard network = new Switchboard();
    private final List<Member> members = List.of(new Member(0), new Member(1));
    private final List<PostgresServer> servers = new ArrayList<>();
    private volatile int primary;

    private static final class Member {
        final LocalRunner runner = new LocalRunner("postgres", true);
        final int port = Ports.free();
        /** Where the other member calls this one. */
        final InetSocketAddress door;

        Member(int host) {
            door = new InetSocketAddress(Switchboard.address(1 - host), Ports.free());
        }
    }

    private PostgresPair() {}

    /** Starts both with settings such as {@code shared_buffers=16MB}, and waits until the standby is synchronous. */
    public static PostgresPair start(String... settings) {
        List<String> options = new ArrayList<>(List.of("-c", "max_connections=500"));
        List.of(settings).forEach(setting -> options.addAll(List.of("-c", setting)));
        PostgresPair pair = new PostgresPair();
        try {
            PostgresServer.initialize(pair.members.get(0).runner);
            pair.launch(0, options);
            pair.copyToStandby();
            pair.launch(1, options);
            pair.awaitHealthy();
            return pair;
        } catch (RuntimeException e) {
            pair.close();
            throw e;
        }
    }

    /** Returns the server that was promoted last, or else the first. */
    public PostgresServer primary() {
        return servers.get(primary);
    }

    /** Returns the other server. From a promotion until {@link #rejoin}, that is the old primary. */
    public PostgresServer standby() {
        return servers.get(1 - primary);
    }

    /** Returns a JDBC URL that names both servers, the first primary first, and asks for the one that can write. */
    public String url() {
        return url(IntUnaryOperator.identity());
    }

    /** Returns that URL by way of other loopback ports, such as a relay's. */
    public String url(IntUnaryOperator route) {
        return members.stream()
                .map(member -> "127.0.0.1:" + route.applyAsInt(member.port))
                .collect(joining(",", "jdbc:postgresql://", "/postgres?targetServerType=primary"));
    }

    /**
     * Promotes the standby, which commits alone until {@link #rejoin}. The old primary stays as it is: if it lives, its
     * commits wait for a standby that never comes.
     */
    public void promote() {
        int next = 1 - primary;
        set(next, SYNCHRONOUS, "");
        sql(next, "SELECT pg_promote(false)");
        until(() -> sql(next, "SELECT pg_is_in_recovery()").equals("f"));
        primary = next;
    }

    /** Makes the primary read-only, with its connections left open, and then is {@link #promote}. */
    public void switchOver() {
        set(primary, "default_transaction_read_only", "on");
        String written = sql(primary, "SELECT pg_current_wal_flush_lsn()");
        until(() -> sql(1 - primary, "SELECT pg_last_wal_receive_lsn() >= '" + written + "'")
                .equals("t"));
        promote();
    }

    /** Kills the server that is not the primary, and builds it again as the synchronous standby. */
    public void rejoin() {
        standby().kill();
        heal();
        copyToStandby();
        standby().restart();
        awaitHealthy();
    }

    /** Silences the link between the two. Clients still reach both. */
    public void partition() {
        network.partition(Set.of(0));
    }

    /** Ends a partition. */
    public void heal() {
        network.partition(Set.of());
    }

    /** Waits until the standby is synchronous. */
    public void awaitHealthy() {
        set(primary, SYNCHRONOUS, "*");
        String query = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync' AND state = 'streaming'";
        until(() -> sql(primary, query).equals("1"));
    }

    /** Waits until a commit has waited half a second for the standby. */
    public void awaitStuckCommit() {
        String query = "SELECT count(*) > 0 FROM pg_stat_activity"
                + " WHERE wait_event = 'SyncRep' AND query_start < now() - interval '0.5 s'";
        until(() -> sql(primary, query).equals("t"));
    }

    @Override
    public void close() {
        network.close();
        members.forEach(member -> member.runner.close());
    }

    private void launch(int index, List<String> options) {
        Member member = members.get(index);
        network.open(member.door, index, () -> new InetSocketAddress("127.0.0.1", member.port));
        servers.add(new PostgresServer(member.port, PostgresServer.serving(member.runner, member.port, options)));
    }

    private void copyToStandby() {
        LocalRunner standby = members.get(1 - primary).runner;
        Member source = members.get(primary);
        set(primary, "wal_keep_size", "64MB");
        set(primary, "wal_retrieve_retry_interval", "200ms");
        standby.run("rm", "-rf", "data");
        standby.run(
                PostgresServer.program("pg_basebackup"),
                "--pgdata=data",
                "--checkpoint=fast",
                "--no-sync",
                "--no-manifest",
                "--write-recovery-conf",
                "--dbname=" + connection(source.door.getHostString(), source.door.getPort()));
    }

    private void set(int index, String setting, String value) {
        sql(index, "ALTER SYSTEM SET " + setting + " = '" + value + "'", "SELECT pg_reload_conf()");
    }

    private String sql(int index, String... statements) {
        Member member = members.get(index);
        List<String> command = new ArrayList<>(List.of(PostgresServer.program("psql"), "-XAtq", "-vON_ERROR_STOP=1"));
        List.of(statements).forEach(statement -> command.add("--command=" + statement));
        command.add(connection("127.0.0.1", member.port));
        return member.runner.run(command.toArray(String[]::new));
    }

    private static String connection(String host, int port) {
        return "host=" + host + " port=" + port + " dbname=postgres user=" + USER + " password=" + PASSWORD;
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(2))
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .until(condition);
    }
}
