package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.BRIEFLY;
import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.together;
import static dev.holdfast.lock.jdbc.Bench.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What both backends do with their table and their pool. */
interface TableCases {
    Bench bench();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void sixteenClientsStartOnAnEmptySchemaAndOneHolds(boolean forUpdate) {
        AtomicInteger holders = new AtomicInteger();
        together(16, client -> bench().lock(forUpdate).tryAcquire(KEY).ifPresent(hold -> holders.incrementAndGet()));
        assertThat(holders).hasValue(1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void missingTableFailsTheBuildWithTheNameOfAFileThatMakesIt(boolean forUpdate) throws Exception {
        JdbcBackend.Builder backend = bench().backend(forUpdate).createTable(false);
        Throwable failure = catchThrowable(() -> bench().lock(backend));
        assertThat(failure).isInstanceOf(LockStoreException.class).hasMessageContaining(bench().table);

        Matcher file = Pattern.compile("dev/holdfast/\\S+\\.sql").matcher(failure.getMessage());
        assertThat(file.find()).isTrue();
        try (InputStream ddl = JdbcBackend.class.getResourceAsStream("/" + file.group())) {
            bench().run(new String(ddl.readAllBytes(), UTF_8).replaceAll("holdfast_(row_)?lock", bench().table));
        }
        assertThat(bench().lock(backend).acquire(KEY, WAIT).release()).isTrue();
    }

    @Test
    default void tableOfTheOtherBackendFailsTheBuild() {
        bench().lock(false);
        assertThatThrownBy(() -> bench().lock(true))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("row-lock-");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void wrongPasswordFailsTheBuildAndIsNotShown(boolean forUpdate) {
        JdbcBackend.Builder backend = JdbcBackend.builder(bench().database.url(), TestDatabase.USER, "wrong-secret");
        Throwable failure = catchThrowable(() -> bench().lock(forUpdate ? backend.forUpdate() : backend));
        assertThat(failure)
                .isInstanceOf(LockStoreException.class)
                .hasMessageMatching("(?si).*password.*")
                .hasCauseInstanceOf(RefusedException.class);
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            assertThat(cause.toString()).doesNotContain("wrong-secret");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void tokensRiseAfterAnOperatorDeletesAnIdleRow(boolean forUpdate) throws SQLException {
        DistributedLock lock = bench().lock(forUpdate);
        LockHandle first = lock.acquire(KEY, WAIT);
        first.close();
        bench().run("DELETE FROM " + bench().table);
        assertThat(lock.acquire(KEY, Duration.ZERO).fencingToken())
                .isGreaterThanOrEqualTo(first.fencingToken() + Claim.TOKEN_BLOCK);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void rollbackOfTheCallersTransactionKeepsTheLock(boolean forUpdate) throws SQLException {
        String accounts = bench().accounts();
        Connection caller = bench().transaction();
        Sql.run(caller, "UPDATE " + accounts + " SET balance = 0");
        LockHandle hold = bench().lock(forUpdate).acquire(KEY, WAIT);
        caller.rollback();
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(100);
        assertThat(bench().lock(forUpdate).tryAcquire(KEY)).isEmpty();
        assertThat(hold.release()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void churnOnAFewKeysShowsNoErrorEvenOnAnAwkwardPool(boolean forUpdate) {
        DataSource pool = bench().pool(40, TestDatabase.Defaults.AWKWARD);
        bench().lock(forUpdate);
        List<LockEvent> errors = new CopyOnWriteArrayList<>();
        long[] counts = new long[3];
        long[] lastTokens = new long[3];
        together(32, client -> {
            try (DistributedLock lock = DistributedLock.builder(
                            bench().backend(pool, forUpdate).build())
                    .storeTimeout(WAIT)
                    .listener(event -> {
                        if (event.kind() == LockEvent.Kind.STORE_ERROR) {
                            errors.add(event);
                        }
                    })
                    .build()) {
                for (int i = 0; i < 6; i++) {
                    int key = (client + i) % 3;
                    try (LockHandle hold = lock.acquire("key" + key, WAIT)) {
                        long count = counts[key];
                        assertThat(hold.fencingToken()).isGreaterThan(lastTokens[key]);
                        lastTokens[key] = hold.fencingToken();
                        Thread.sleep(1);
                        counts[key] = count + 1;
                    }
                }
            }
        });
        assertThat(counts).containsOnly(64);
        assertThat(errors).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void idleRowsAreSweptAndHeldOnesAreNot(boolean forUpdate) throws SQLException {
        DistributedLock lock = bench().lock(forUpdate);
        LockHandle hold = lock.acquire(KEY, WAIT);
        DistributedLock brief = bench().lock(bench().backend(forUpdate), Duration.ofSeconds(3));
        together(8, lane -> {
            for (int i = lane; i < Journal.BATCH + 20; i += 8) {
                brief.acquire("key" + i, WAIT).release();
            }
        });
        assertThat(bench().rows()).isEqualTo(Journal.BATCH + 21);

        DistributedLock sweeping = bench().lock(bench().backend(forUpdate).sweepAfter(Duration.ofMillis(1)));
        until(() -> bench().rows() == 1);
        assertThat(sweeping.tryAcquire(KEY)).isEmpty();
        assertThat(hold.release()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void exhaustedPoolIsAnOutageAndHoldsNoCaller(boolean forUpdate) throws SQLException {
        DataSource pool = bench().pool(1, TestDatabase.Defaults.USUAL);
        DistributedLock lock = bench().lock(bench().backend(pool, forUpdate));
        try (Connection only = pool.getConnection()) {
            assertThatThrownBy(() -> lock.tryAcquire(LockRequest.exclusive(KEY).storeTimeout(BRIEFLY), BRIEFLY))
                    .isInstanceOf(LockStoreException.class);
            assertThat(only.isClosed()).isFalse();
        }
        assertThat(lock.acquire(KEY, WAIT).release()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void droppedTableIsReportedAtOnce(boolean forUpdate) throws SQLException {
        DistributedLock lock = bench().lock(forUpdate);
        bench().run("DROP TABLE " + bench().table);
        assertThatThrownBy(() -> lock.acquireAsync(LockRequest.exclusive(KEY), Duration.ofHours(1))
                        .get(WAIT.toSeconds(), TimeUnit.SECONDS))
                .cause()
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining(KEY);
    }

    @Test
    default void versionColumnHasMoreHoldersThanConnections() {
        DistributedLock lock = bench().lock(bench().backend(bench().pool(1, TestDatabase.Defaults.USUAL), false));
        List<LockHandle> holds = IntStream.range(0, 600)
                .mapToObj(i -> lock.acquireAsync(LockRequest.exclusive("key" + i), WAIT))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
        assertThat(lock.list("key", 1_000)).hasSize(600);
        assertThat(holds.stream().map(LockHandle::releaseAsync).toList())
                .allMatch(released -> released.toCompletableFuture().join());
    }

    @Test
    @Tag("scale")
    default void tenThousandHoldsLastThreeLeasesOnFewStatements() throws InterruptedException {
        Duration lease = Duration.ofSeconds(15);
        CountingPool pool = new CountingPool(bench().pool());
        DistributedLock lock = bench().lock(bench().backend(pool.proxy(), false), lease);
        List<LockHandle> holds = IntStream.range(0, 10_000)
                .mapToObj(i -> lock.acquireAsync(LockRequest.exclusive("key" + i), WAIT))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .toList();
        long before = pool.borrowings.get();
        for (long end = System.nanoTime() + lease.toNanos() * 3; System.nanoTime() - end < 0; Thread.sleep(500)) {
            holds.forEach(LockHandle::ensureHeld);
        }
        long perPeriod = (pool.borrowings.get() - before) / 9;
        System.out.println(bench().database + ": writes for each renewal period of 10,000 holds: " + perPeriod);
        assertThat(perPeriod).isBetween(10_000L / Journal.BATCH, 100L);
        assertThat(holds.stream().map(LockHandle::releaseAsync).toList())
                .allMatch(released -> released.toCompletableFuture().join());
    }
}
