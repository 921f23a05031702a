package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.SqlServer;
import dev.holdfast.lock.testkit.servers.Switchboard;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** MariaDB servers that are set up in ways of their own. */
interface MariaDbSetUpCases {
    Bench bench();

    private static void run(String url, String... statements) throws SQLException {
        try (Connection connection = DriverManager.getConnection(url, TestDatabase.USER, TestDatabase.PASSWORD)) {
            for (String statement : statements) {
                Sql.run(connection, statement);
            }
        }
    }

    /** The administrator is the harder case: {@code read_only} does not stop its writes. */
    @Test
    default void switchoverMovesAPlainUserAndAnAdministratorOffTheReadOnlyServer() throws SQLException {
        SqlServer old = bench().closeLater(MySqlServer.mariaDb());
        AtomicInteger primary = new AtomicInteger(old.port());
        int door = Ports.free();
        bench().closeLater(new Switchboard())
                .open(
                        new InetSocketAddress(InetAddress.getLoopbackAddress(), door),
                        0,
                        () -> new InetSocketAddress(InetAddress.getLoopbackAddress(), primary.get()));
        String user = bench().table.substring(0, 20);
        String next = TestDatabase.MARIADB.url();
        for (String url : List.of(old.url(), next)) {
            run(url, "CREATE USER " + user + " IDENTIFIED BY 'secret'", "GRANT ALL ON holdfast.* TO " + user);
        }
        DistributedLock onNext = bench().lock(bench().ownPool(next, false));
        bench().lock(bench().ownPool(next, true).table(user));
        DistributedLock plain =
                bench().lock(JdbcBackend.builder(old.url(door), user, "secret").table(bench().table));
        DistributedLock administrator = bench().lock(bench().ownPool(old.url(door), false));
        String both = old.port() + ",127.0.0.1:" + TestDatabase.MARIADB.port();
        List<DistributedLock> listing = Stream.of(
                        old.url().replace("mariadb:", "mariadb:sequential:"), TestDatabase.MYSQL.url(old.port()))
                .map(url -> bench().lock(bench().ownPool(url.replace(":" + old.port(), ":" + both), false)))
                .toList();
        LockHandle row = bench().lock(bench().ownPool(old.url(door), true).table(user), Duration.ofSeconds(3))
                .acquire(KEY, WAIT);

        run(old.url(), "SET GLOBAL read_only = 1");
        primary.set(TestDatabase.MARIADB.port());
        onNext.acquire(KEY, WAIT);
        assertThat(administrator.tryAcquire(KEY)).isEmpty();
        assertThat(plain.tryAcquire(KEY)).isEmpty();
        assertThat(listing).allSatisfy(lock -> assertThat(lock.tryAcquire(KEY)).isEmpty());
        assertThat(row.whenLost()).succeedsWithin(WAIT);
    }

    /** The server is MariaDB 10.11 or later, and only says that it is another. */
    @ParameterizedTest
    @CsvSource({"5.7.44,MySQL 8.0 or later", "10.5.27-MariaDB,MariaDB 10.6 or later", "8.0.11-TiDB-v8.5.0,TiDB"})
    default void serverWithoutSkipLockedIsRefusedForRowLocksAndWarnedOfOtherwise(String version, String named) {
        String url =
                bench().closeLater(MySqlServer.mariaDb("--version=" + version)).url();
        assertRefused(() -> bench().lock(bench().ownPool(url, true).table("rows")), named, "SKIP LOCKED");
        assertThat(bench().report(bench().ownPool(url, false)).warnings())
                .singleElement()
                .asString()
                .contains(named);
        assertThat(bench().lock(bench().ownPool(url, false)).acquire(KEY, WAIT).release())
                .isTrue();
    }

    @Test
    default void binaryLogAndDurabilitySettingsAreNamed() throws SQLException {
        String url = bench().closeLater(
                        MySqlServer.mariaDb("--log-bin=log", "--server-id=1", "--binlog-format=STATEMENT"))
                .url();
        assertRefused(() -> bench().lock(bench().ownPool(url, true).table("rows")), "binlog_format ROW");
        assertThat(bench().report(bench().ownPool(url, false)).warnings())
                .singleElement()
                .asString()
                .contains("sync_binlog");
        run(url, "SET GLOBAL sync_binlog = 1, GLOBAL innodb_flush_log_at_trx_commit = 2");
        assertThat(bench().report(bench().ownPool(url, false)).warnings())
                .singleElement()
                .asString()
                .contains("innodb_flush_log_at_trx_commit");
        run(url, "SET GLOBAL innodb_flush_log_at_trx_commit = 1");
        assertThat(bench().report(bench().ownPool(url, false)).warnings()).isEmpty();

        DistributedLock lock = bench().closeLater(
                        DistributedLock.over(bench().ownPool(url + "?sessionVariables=max_statement_time=0.5", false)
                                .build()));
        run(url, "SET GLOBAL rpl_semi_sync_master_timeout = 600000, GLOBAL rpl_semi_sync_master_enabled = 1");
        assertThatThrownBy(() -> lock.acquire(KEY, Duration.ofSeconds(3)))
                .as("a commit that no semi-synchronous replica has")
                .isInstanceOf(LockStoreException.class);
    }
}
