package dev.holdfast.lock.redis;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static dev.holdfast.lock.redis.Bench.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.RedisCluster;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;
import org.springframework.integration.redis.util.RedisLockRegistry.RedisLockType;

/** Old instances on another library's real jar, beside new ones in a shared mode. */
class MixedFleetTest {
    private static final String KEY = "stock:7";

    @RegisterExtension
    final Bench bench = new Bench();

    enum Old {
        REDISSON,
        REDISSON_ON_A_CLUSTER,
        SPRING_INTEGRATION_POLLING,
        SPRING_INTEGRATION_PUB_SUB,
        SET_NX
    }

    /** Runs work under the old library's lock. */
    private Consumer<Runnable> old;

    private Supplier<RedisBackend.Builder> unshared;
    private Supplier<RedisBackend.Builder> sharing;

    private void start(Old library) {
        Config config = new Config().setNettyThreads(2).setThreads(2);
        if (library == Old.REDISSON_ON_A_CLUSTER) {
            RedisCluster cluster = bench.own(RedisCluster.start(0));
            unshared = () -> RedisBackend.builder(bench.client(cluster));
            config.useClusterServers().addNodeAddress(cluster.nodes().get(0).uri());
            startRedisson(config);
            return;
        }
        RedisServer redis = bench.own(RedisServer.start());
        unshared = () -> RedisBackend.builder(bench.client(redis.uri()));
        switch (library) {
            case SET_NX -> startPlain(bench.client(redis.uri()).connect().sync());
            case SPRING_INTEGRATION_POLLING -> startRegistry(redis, RedisLockType.SPIN_LOCK);
            case SPRING_INTEGRATION_PUB_SUB -> startRegistry(redis, RedisLockType.PUB_SUB_LOCK);
            default -> {
                config.useSingleServer().setAddress(redis.uri());
                startRedisson(config);
            }
        }
    }

    private void startRedisson(Config config) {
        RedissonClient redisson = Redisson.create(config);
        bench.own(redisson::shutdown);
        old = under(redisson.getLock(KEY));
        sharing = () -> unshared.get().sharedWithRedisson();
    }

    private void startRegistry(RedisServer redis, RedisLockType type) {
        RedisLockRegistry registry =
                new RedisLockRegistry(bench.started(new LettuceConnectionFactory("127.0.0.1", redis.port())), "shop");
        registry.setRedisLockType(type);
        bench.own(registry::destroy);
        old = under(registry.obtain(KEY));
        sharing = () -> unshared.get().sharedWithSpringIntegration("shop");
    }

    private void startPlain(RedisCommands<String, String> redis) {
        old = work -> {
            while (redis.set("lock:" + KEY, "old", SetArgs.Builder.nx().px(30_000)) == null) {
                LockSupport.parkNanos(5_000_000);
            }
            work.run();
            assertThat(redis.getdel("lock:" + KEY)).isEqualTo("old");
        };
        sharing = () -> unshared.get().sharedWithPlainKeys("lock:");
    }

    private static Consumer<Runnable> under(Lock lock) {
        return work -> {
            lock.lock();
            try {
                work.run();
            } finally {
                lock.unlock();
            }
        };
    }

    private static Consumer<Runnable> under(DistributedLock lock) {
        return work -> {
            try (LockHandle unused = lock.acquire(KEY, WAIT)) {
                work.run();
            }
        };
    }

    private static CompletableFuture<Void> inBackground(Runnable task) {
        return CompletableFuture.runAsync(task, run -> new Thread(run).start());
    }

