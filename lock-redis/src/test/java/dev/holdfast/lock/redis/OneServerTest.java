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
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.KillArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class OneServerTest {
    @RegisterExtension
    final Bench bench = new Bench();

    @Test
    void flushedScriptsAreLoadedAgain() {
        RedisServer redis = bench.own(RedisServer.start());
        DistributedLock lock = bench.lock(redis);
        LockHandle hold = lock.acquire("a", ZERO);
        redis.call(RedisCommands::scriptFlush);
        assertThat(hold.release()).isTrue();
        redis.call(RedisCommands::scriptFlush);
        assertThat(lock.acquire("a", ZERO).release()).isTrue();
    }

    @Test
    void restartIsReportedAsALossAndTokensStillRise() {
        RedisServer redis = bench.own(RedisServer.start());
        DistributedLock lock = bench.lock(RedisBackend.of(redis.uri()), Duration.ofSeconds(3));
        LockHandle hold = lock.acquire(exclusive("a").nonReentrant(), ZERO);
        redis.restart();
        assertThat(get(hold.whenLost())).hasMessageContaining("no longer has it");
        assertThat(lock.acquire("a", WAIT).fencingToken()).isGreaterThan(hold.fencingToken() + 63);
    }

    @Test
    void serverThatSyncsEachWriteKeepsItsHoldsThroughACrash() {
        RedisServer redis = bench.own(RedisServer.start("appendonly yes", "appendfsync always"));
        LockHandle hold = bench.lock(redis).acquire("a", WAIT);
        redis.restart();
        assertThat(bench.lock(redis).tryAcquire("a")).isEmpty();
        assertThat(hold.release()).isTrue();
    }

    @Test
    void manyReadersDoNotRunTheCounterAheadOfTheClock() {
        RedisServer redis = bench.own(RedisServer.start());
        DistributedLock lock = bench.lock(redis);
        List<CompletableFuture<LockHandle>> readers = Stream.generate(() -> lock.acquireAsync(shared("a"), WAIT))
                .limit(3_000)
                .toList();
        long highest = readers.stream()
                .mapToLong(reader -> get(reader).fencingToken())
                .max()
                .orElseThrow();
        List<String> time = redis.call(RedisCommands::time);
        assertThat(highest).isLessThan(Long.parseLong(time.get(0)) * 1_000_000 + Long.parseLong(time.get(1)));
    }

    @Test
    void idleKeysLeaveOnlyTheBucketsCounters() {
        RedisServer redis = bench.own(RedisServer.start());
        DistributedLock lock = bench.lock(redis);
        for (int i = 0; i < 3_000; i++) {
            lock.acquire(i % 2 == 0 ? exclusive("key" + i) : shared("key" + i), ZERO)
                    .close();
        }
        List<String> keys = redis.call(commands -> commands.keys("*"));
        assertThat(keys).hasSizeLessThanOrEqualTo(1_024).allMatch(key -> key.matches("holdfast:\\{[0-3]..}:token"));
    }

    @Test
    void deadClientsRecordsExpire() {
        RedisServer redis = bench.own(RedisServer.start());
        FaultRelay relay = bench.own(new FaultRelay());
        DistributedLock lock =
                bench.lock(RedisBackend.of("redis://127.0.0.1:" + relay.route(redis.port())), Duration.ofSeconds(2));
        lock.acquire(shared("a"), WAIT);
        lock.acquireAsync(exclusive("a"), WAIT);
        until(() -> lock.inspect("a").waiters().size() == 1);
        relay.cut();
        until(() -> redis.call(commands -> commands.keys("*:a")).isEmpty());
        relay.heal();
    }

    @Test
    void storedFormatIsAsDocumented() {
        RedisServer redis = bench.own(RedisServer.start());
        DistributedLock lock = bench.own(DistributedLock.builder(RedisBackend.of(redis.uri()))
                .namespace("pay ments")
                .application("trade")
                .build());
        long token = lock.acquire("account:42", WAIT).fencingToken();
        String hold = redis.call(commands -> commands.get("holdfast:{1da}:hold:pay+ments:account:42"));
        assertThat(hold).matches("1 \\w+\\.\\w+\\+27000 x 1 " + token + " \\d{13} \\d{13} 0 trade@.*/.+");
    }

    @Test
    void evictingPolicyIsWarnedOfOnceAndAFullServerStillRenewsAndReleases() {
        RedisServer redis = bench.own(RedisServer.start("maxmemory-policy allkeys-lru"));
        assertThat(bench.report(RedisBackend.of(bench.client(redis.uri()))).warnings())
                .singleElement()
                .asString()
                .contains("allkeys-lru");
        redis.call(commands -> commands.configSet("maxmemory-policy", "noeviction"));
        assertThat(bench.report(RedisBackend.of(bench.client(redis.uri()))).warnings())
                .isEmpty();

        DistributedLock lock = bench.lock(RedisBackend.of(redis.uri()), Duration.ofSeconds(2));
        List<LockHandle> holds = List.of(lock.acquire("a", ZERO), lock.acquire(shared("b"), ZERO));
        redis.call(commands -> commands.configSet("maxmemory", "1"));
        assertThatThrownBy(() -> lock.acquire("c", WAIT))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("OOM");
        until(() -> lock.stats().oldestHold().toMillis() > 2_200);
        assertThat(holds).allMatch(LockHandle::release);
        assertThat(lock.list("", 10)).isEmpty();
    }

    @Test
    void policyThatTurnsEvictingLaterIsWarnedOfOnce() {
        RedisServer redis = bench.own(RedisServer.start());
        DistributedLock lock = bench.lock(redis);
        assertThat(Bench.warnings(() -> {
                    redis.call(commands -> commands.configSet("maxmemory-policy", "volatile-lru"));
                    for (int i = 0; i < 2; i++) {
                        redis.call(commands -> commands.clientKill(KillArgs.Builder.typeNormal()));
                        lock.acquire("k", WAIT).close();
                    }
                }))
                .singleElement()
                .asString()
                .contains("volatile-lru");
    }

    @Test
    void killedSubscriptionIsMadeAgain() {
        RedisServer redis = bench.own(RedisServer.start());
        bench.lock(redis);
        long killed = redis.call(commands -> commands.clientKill(KillArgs.Builder.typePubsub()));
        assertThat(killed).isOne();
        until(() -> redis.call(commands -> commands.pubsubChannels("holdfast:wake:*"))
                        .size()
                == 1);
    }

    @Test
    void silentSubscriptionIsReplacedOnceAWaiterMissesAMessage() {
        RedisServer redis = bench.own(RedisServer.start());
        FaultRelay relay = bench.own(new FaultRelay());
        DistributedLock lock =
                bench.lock(RedisBackend.of("redis://127.0.0.1:" + relay.route(redis.port())), Duration.ofSeconds(3));
        String channel = redis.call(commands -> commands.pubsubChannels()).get(0);
        LockHandle hold = bench.lock(redis).acquire("a", ZERO);
        relay.strandConnections();
        CompletableFuture<LockHandle> waiter = lock.acquireAsync(exclusive("a"), WAIT);
        DistributedLock onCall = bench.lock(redis);
        until(() -> onCall.inspect("a").waiters().size() == 1);
        hold.close();
        get(waiter).close();
        until(() -> redis.call(commands -> commands.pubsubNumsub(channel)).get(channel) == 2);
    }

    @Test
    @Tag("scale")
    void hundredThousandHoldsLastThreeLeases() {
        DistributedLock lock =
                bench.lock(RedisBackend.of(bench.own(RedisServer.start()).uri()));
        List<LockHandle> holds = IntStream.range(0, 100_000)
                .mapToObj(i -> lock.acquire("key" + i, WAIT))
                .toList();
        long start = lock.stats().oldestHold().toSeconds();
        Awaitility.await()
                .atMost(Duration.ofMinutes(3))
                .until(() -> lock.stats().oldestHold().toSeconds() > start + 90);
        assertThat(holds.stream().filter(LockHandle::release)).hasSize(100_000);
    }
}
