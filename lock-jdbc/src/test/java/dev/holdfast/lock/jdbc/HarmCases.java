package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One key, call or error does no harm to the rest of the client. */
interface HarmCases {
    Bench bench();

    @Test
    default void rowsLockedByAnotherSessionHurtOnlyTheirKeys() throws SQLException {
        LockStore store = bench().open(bench().backend(false), Duration.ofSeconds(4));
        List<Claim> claims = IntStream.range(0, 20)
                .<Claim>mapToObj(i -> new JournalCases.Plain("a." + i, "key" + i))
                .toList();
        claims.forEach(claim -> store.join(claim).join());
        Connection other = bench().transaction();
        for (Claim claim : claims.subList(0, 5)) {
            Sql.numbers(
                    other,
                    "SELECT version FROM " + bench().table + " WHERE id = ? FOR UPDATE",
                    Journal.Key.of("", claim.key()).id());
        }

        List<CompletableFuture<Standing>> first = store.renew(claims);
        assertGranted(first.subList(5, 20));
        assertThatThrownBy(first.get(0)::join).hasMessageContaining("another session has locked the key's row");
        List<CompletableFuture<Standing>> second = store.renew(claims);
        assertGranted(second.subList(5, 20));
        assertThat(second.get(4).getNow(null)).isNull();
        other.rollback();
        assertGranted(store.renew(claims));
    }

    private static void assertGranted(List<CompletableFuture<Standing>> answers) {
        assertThat(answers)
                .allSatisfy(answer -> assertThat(answer).succeedsWithin(WAIT).isInstanceOf(Standing.Granted.class));
    }

    /** The error moves on by one JDBC call each round, until it has passed the last call of a take and a release. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void errorFromAnyJdbcCallStopsNothingAndKeepsNoConnection(boolean forUpdate) {
        AtomicInteger callsLeft = new AtomicInteger(-1);
        HikariDataSource pool = bench().pool(2, TestDatabase.Defaults.USUAL);
        DataSource failing = Spy.on(pool, (target, method, arguments) -> {
            if (!method.getName().equals("setObject") && callsLeft.decrementAndGet() == 0) {
                throw new OutOfMemoryError("thrown by a test");
            }
            return target;
        });
        LockStore store = bench().open(bench().backend(failing, forUpdate), WAIT);
        DistributedLock other = bench().lock(forUpdate);
        int call = 0;
        do {
            callsLeft.set(++call);
            Claim claim = new JournalCases.Plain("a." + call, KEY);
            assertThat(store.join(claim).handle((standing, failure) -> true)).succeedsWithin(WAIT);
            assertThat(store.renew(List.of(claim)).get(0).handle((standing, failure) -> true))
                    .succeedsWithin(WAIT);
            until(() -> store.leave(claim, true)
                    .handle((found, failure) -> failure == null)
                    .orTimeout(30, TimeUnit.SECONDS)
                    .join());
        } while (callsLeft.getAndSet(-1) <= 0);

        assertThat(call).isGreaterThan(10);
        assertThat(other.acquire(KEY, WAIT).release()).isTrue();
        assertThat(store.join(new JournalCases.Plain("b.1", "last")))
                .succeedsWithin(WAIT)
                .isInstanceOf(Standing.Granted.class);
        until(() -> pool.getHikariPoolMXBean().getActiveConnections() == (forUpdate ? 1 : 0));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void noThreadInheritsFromTheCaller(boolean forUpdate) {
        InheritableThreadLocal<String> tenant = new InheritableThreadLocal<>();
        ClassLoader callers = new ClassLoader(getClass().getClassLoader()) {};
        Set<String> inherited = ConcurrentHashMap.newKeySet();
        DataSource watched = Spy.on(bench().pool(), (target, method, arguments) -> {
            Thread thread = Thread.currentThread();
            if (tenant.get() != null || callers.equals(thread.getContextClassLoader())) {
                inherited.add(thread.getName());
            }
            return target;
        });
        bench().lock(forUpdate); // the pool's own threads start here
        Bench.together(1, thread -> {
            tenant.set("first");
            Thread.currentThread().setContextClassLoader(callers);
            bench().lock(bench().backend(watched, forUpdate)).acquire(KEY, WAIT).close();
            bench().lock(bench().ownPool(bench().database.url(), forUpdate))
                    .acquire(KEY, WAIT)
                    .close();
            Thread.currentThread().setContextClassLoader(null);
        });
        assertThat(inherited).isEmpty();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> callers.equals(thread.getContextClassLoader()));
    }

    @Test
    default void moreKeysThanConnectionsAreRefusedAtOnce() {
        List<String> keys = IntStream.range(0, 40).mapToObj(i -> "key" + i).toList();
        DistributedLock own = bench().lock(bench().ownPool(bench().database.url(), true));
        assertThatThrownBy(() -> own.acquire(LockRequest.allOf(keys), Duration.ofSeconds(5)))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContainingAll("40 keys", "32 connections");
        DistributedLock given = bench().lock(bench().backend(bench().pool(2, TestDatabase.Defaults.USUAL), true));
        assertThatThrownBy(() -> given.acquire(LockRequest.allOf(keys.subList(0, 3)), WAIT))
                .isInstanceOf(UnsupportedOperationException.class);
        assertThat(given.acquire(LockRequest.allOf(keys.subList(0, 2)), WAIT).release())
                .isTrue();
    }
}
