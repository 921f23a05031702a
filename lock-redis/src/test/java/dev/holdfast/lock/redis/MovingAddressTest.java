package dev.holdfast.lock.redis;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static dev.holdfast.lock.redis.Bench.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.KillArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/** One address that moves at a failover, as managed services have. Open connections stay with the old server. */
@Execution(ExecutionMode.CONCURRENT)
class MovingAddressTest {
    private static final Duration LEASE = Duration.ofSeconds(4);
    /** No look-up is due while a test runs. */
    private static final Duration LONG_LEASE = Duration.ofMinutes(2);

    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer old = bench.own(Bench.localServer());
    private final RedisServer next = bench.own(Bench.localServer());
    private final Endpoint address = bench.own(new Endpoint(old));

    enum Client {
        LETTUCE,
        JEDIS,
        JEDIS_WITH_ITS_OLD_POOL
    }

    private RedisBackend backend(Client client) {
        if (client == Client.LETTUCE) {
            return RedisBackend.of(bench.client(address.uri()));
        }
        var factory = new JedisConnectionFactory(new RedisStandaloneConfiguration("127.0.0.1", address.port()));
        factory.setUseUnifiedJedis(client == Client.JEDIS);
        try (var application = bench.started(factory).getConnection()) {
            assertThat(application.ping()).isEqualTo("PONG"); // which leaves a socket in the pool
        }
        return SpringDataRedisBackend.of(factory);
    }

    private void failOver() {
        next.call(RedisCommands::replicaofNoOne);
        address.moveTo(next);
    }

    private void assertMeetsTheHolderOnTheNewPrimary(DistributedLock lock) {
        LockHandle hold = bench.lock(next).acquire("other", WAIT);
        until(() ->
                catchThrowable(() -> assertThat(lock.inspect("other").holders()).hasSize(1)) == null);
        assertThat(lock.tryAcquire(exclusive("other").storeTimeout(WAIT), ZERO)).isEmpty();
        hold.close();
        assertThat(lock.acquire("other", WAIT).release()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void clientLeavesAPrimaryThatWasDemoted(Client client) {
        Bench.replicate(old, next);
        DistributedLock lock = bench.lock(backend(client), LONG_LEASE);
        LockHandle hold = lock.acquire("k", WAIT);
        failOver();
        old.call(redis -> redis.replicaof("127.0.0.1", next.port()));

        assertThat(lock.acquire("other", WAIT).release()).isTrue();
        assertThat(hold.release()).isTrue();
    }

    @ParameterizedTest
    @EnumSource
    void clientLeavesADeposedPrimaryThatStillWrites(Client client) {
        Bench.replicate(old, next);
        DistributedLock lock = bench.lock(backend(client), LEASE);
        lock.acquire("k", WAIT).close();
        failOver();
        assertMeetsTheHolderOnTheNewPrimary(lock);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void idleClientThatNeverSawAReplicaGetsNoGrantFromTheDeposedPrimary(boolean hadOneEarlier) {
        if (hadOneEarlier) { // so the next one leaves the replication id as it is
            Bench.replicate(old, next);
            next.call(RedisCommands::replicaofNoOne);
            until(() -> old.info("connected_slaves").equals("0"));
        }
        DistributedLock lock = bench.lock(backend(Client.LETTUCE), LONG_LEASE);
        Bench.replicate(old, next);
        failOver();
        bench.lock(next).acquire("k", WAIT);
        Bench.pause(150);
        assertThat(lock.tryAcquire(exclusive("k").storeTimeout(WAIT), ZERO)).isEmpty();
    }

    @Test
    void clientLeavesADeposedPrimaryWhoseOtherReplicaStillAcknowledges() {
        Bench.replicate(old, next);
        Bench.replicate(old, bench.own(Bench.localServer()));
        DistributedLock lock = bench.lock(backend(Client.LETTUCE), LEASE);
        lock.acquire("k", WAIT).close();
        failOver();
        assertMeetsTheHolderOnTheNewPrimary(lock);
    }

    @Test
    void clientThatMayNotWaitLeavesADeposedPrimary() {
        Stream.of(old, next).forEach(server -> Bench.acl(server, "default", "-wait"));
        Bench.replicate(old, next);
        Bench.replicate(old, bench.own(Bench.localServer()));
        DistributedLock lock = bench.lock(backend(Client.LETTUCE), LEASE);
        failOver();
        assertMeetsTheHolderOnTheNewPrimary(lock);
    }

    @Test
    void demotedPrimaryThatIsAWritableReplicaGrantsNothing() {
        old.call(redis -> redis.configSet("replica-read-only", "no"));
        DistributedLock lock = bench.lock(backend(Client.LETTUCE), LONG_LEASE);
        Bench.replicate(next, old);
        Bench.pause(150);
        assertThatThrownBy(() -> lock.acquire(exclusive("k").storeTimeout(Duration.ofSeconds(1)), ZERO))
                .isInstanceOf(LockStoreException.class);
        address.moveTo(next);
        assertMeetsTheHolderOnTheNewPrimary(lock);
    }

    @ParameterizedTest
    @EnumSource(names = {"LETTUCE", "JEDIS"})
    void holderIsToldWhenTheAddressMovesToAServerThatNeverReplicated(Client client) {
        DistributedLock lock = bench.lock(backend(client), LEASE);
        LockHandle hold = lock.acquire(exclusive("k").nonReentrant(), WAIT);
        address.moveTo(next);
        get(hold.whenLost());
        assertMeetsTheHolderOnTheNewPrimary(lock);
        until(() -> next.call(RedisCommands::pubsubChannels).size() == 2);
        int others = client == Client.LETTUCE ? 1 : 2; // the one that asks, and the application's
        until(() -> Integer.parseInt(old.info("connected_clients")) <= others);
    }

    @Test
    void staleAddressDoesNotLeadBackToGrantsFromTheDeposedPrimary() {
        Bench.replicate(old, next);
        failOver();
        DistributedLock lock = bench.lock(backend(Client.LETTUCE), LONG_LEASE);
        address.moveTo(old);
        next.call(redis -> redis.clientKill(KillArgs.Builder.typeNormal()));
        assertThatThrownBy(() -> lock.acquire(exclusive("k").storeTimeout(Duration.ofSeconds(2)), ZERO))
                .isInstanceOf(LockStoreException.class);
        address.moveTo(next);
        assertThat(lock.acquire("k", WAIT).release()).isTrue();
    }

    @Test
    void deposedPrimaryGrantsNothingWhenTheConnectionForReplicasReachesItFirst() {
        Bench.replicate(old, next);
        failOver();
        DistributedLock lock = bench.lock(backend(Client.LETTUCE), LONG_LEASE);
        Bench.replicate(next, bench.own(Bench.localServer()));
        Bench.pause(150);
        lock.inspect("k"); // which finds the replica
        address.moveTo(old);

        assertThatThrownBy(() -> lock.acquire(exclusive("k").storeTimeout(Duration.ofSeconds(2)), ZERO))
                .isInstanceOf(LockStoreException.class);
    }

    @Test
    void holdOnALoneServerOutlivesFailingLookUps() {
        DistributedLock lock = bench.lock(backend(Client.LETTUCE), LEASE);
        LockHandle hold = lock.acquire("k", WAIT);
        next.kill();
        address.moveTo(next);
        until(() -> lock.stats().oldestHold().compareTo(LEASE.multipliedBy(2)) > 0 || !hold.isHeld());
        assertThat(hold.release()).isTrue();
    }
}
