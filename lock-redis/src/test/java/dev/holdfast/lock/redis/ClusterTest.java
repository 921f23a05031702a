package dev.holdfast.lock.redis;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.servers.RedisCluster;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

class ClusterTest {
    private static final int HOT_SLOT = Bench.slotOf("{hot}");

    @RegisterExtension
    final Bench bench = new Bench();

    private static RedisClusterConfiguration nodesOf(RedisCluster cluster) {
        return new RedisClusterConfiguration(
                List.of(Clients.addresses(cluster.nodes()).split(",")));
    }

    private DistributedLock[] clientsOfEveryKind(RedisCluster cluster) {
        RedisClusterConfiguration nodes = nodesOf(cluster);
        return new DistributedLock[] {
            bench.lock(RedisBackend.of(bench.client(cluster))),
            bench.lock(SpringDataRedisBackend.of(bench.started(new LettuceConnectionFactory(nodes)))),
            bench.lock(SpringDataRedisBackend.of(bench.started(new JedisConnectionFactory(nodes))))
        };
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void keysSpreadOverAllShardsAndSlotMovesReachNoCaller() {
        RedisCluster cluster = bench.own(RedisCluster.start(0));
        DistributedLock[] clients = clientsOfEveryKind(cluster);
        List<LockHandle> holds = IntStream.range(0, 60)
                .mapToObj(i -> clients[0].acquire("{same tag}" + i, ZERO))
                .toList();
        assertThat(cluster.nodes())
                .allMatch(node -> node.call(redis -> redis.keys("*:hold:*")).size() > 5);
        assertThat(clients[1].list("{same", 100)).hasSize(60);

        Load load = bench.own(new Load("{hot}", clients));
        for (int move = 0; move < 5; move++) {
            load.awaitProgress();
            cluster.moveSlot(HOT_SLOT);
        }
        load.awaitProgress();
        assertThat(load.finish()).isEmpty();
        assertThat(holds).allMatch(LockHandle::release);
        assertThatThrownBy(() -> bench.lock(cluster.nodes().get(0))).hasMessageContaining("RedisClusterClient");
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void lockOutlivesARestartOfSpringsFactory() {
        RedisCluster cluster = bench.own(RedisCluster.start(0));
        LettuceConnectionFactory factory = bench.started(new LettuceConnectionFactory(nodesOf(cluster)));
        DistributedLock lock = bench.lock(SpringDataRedisBackend.of(factory));
        factory.stop();
        factory.start();
        assertThat(lock.acquire("k", Bench.WAIT).release()).isTrue();
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(booleans = {true, false})
    void primaryThatDiesOrFreezesIsRiddenOut(boolean dies) {
        RedisCluster cluster = bench.own(RedisCluster.start(1));
        Load load = bench.own(new Load("{hot}", clientsOfEveryKind(cluster)));
        load.awaitProgress();
        RedisServer old = cluster.owner(HOT_SLOT);
        if (dies) {
            old.kill();
        } else {
            old.freeze();
        }
        load.awaitProgress();
        if (dies) {
            old.restart();
        } else {
            old.thaw();
        }
        cluster.awaitHealthy();
        load.awaitProgress();
        assertThat(load.finish()).isEmpty();
    }
}