    private static void assertExactCount(List<Consumer<Runnable>> fleet) {
        AtomicInteger count = new AtomicInteger();
        Runnable readThenWrite = () -> {
            int read = count.get();
            LockSupport.parkNanos(500_000);
            count.set(read + 1);
        };
        fleet.stream()
                .flatMap(instance -> Stream.of(instance, instance))
                .map(instance ->
                        inBackground(() -> IntStream.range(0, 40).forEach(i -> instance.accept(readThenWrite))))
                .toList()
                .forEach(Bench::get);
        assertThat(count).hasValue(fleet.size() * 80);
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @EnumSource
    void fleetCountsExactlyOnTheWayInAndOnTheWayOut(Old library) {
        start(library);
        DistributedLock lock = bench.lock(sharing.get().build());
        assertExactCount(
                List.of(old, under(lock), under(bench.lock(sharing.get().build()))));
        assertExactCount(List.of(under(lock), under(bench.lock(unshared.get().build()))));

        // Without a message, an old waiter would sleep for the 30 s that the key had left.
        LockHandle hold = lock.acquire(KEY, WAIT);
        CompletableFuture<Void> waiter = inBackground(() -> old.accept(() -> {
            assertThat(hold.isHeld()).isFalse();
            assertThat(lock.inspect(KEY).holders()).hasSize(1);
            assertThatThrownBy(() -> lock.acquire(KEY, ZERO)).isInstanceOf(LockTimeoutException.class);
        }));
        Awaitility.await().during(Duration.ofMillis(500)).until(() -> !waiter.isDone());
        hold.close();
        assertThat(waiter).succeedsWithin(Duration.ofSeconds(15));
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(booleans = {false, true})
    void holdThatWaitedHasTheWholeLeaseOfBothLocks(boolean behindTheOldLibrary) {
        RedisServer redis = bench.own(RedisServer.start());
        FaultRelay relay = bench.own(new FaultRelay());
        DistributedLock other = bench.lock(redis);
        DistributedLock lock =
                bench.lock(RedisBackend.builder(bench.client("redis://127.0.0.1:" + relay.route(redis.port())))
                        .sharedWithPlainKeys("lock:")
                        .build());
        LockHandle first = other.acquire(behindTheOldLibrary ? "unrelated" : KEY, WAIT);
        if (behindTheOldLibrary) {
            redis.call(commands -> commands.set("lock:" + KEY, "old"));
        }
        CompletableFuture<LockHandle> waiter = lock.acquireAsync(exclusive(KEY), WAIT);
        CompletableFuture<Void> silenced = waiter.thenRun(relay::silence);
        until(() -> lock.inspect(KEY).waiters().size() == 1);
        redis.call(commands -> commands.del("lock:" + KEY));
        first.close();

        get(silenced);
        long foreignMillis = redis.call(commands -> commands.pttl("lock:" + KEY));
        assertThat(foreignMillis).isGreaterThan(15_000);
        assertThat(other.inspect(KEY).holders().get(0).timeLeft()).isGreaterThan(Duration.ofSeconds(15));
        Bench.pause(3_500);
        relay.heal();
        assertThat(get(waiter).release()).isTrue();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void sharedModeRenewsBothLocksAndNoticesTheLossOfEither() {
        RedisServer redis = bench.own(RedisServer.start());
        DistributedLock lock = bench.lock(
                RedisBackend.builder(redis.uri()).sharedWithPlainKeys("lock:").build(), Duration.ofSeconds(3));
        LockHandle hold = lock.acquire(exclusive(KEY).nonReentrant(), WAIT);
        until(() -> lock.stats().oldestHold().toMillis() > 3_500);
        long deleted = redis.call(commands -> commands.del("lock:" + KEY));
        assertThat(deleted).isOne();
        assertThat(get(hold.whenLost())).hasMessageContaining("no longer has it");

        assertThat(lock.forceRelease(KEY, lock.acquire(KEY, WAIT).fencingToken()))
                .isTrue();
        String left = redis.call(commands -> commands.get("lock:" + KEY));
        assertThat(left).isNull();
        for (var request : List.of(shared("a"), permit("a", 2), exclusive("a").holdAtLeast(WAIT))) {
            assertThatThrownBy(() -> lock.acquire(request, ZERO))
                    .isInstanceOf(UnsupportedOperationException.class)
                    .hasMessageContaining("without the shared mode");
        }
    }
}
