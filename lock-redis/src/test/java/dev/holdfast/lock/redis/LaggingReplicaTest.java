package dev.holdfast.lock.redis;

import static dev.holdfast.lock.LockRequest.exclusive;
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
import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A primary whose one replica can be held behind, and is promoted by hand. */
class LaggingReplicaTest {
    private static final Duration LEASE = Duration.ofSeconds(6);

    @RegisterExtension
    final Bench bench = new Bench();

    private final FaultRelay replication = bench.own(new FaultRelay());
    private final RedisServer primary = bench.own(RedisServer.start("user blind on nopass ~* &* +@all -info"));
    private final RedisServer replica =
            bench.own(RedisServer.start("replicaof 127.0.0.1 " + replication.route(primary.port())));
    private final AtomicInteger current = new AtomicInteger(primary.port());

    private RedisBackend.Builder backend(String user) {
        until(() -> primary.info("slave0").contains("online")
                && primary.call(redis -> {
                    redis.set("replicated", "yes");
                    return redis.waitForReplication(1, 100) == 1;
                }));
        return RedisBackend.builder(
                bench.own(RedisClient.create(Clients.routed(port -> current.get()), "redis://" + user + "127.0.0.1")));
    }

    private void killPrimaryAndPromote() {
        primary.kill();
        replication.cut();
        replica.call(RedisCommands::replicaofNoOne);
        current.set(replica.port());
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void withAcknowledgementNoGrantIsLost() {
        DistributedLock a = bench.lock(backend("").build(), Duration.ofSeconds(15));
        DistributedLock b = bench.lock(backend("").build(), Duration.ofSeconds(15));
        Load load = bench.own(new Load("hot", a, b));
        load.awaitProgress();
        LockHandle acknowledged = a.acquire("early", WAIT);

        replication.holdReplies();
        CompletableFuture<LockHandle> unacknowledged = a.acquireAsync(exclusive("late"), WAIT);
        until(() -> !b.inspect("late").holders().isEmpty());
        assertThat(b.tryAcquire("early")).as("other commands are not stalled").isEmpty();
        assertThat(unacknowledged).isNotDone();
        killPrimaryAndPromote();

        get(unacknowledged);
        assertThat(b.tryAcquire("late")).isEmpty();
        assertThat(b.tryAcquire("early")).isEmpty();
        assertThat(acknowledged.release()).isTrue();
        load.awaitProgress();
        assertThat(load.finish()).isEmpty();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void withoutItAGrantIsLostAndItsHolderIsTold() {
        DistributedLock a = bench.lock(backend("").replicaAcks(0).build(), Duration.ofSeconds(15));
        DistributedLock b = bench.lock(backend("").replicaAcks(0).build(), Duration.ofSeconds(15));
        Load load = bench.own(new Load("hot", a, b));
        load.awaitProgress();

        replication.holdReplies();
        LockHandle unacknowledged = a.acquire("late", WAIT);
        killPrimaryAndPromote();

        LockHandle second = b.acquire("late", ZERO);
        assertThat(second.fencingToken()).isGreaterThan(unacknowledged.fencingToken());
        assertThat(get(unacknowledged.whenLost())).hasMessageContaining("no longer has it");
        assertThat(second.release()).isTrue();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void handOverWaitsForTheReplicaToo() {
        DistributedLock a = bench.lock(backend("").build());
        DistributedLock b = bench.lock(backend("").build());
        LockHandle hold = a.acquire("k", WAIT);
        CompletableFuture<LockHandle> next = b.acquireAsync(exclusive("k"), WAIT);
        until(() -> a.inspect("k").waiters().size() == 1);
        replication.holdReplies();
        hold.close();
        until(() -> primary.info("blocked_clients").equals("1"));
        assertThat(next).isNotDone();
        replication.heal();
        assertThat(get(next).release()).isTrue();
    }

    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(strings = {"", "blind:any@"})
    void primaryThatLosesItsReplicaEndsItsHoldsAndThenServesAlone(String user) {
        DistributedLock lock = bench.lock(backend(user).build(), LEASE);
        LockHandle hold = lock.acquire(exclusive("k").nonReentrant(), WAIT);
        replication.cut();
        assertThat(get(hold.whenLost())).hasStackTraceContaining("0 of 1 replicas");
        assertThat(lock.acquire("k", WAIT).release()).isTrue();
    }

    /** The client keeps its first connection, to the deposed primary, and makes its second to the promoted one. */
    @ParameterizedTest
    @Execution(ExecutionMode.CONCURRENT)
    @ValueSource(booleans = {false, true})
    void clientOfADeposedPrimaryMovesOnAndMeetsTheNewHolder(boolean refusesWrites) {
        DistributedLock stale = bench.own(DistributedLock.over(backend("").build()));
        RedisBackend fresh = backend("").build();
        replication.silence();
        replica.call(RedisCommands::replicaofNoOne);
        current.set(replica.port());
        if (refusesWrites) {
            primary.call(redis -> redis.configSet("min-replicas-to-write", "2"));
        }
        LockHandle hold = bench.lock(fresh).acquire("k", WAIT);

        assertThat(stale.tryAcquire(exclusive("k").storeTimeout(WAIT), ZERO)).isEmpty();
        hold.close();
        assertThat(stale.acquire("k", WAIT).release()).isTrue();
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void primaryThatLostItsReplicaServesAloneOnlyAfterANewLookUp() throws InterruptedException {
        Duration lease = Duration.ofSeconds(1);
        DistributedLock idle = bench.lock(backend("").build(), lease);
        current.set(Ports.free()); // no look-up succeeds
        replication.cut();
        until(() -> primary.info("connected_slaves").equals("0"));
        Thread.sleep(lease.toMillis()); // the next request looks at the replicas
        idle.inspect("k");
        Thread.sleep(lease.toMillis()); // and they have been gone for a lease

        assertThatThrownBy(() -> idle.acquire("k", ZERO)).isInstanceOf(LockStoreException.class);
    }

    /** The engine opens its backend again long before a lease is over, if no renewal is confirmed. */
    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void primaryThatLostItsReplicaDoesNotServeAloneForBeingOpenedAgain() {
        RedisBackend backend = backend("").build();
        Duration lease = Duration.ofMinutes(2);
        bench.lock(backend, lease).close();
        replication.cut();
        until(() -> primary.info("connected_slaves").equals("0"));

        DistributedLock again = bench.lock(backend, lease);

        assertThatThrownBy(() -> again.acquire("k", ZERO)).hasMessageContaining("0 of 1 replicas");
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void fixedNumberIsNeverRelaxed() {
        DistributedLock lock = bench.lock(backend("").replicaAcks(2).build());
        assertThatThrownBy(() -> lock.acquire("k", ZERO))
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining("1 of 2 replicas");
    }
}
