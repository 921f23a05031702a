package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.fork;
import static dev.holdfast.lock.jdbc.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.SqlServer;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** What is tested on the databases that are servers of their own. */
abstract class ServerCases extends DatabaseCases {

    ServerCases(TestDatabase database) {
        super(database);
    }

    /** Makes a user who may connect, but may not create tables. */
    abstract void createUser(String name, String password) throws SQLException;

    DataSource behindDruidsWall() throws SQLException {
        DruidDataSource pool = bench().closeLater(new DruidDataSource());
        pool.setUrl(bench().database.url());
        pool.setUsername(TestDatabase.USER);
        pool.setPassword(TestDatabase.PASSWORD);
        pool.setTestWhileIdle(false);
        pool.setFilters("wall");
        try (Connection first = pool.getConnection()) {
            Sql.numbers(first, "SELECT 1"); // loads its parser, which is no part of the lock's start
        }
        return pool;
    }

    void assertExcludes(String option) {
        String url = bench().database.url() + (bench().database.url().contains("?") ? "&" : "?") + option;
        for (boolean forUpdate : List.of(false, true)) {
            JdbcBackend.Builder backend = bench().ownPool(url, forUpdate).table(bench().table + forUpdate);
            LockHandle hold = bench().lock(backend).acquire(KEY, WAIT);
            assertThat(bench().lock(backend).tryAcquire(KEY)).isEmpty();
            assertThat(hold.release()).isTrue();
        }
    }

    @Test
    void ownPoolHasItsSizeAndAsksForTheLoginAtEachConnection() throws SQLException {
        String user = bench().table.substring(0, 20);
        createUser(user, "old");
        bench().lock(true);
        bench().run("GRANT SELECT, INSERT, UPDATE, DELETE ON " + bench().table + " TO " + user);
        FaultRelay relay = bench().closeLater(new FaultRelay());
        AtomicBoolean rotated = new AtomicBoolean();
        DistributedLock lock = bench().lock(bench().ownPool(
                        bench().database.url(relay.route(bench().database.port())), true)
                .poolSize(2)
                .login(() -> user, () -> rotated.get() ? "new" : "old"));
        assertThatThrownBy(() -> lock.acquire(LockRequest.allOf(List.of("a", "b", "c")), WAIT))
                .hasMessageContaining("2 connections");

        bench().run("ALTER USER " + user + (bench().database == TestDatabase.POSTGRES ? " PASSWORD" : " IDENTIFIED BY")
                + " 'new'");
        rotated.set(true);
        relay.dropConnections();

        assertThat(lock.acquire(KEY, WAIT).release()).isTrue();
    }

    @Test
    void finishedCallsLongStoreTimeoutKeepsNobodyOnASilentConnection() {
        FaultRelay relay = bench().closeLater(new FaultRelay());
        String url = bench().database.url(relay.route(bench().database.port()));
        DistributedLock lock = bench().closeLater(
                        DistributedLock.over(bench().ownPool(url, false).build()));
        lock.acquire(LockRequest.exclusive("key").storeTimeout(Duration.ofMinutes(5)), WAIT)
                .close();
        relay.strandConnections();
        assertThat(lock.acquire("key", WAIT).release()).isTrue();
    }

    @Test
    void userWhoMayNotCreateTablesIsToldTheFileAndThenNeedsOnlyTheGrants() throws SQLException {
        String user = bench().table.substring(0, 20);
        createUser(user, "secret");
        JdbcBackend.Builder backend =
                JdbcBackend.builder(bench().database.url(), user, "secret").table(bench().table);
        assertThatThrownBy(() -> bench().lock(backend))
                .isInstanceOf(LockStoreException.class)
                .hasMessageMatching("(?s).*dev/holdfast/lock/jdbc/lock-\\w+\\.sql.*denied.*");

        bench().lock(false);
        bench().run("GRANT SELECT, INSERT, UPDATE, DELETE ON " + bench().table + " TO " + user);
        assertThat(bench().lock(backend).acquire("key", WAIT).release()).isTrue();
    }

    @Test
    void databaseKilledUnderLoadRepeatsNoToken() {
        SqlServer server = bench().closeLater(bench().database.startAnother());
        List<List<Long>> tokens = List.of(
                Collections.synchronizedList(new ArrayList<>()), Collections.synchronizedList(new ArrayList<>()));
        AtomicBoolean running = new AtomicBoolean(true);
        List<CompletableFuture<?>> workers = new ArrayList<>();
        for (int client = 0; client < 6; client++) {
            JdbcBackend.Builder backend = JdbcBackend.builder(server.url(), server.user(), server.password());
            DistributedLock lock = bench().lock(client % 2 == 0 ? backend : backend.forUpdate(), Duration.ofSeconds(3));
            List<Long> granted = tokens.get(client % 2);
            workers.add(fork(() -> {
                while (running.get()) {
                    try (LockHandle hold = lock.acquire("key", WAIT)) {
                        granted.add(hold.fencingToken());
                    } catch (LockLostException | LockStoreException outage) {
                        // Either is a right answer while the database is away.
                    }
                }
                return true;
            }));
        }
        try {
            for (int restarts = 0; restarts <= 2; restarts++) {
                if (restarts > 0) {
                    server.restart();
                }
                for (List<Long> granted : tokens) {
                    int before = granted.size();
                    until(() -> granted.size() > before + 30);
                }
            }
        } finally {
            running.set(false);
        }
        workers.forEach(CompletableFuture::join);
        tokens.forEach(granted -> assertThat(granted).isSorted().doesNotHaveDuplicates());
    }
}
