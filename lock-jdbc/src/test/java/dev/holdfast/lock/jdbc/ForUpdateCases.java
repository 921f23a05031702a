package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.BRIEFLY;
import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.alibaba.druid.pool.DruidDataSource;
import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.testkit.FaultRelay;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the FOR UPDATE backend does with rows and connections. */
interface ForUpdateCases {
    Bench bench();

    private String settingsQuery() {
        return switch (bench().database) {
            case POSTGRES, PGBOUNCER ->
                "SELECT string_agg(current_setting(name), ' ') FROM unnest(ARRAY['lock_timeout', 'statement_timeout',"
                        + " 'idle_in_transaction_session_timeout', 'synchronous_commit']) name";
            case MARIADB ->
                "SELECT CONCAT_WS(' ', @@wait_timeout, @@innodb_lock_wait_timeout, @@idle_transaction_timeout,"
                        + " @@max_statement_time, @holdfast_wait_timeout)";
            case MYSQL ->
                "SELECT CONCAT_WS(' ', @@wait_timeout, @@innodb_lock_wait_timeout, @@max_execution_time,"
                        + " @holdfast_wait_timeout)";
            case H2 -> "SELECT LOCK_TIMEOUT()";
        };
    }

    /** Returns all that the library changes on a connection. */
    default List<Object> settings(Connection connection) throws SQLException {
        return List.of(
                connection.getAutoCommit(),
                connection.getTransactionIsolation(),
                connection.getNetworkTimeout(),
                Sql.query(connection, settingsQuery(), row -> row.getString(1)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void connectionsGoBackAsTheyWereFound(boolean forUpdate) throws SQLException {
        Connection only = bench().closeLater(
                        DriverManager.getConnection(bench().database.url(), TestDatabase.USER, TestDatabase.PASSWORD));
        only.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        only.setNetworkTimeout(Runnable::run, 77_000);
        only.setAutoCommit(forUpdate);
        List<Object> before = settings(only);
        DistributedLock lock = bench().lock(bench().backend(CountingPool.lending(only), forUpdate));

        lock.acquire(KEY, WAIT).close();
        assertThat(settings(only)).isEqualTo(before);
        bench().lock(forUpdate).acquire(KEY, WAIT);
        assertThat(lock.tryAcquire(KEY)).isEmpty();
        assertThat(settings(only)).isEqualTo(before);
    }

    @Test
    default void holdLocksOneRowAndNoGap() {
        DataSource pool = bench().pool(40, TestDatabase.Defaults.AWKWARD);
        DistributedLock holder = bench().lock(bench().backend(pool, true));
        DistributedLock other = bench().lock(bench().backend(pool, true));
        holder.acquire(KEY, WAIT);
        CompletableFuture<LockHandle> waiter = other.acquireAsync(LockRequest.exclusive(KEY), WAIT);
        // Ids are hashes, so these fall on both sides of the held row.
        for (int i = 0; i < 20; i++) {
            assertThat(other.acquire("key" + i, Duration.ZERO).isHeld()).isTrue();
        }
        assertThat(waiter).isNotDone();
    }

    @Test
    default void waiterThatTimesOutGivesItsConnectionBack() throws SQLException {
        bench().lock(true).acquire(KEY, WAIT);
        HikariDataSource pool = bench().pool(1, TestDatabase.Defaults.USUAL);
        DistributedLock lock = bench().lock(bench().backend(pool, true));
        assertThatThrownBy(() -> lock.acquire(KEY, BRIEFLY)).isInstanceOf(LockTimeoutException.class);
        until(() -> pool.getHikariPoolMXBean().getActiveConnections() == 0);
        try (Connection used = pool.getConnection();
                Connection fresh = bench().pool(1, TestDatabase.Defaults.USUAL).getConnection()) {
            assertThat(settings(used)).isEqualTo(settings(fresh));
        }
        assertThat(lock.acquire("other", Duration.ZERO).release()).isTrue();
    }

    @Test
    default void holderWhoseConnectionDiesIsToldAtItsNextRenewal() {
        FaultRelay relay = bench().closeLater(new FaultRelay());
        LockHandle hold = bench().lock(through(relay), Duration.ofSeconds(3)).acquire(KEY, WAIT);
        relay.dropConnections();
        assertThat(hold.whenLost()).succeedsWithin(WAIT);
        assertThat(bench().lock(true).acquire(KEY, WAIT).fencingToken()).isGreaterThan(hold.fencingToken());
    }

    @Test
    default void releaseReportsAConnectionThatDiedSinceTheLastRenewal() {
        FaultRelay relay = bench().closeLater(new FaultRelay());
        LockHandle hold = bench().lock(through(relay), Duration.ofHours(1)).acquire(KEY, WAIT);
        relay.dropConnections();
        bench().lock(true).acquire(KEY, WAIT).close();
        assertThatThrownBy(hold::close).isInstanceOf(LockLostException.class);
    }

    @Test
    default void freeKeyIsTakenAndReleasedInFewRoundTrips() throws Exception {
        FaultRelay relay = bench().closeLater(new FaultRelay());
        DistributedLock lock = bench().lock(through(relay));
        long expected = switch (bench().database) {
            case POSTGRES, PGBOUNCER, MARIADB -> 2;
            case MYSQL -> 8;
            case H2 -> 10;
        };
        assertThat(roundTrips(relay, () -> lock.acquire(KEY, WAIT).release())).isEqualTo(expected);
    }

    /** H2's waiters poll, so their count depends on the wait. */
    @Test
    default void keyIsHandedOverAndReleasedInFewRoundTrips() throws Exception {
        assumeTrue(bench().database != TestDatabase.H2);
        FaultRelay relay = bench().closeLater(new FaultRelay());
        DistributedLock lock = bench().lock(through(relay));
        DistributedLock other = bench().lock(true);
        long trips = roundTrips(relay, () -> {
            LockHandle first = other.acquire(KEY, WAIT);
            CompletableFuture<LockHandle> next = lock.acquireAsync(LockRequest.exclusive(KEY), WAIT);
            until(this::hasWaiter);
            first.close();
            return next.get().release();
        });
        assertThat(trips).isEqualTo(bench().database == TestDatabase.MYSQL ? 10 : 3);
    }

    /** A holder that dies leaves no token in the row, so only the clock puts the next one above it. */
    @Test
    default void waitersTokenComesFromTheClockAfterItsWait() throws Exception {
        assumeTrue(bench().database != TestDatabase.H2);
        DistributedLock lock = bench().lock(true);
        lock.acquire(KEY, WAIT).close();
        TransactionLock rows =
                bench().closeLater(TransactionLock.over(bench().backend(true).build()));
        Connection dying = bench().transaction();
        rows.acquire(dying, KEY, WAIT);
        CompletableFuture<LockHandle> next = lock.acquireAsync(LockRequest.exclusive(KEY), WAIT);
        until(this::hasWaiter);
        long last = rows.acquire(dying, KEY, WAIT);
        dying.rollback();
        assertThat(next.get().fencingToken()).isGreaterThan(last);
    }

    /** The database's idle timer runs from the grant, while the client still answers that its claim waits. */
    @Test
    default void grantWhoseReplyOutlastedTheLeaseIsNotHandedOut() throws Exception {
        assumeTrue(bench().database != TestDatabase.H2);
        FaultRelay relay = bench().closeLater(new FaultRelay());
        DistributedLock slow = bench().lock(through(relay), Duration.ofSeconds(1));
        DistributedLock other = bench().lock(true);
        LockHandle first = other.acquire(KEY, WAIT);
        CompletableFuture<LockHandle> late = slow.acquireAsync(LockRequest.exclusive(KEY), WAIT);
        until(this::hasWaiter);
        relay.holdReplies();
        first.close();
        LockHandle second = other.acquire(KEY, WAIT);
        relay.heal();
        until(() -> late.isDone() || hasWaiter());
        assertThat(late).isNotDone();
        second.close();
        assertThat(late.get().fencingToken()).isGreaterThan(second.fencingToken());
    }

    /** Druid's removeAbandoned does this to a long hold. It rolls back only if it knows auto-commit to be off. */
    @Test
    default void poolThatTakesAHoldsConnectionBackDoesNotLendItsTransaction() throws SQLException {
        String accounts = bench().accounts();
        DruidDataSource pool = bench().closeLater(new DruidDataSource());
        pool.setUrl(bench().database.url());
        pool.setUsername(TestDatabase.USER);
        pool.setPassword(TestDatabase.PASSWORD);
        pool.setTestWhileIdle(false);
        pool.setMaxActive(1);
        pool.setRemoveAbandoned(true);
        bench().lock(bench().backend(pool, true)).acquire(KEY, WAIT);

        pool.setRemoveAbandonedTimeoutMillis(0);
        assertThat(pool.removeAbandoned()).isOne();
        pool.setRemoveAbandonedTimeoutMillis(WAIT.toMillis());

        try (Connection next = pool.getConnection()) {
            Sql.update(next, "UPDATE " + accounts + " SET balance = 7");
        }
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(7);
    }

    /** The wrapper hides HikariCP, so the connection cannot be evicted by name. H2 ignores an abort. */
    @Test
    default void connectionThatWasBrokenOnPurposeIsNotLentAgain() throws SQLException {
        assumeTrue(bench().database != TestDatabase.H2);
        DataSource wrapped =
                Spy.on(bench().pool(1, TestDatabase.Defaults.USUAL), (target, method, arguments) -> target);
        ForUpdateStore store = (ForUpdateStore) bench().open(bench().backend(wrapped, true), WAIT);
        store.database.pool.borrow(true, WAIT.toMillis()).discard();
        try (Connection next = wrapped.getConnection()) {
            assertThat(Sql.numbers(next, "SELECT 1")).containsExactly(1L);
        }
    }

    private boolean hasWaiter() throws SQLException {
        String waiters = switch (bench().database) {
            case POSTGRES, PGBOUNCER -> "pg_stat_activity WHERE wait_event_type = 'Lock' AND query";
            default ->
                "information_schema.processlist WHERE id <> CONNECTION_ID()"
                        + " AND info NOT LIKE '%SKIP LOCKED%' AND info LIKE '%FOR UPDATE%' AND info";
        };
        return bench().number("SELECT COUNT(*) FROM " + waiters + " LIKE '%" + bench().table + "%'") > 0;
    }

    /**
     * Returns the least of several counts, since the pool tests a connection that has been idle, and a wait that lasts
     * starts again. The first rounds make the row, and let pgjdbc turn to prepared statements.
     */
    private long roundTrips(FaultRelay relay, Callable<Boolean> takeAndRelease) throws Exception {
        for (int round = 0; round < 6; round++) {
            assertThat(takeAndRelease.call()).isTrue();
        }
        relay.delayReplies(Duration.ofMillis(20));
        long least = Long.MAX_VALUE;
        for (int round = 0; round < 5; round++) {
            long before = relay.roundTrips();
            assertThat(takeAndRelease.call()).isTrue();
            least = Math.min(least, relay.roundTrips() - before);
        }
        return least;
    }

    private JdbcBackend.Builder through(FaultRelay relay) {
        String url = bench().database.url(relay.route(bench().database.port()));
        return bench().backend(bench().closeLater(TestDatabase.pool(url, 1, TestDatabase.Defaults.USUAL)), true);
    }
}
