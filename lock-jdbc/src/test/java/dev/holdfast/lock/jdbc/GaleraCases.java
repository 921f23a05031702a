package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.together;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.servers.GaleraCluster;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Galera, with clients on different nodes. */
interface GaleraCases {
    Bench bench();

    GaleraCluster galera();

    private String node(int node) {
        return galera().nodes().get(node).url();
    }

    @ParameterizedTest
    @CsvSource({"false,''", "false,?useServerPrepStmts=true", "true,''"})
    default void clientsOfTwoNodesThatRaceForFreeKeysNeverBothWin(boolean forUpdate, String options) {
        List<DistributedLock> locks = List.of(
                bench().lock(bench().ownPool(node(0) + options, forUpdate)),
                bench().lock(bench().ownPool(node(1) + options, forUpdate)));
        long last = 0;
        for (int race = 0; race < 40; race++) {
            String key = "key" + race / 2; // a new row, and then one that is there
            List<LockHandle> holds = new CopyOnWriteArrayList<>();
            together(2, client -> locks.get(client).tryAcquire(key).ifPresent(holds::add));
            assertThat(holds).hasSizeLessThan(2);
            for (LockHandle hold : holds) {
                assertThat(hold.fencingToken()).isGreaterThan(last);
                last = hold.fencingToken();
                assertThat(hold.release()).isTrue();
            }
        }
        assertThat(last).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"false", "true"})
    default void waitersOnThreeNodesTakeTurns(boolean forUpdate) {
        List<DistributedLock> locks = List.of(0, 1, 2).stream()
                .map(node -> bench().lock(bench().ownPool(node(node), forUpdate)))
                .toList();
        assertTakeTurns(locks);
    }

    /** Connector/J moves a connection to another node at each commit, and MariaDB's driver when it connects. */
    @ParameterizedTest
    @CsvSource({"mariadb,false", "mariadb,true", "mysql,false", "mysql,true"})
    default void clientsOfADriverThatBalancesOverTheNodesTakeTurns(String driver, boolean forUpdate) {
        String url = balancing(driver);
        assertTakeTurns(Stream.generate(() -> bench().lock(bench().ownPool(url, forUpdate)))
                .limit(3)
                .toList());
    }

    private String balancing(String driver) {
        return galera().nodes().stream()
                .map(node -> "127.0.0.1:" + node.port())
                .collect(joining(",", "jdbc:" + driver + ":loadbalance://", "/holdfast"));
    }

    private static void assertTakeTurns(List<DistributedLock> locks) {
        AtomicInteger inside = new AtomicInteger();
        List<Long> tokens = new CopyOnWriteArrayList<>();
        together(3, client -> {
            for (int i = 0; i < 15; i++) {
                try (LockHandle hold = locks.get(client).acquire(KEY, WAIT)) {
                    assertThat(inside.incrementAndGet()).isOne();
                    tokens.add(hold.fencingToken());
                    Thread.sleep(2);
                    inside.decrementAndGet();
                }
            }
        });
        assertThat(tokens).hasSize(45).isSorted().doesNotHaveDuplicates();
    }

    @Test
    default void transactionLocksOnTwoNodesAreWarnedOfAndOnlyTheFirstCommits() throws SQLException {
        TransactionLock lock = bench().closeLater(
                        TransactionLock.over(bench().ownPool(node(0), true).build()));
        assertThat(bench().transactionLockWarnings(bench().ownPool(node(1), true)))
                .singleElement()
                .asString()
                .contains("Galera", "one node");
        Connection first = transaction(0);
        Connection second = transaction(1);
        lock.acquire(first, KEY, WAIT);
        assertThat(lock.tryAcquire(transaction(0), KEY, Duration.ZERO)).isEmpty();
        lock.acquire(second, KEY, WAIT);
        first.commit();
        assertThatThrownBy(second::commit).isInstanceOf(SQLException.class);
    }

    private Connection transaction(int node) throws SQLException {
        Connection connection =
                bench().closeLater(DriverManager.getConnection(node(node), TestDatabase.USER, TestDatabase.PASSWORD));
        connection.setAutoCommit(false);
        return connection;
    }
}
