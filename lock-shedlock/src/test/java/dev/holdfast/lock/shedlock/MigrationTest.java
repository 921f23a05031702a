package dev.holdfast.lock.shedlock;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.jdbctemplate.JdbcTemplateLockProvider;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.core.JdbcTemplate;

/** A fleet half-way from ShedLock's JDBC provider to Holdfast, on a real PostgreSQL. */
class MigrationTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private static PostgresServer server;
    private static JdbcTemplate sql;

    private final List<DistributedLock> locks = new ArrayList<>();
    private final String name = UUID.randomUUID().toString();

    @BeforeAll
    static void start() {
        server = PostgresServer.start();
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(server.url());
        pool.setUsername(server.user());
        pool.setPassword(server.password());
        sql = new JdbcTemplate(pool);
        sql.execute(
                "CREATE TABLE shedlock (name VARCHAR(64) PRIMARY KEY, lock_until TIMESTAMP, locked_at TIMESTAMP, locked_by TEXT)");
    }

    @AfterAll
    static void stop() {
        ((HikariDataSource) sql.getDataSource()).close();
        server.close();
    }

    @AfterEach
    void closeLocks() {
        locks.forEach(DistributedLock::close);
    }

    private static LockProvider old() {
        return new JdbcTemplateLockProvider(JdbcTemplateLockProvider.Configuration.builder()
                .withJdbcTemplate(sql)
                .withLockedByValue(UUID.randomUUID().toString())
                .usingDbTime()
                .build());
    }

    private HoldfastLockProvider on(JdbcBackend backend) {
        locks.add(DistributedLock.builder(backend)
                .storeTimeout(Duration.ofSeconds(20))
                .build());
        return HoldfastLockProvider.of(locks.get(locks.size() - 1));
    }

    private HoldfastLockProvider migrated() {
        return on(JdbcBackend.of(server.url(), server.user(), server.password()));
    }

    private LockConfiguration terms(Duration atLeast) {
        return new LockConfiguration(Instant.now(), name, HOUR, atLeast);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void instancesOfNeighbouringStepsNeverRunTogether(boolean secondDeploy) {
        List<LockProvider> fleet = List.of(
                secondDeploy ? migrated() : old(),
                migrated().alsoTaking(old()),
                migrated().alsoTaking(old()));
        AtomicInteger inside = new AtomicInteger();
        AtomicInteger most = new AtomicInteger();

        fleet.stream()
                .map(provider -> CompletableFuture.runAsync(
                        () -> {
                            for (int runs = 0;
                                    runs < 10;
                                    LockSupport.parkNanos(
                                            ThreadLocalRandom.current().nextLong(60_000_000))) {
                                Optional<SimpleLock> lock = provider.lock(terms(ZERO));
                                if (lock.isPresent()) {
                                    most.accumulateAndGet(inside.incrementAndGet(), Math::max);
                                    LockSupport.parkNanos(20_000_000);
                                    inside.decrementAndGet();
                                    lock.get().unlock();
                                    runs++;
                                }
                            }
                        },
                        task -> new Thread(task).start()))
                .toList()
                .forEach(CompletableFuture::join);

        assertThat(most).hasValue(1);
    }

    @Test
    void minimumAndExtensionReachBothOldAndNewInstances() {
        SimpleLock lock = migrated().alsoTaking(old()).lock(terms(ZERO)).orElseThrow();
        lock.extend(HOUR, HOUR).orElseThrow().unlock();

        assertThat(old().lock(terms(ZERO))).isEmpty();
        assertThat(migrated().lock(terms(ZERO))).isEmpty();
    }

    @Test
    void tryThatAnOldInstanceTurnsAwayStartsNoMinimum() {
        SimpleLock ofOld = old().lock(terms(ZERO)).orElseThrow();
        LockProvider halfWay = migrated().alsoTaking(old());
        assertThat(halfWay.lock(terms(HOUR))).isEmpty();
        ofOld.unlock();
        assertThat(halfWay.lock(terms(HOUR))).isPresent();
    }

    @Test
    void backendWithoutMemosHoldsTheKeyForTheMinimum() {
        LockProvider provider = on(JdbcBackend.forUpdate(server.url(), server.user(), server.password()));
        long start = System.nanoTime();
        provider.lock(terms(Duration.ofSeconds(1))).orElseThrow().unlock();

        await().atMost(Duration.ofSeconds(30))
                .until(() -> provider.lock(terms(ZERO)).isPresent());

        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofSeconds(1));
    }
}
