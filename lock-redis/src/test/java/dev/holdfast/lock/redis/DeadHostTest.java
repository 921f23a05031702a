package dev.holdfast.lock.redis;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static dev.holdfast.lock.redis.Bench.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.servers.RedisCluster;
import dev.holdfast.lock.testkit.servers.RedisSentinel;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** A frozen server accepts connections and never answers, which a client gives up on later than on dropped packets. */
@Execution(ExecutionMode.CONCURRENT)
class DeadHostTest {
    /** Less than Lettuce's wait for one dead host. */
    private static final Duration PROMPTLY = Duration.ofSeconds(9);

    @RegisterExtension
    final Bench bench = new Bench();

    private static void assertServes(DistributedLock lock, String key) {
        assertThat(lock.acquire(exclusive(key).storeTimeout(PROMPTLY), ZERO).release())
                .isTrue();
    }

    private static String primaryNamedBy(RedisServer sentinel) {
        return Bench.command(sentinel, "SENTINEL", "get-master-addr-by-name", RedisSentinel.NAME)
                .get(1)
                .toString();
    }

    @Test
    void hostOfThePrimaryAndTheFirstSentinelHoldsUpNeitherCallsNorAStart() {
        RedisSentinel group = bench.own(RedisSentinel.start());
        var sentinels = new RedisSentinelConfiguration().master(RedisSentinel.NAME);
        group.sentinels().forEach(sentinel -> sentinels.sentinel("127.0.0.1", sentinel.port()));
        List<RedisBackend> backends = List.of(
                RedisBackend.of(group.uri()),
                RedisBackend.of(bench.client(group.uri())),
                SpringDataRedisBackend.of(bench.started(new LettuceConnectionFactory(sentinels))),
                SpringDataRedisBackend.of(bench.started(new JedisConnectionFactory(sentinels))));
        List<DistributedLock> locks = backends.stream().map(bench::lock).toList();
        List<LockHandle> holds = IntStream.range(0, locks.size())
                .mapToObj(i -> locks.get(i).acquire("held" + i, WAIT))
                .toList();
        List<CompletableFuture<LockHandle>> calls = new ArrayList<>();

        RedisServer dead = group.primary();
        dead.freeze();
        group.sentinels().get(0).freeze();
        locks.forEach(lock -> calls.add(lock.acquireAsync(shared("during"), WAIT)));
        until(() -> group.sentinels().stream()
                .skip(1)
                .noneMatch(sentinel -> primaryNamedBy(sentinel).equals("" + dead.port())));

        locks.forEach(lock -> assertServes(lock, "after"));
        calls.forEach(call -> get(call).close());
        assertThat(holds).allMatch(LockHandle::release);
        backends.forEach(backend -> assertServes(bench.lock(backend), "new"));
    }

    @Test
    void firstSentinelThatNamesAnotherServerIsOutvoted() {
        RedisSentinel group = bench.own(RedisSentinel.start());
        RedisServer deposed = bench.own(Bench.localServer());
        bench.lock(group.primary()).acquire("k", WAIT);
        RedisServer stale = group.sentinels().get(0);
        Bench.command(stale, "SENTINEL", "remove", RedisSentinel.NAME);
        assertServes(bench.lock(RedisBackend.of(bench.client(group.uri()))), "while it knows none");

        Bench.command(stale, "SENTINEL", "monitor", RedisSentinel.NAME, "127.0.0.1", "" + deposed.port(), "2");
        assertThat(bench.lock(RedisBackend.of(bench.client(group.uri()))).tryAcquire("k"))
                .isEmpty();
        assertThatThrownBy(() -> bench.lock(RedisBackend.of(bench.client(group.uri() + "-misspelt"))))
                .hasMessageContaining("-misspelt");
    }

    @Test
    void clusterStartsFromAnyNodeThatAnswers() {
        RedisCluster cluster = bench.own(RedisCluster.start(0));
        cluster.nodes().forEach(node -> node.call(redis -> redis.configSet("cluster-require-full-coverage", "no")));
        String key = IntStream.range(0, 100)
                .mapToObj(i -> "key" + i)
                .filter(name ->
                        cluster.owner(Bench.slotOf(name)) != cluster.nodes().get(0))
                .findFirst()
                .orElseThrow();
        cluster.nodes().get(0).freeze();
        RedisBackend backend = RedisBackend.of(bench.client(cluster));

        assertServes(bench.lock(backend), key);
        assertThat(bench.report(backend).warnings())
                .singleElement()
                .asString()
                .contains("127.0.0.1:" + cluster.nodes().get(0).port());
    }
}
