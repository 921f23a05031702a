package dev.holdfast.lock.redis;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a replica counts, and how the lock finds out. */
@Execution(ExecutionMode.CONCURRENT)
class AcknowledgementTest {
    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer primary = bench.own(RedisServer.start("repl-diskless-sync no"));
    private final FaultRelay replication = bench.own(new FaultRelay());

    private void addReplica() {
        RedisServer replica = bench.own(Bench.localServer());
        Bench.replicate(primary, replica, replication.route(primary.port()));
    }

    /** Returns whether a grant is kept back while the replica is behind. */
    private boolean waitsForTheReplica(DistributedLock lock) {
        replication.holdReplies();
        Throwable failure = catchThrowable(() -> lock.acquire(exclusive("k").storeTimeout(Duration.ofSeconds(2)), ZERO)
                .close());
        replication.heal();
        return failure instanceof LockStoreException;
    }

    @ParameterizedTest
    @ValueSource(strings = {"+info", "-info"})
    void firstReplicaCountsOnlyOnceItHasLoadedItsCopy(String info) {
        Map<String, String> data =
                IntStream.range(0, 1_000).boxed().collect(Collectors.toMap(i -> "key" + i, i -> "value"));
        primary.call(redis -> redis.mset(data));
        Bench.acl(primary, "locks", "on", "nopass", "~*", "&*", "+@all", info);
        RedisBackend backend = RedisBackend.of(bench.client("redis://locks:any@127.0.0.1:" + primary.port()));
        DistributedLock lock = bench.lock(backend, Duration.ofSeconds(4));
        LockHandle hold = lock.acquire("held", WAIT);

        bench.own(RedisServer.start(
                "repl-diskless-load disabled", "key-load-delay 500000", "replicaof 127.0.0.1 " + primary.port()));
        until(() -> primary.info("slave0").contains("state=online,offset=0"));
        long loadingSince = lock.stats().oldestHold().toMillis();
        while (hold.isHeld() && lock.stats().oldestHold().toMillis() < loadingSince + 5_000) {
            bench.lock(backend).close();
            assertThat(lock.acquire("k", ZERO).release()).isTrue();
            Bench.pause(300);
        }
        assertThat(hold.release()).isTrue();
    }

    @Test
    void replicaThatIsAddedLaterCountsOnceItHasAcknowledged() {
        DistributedLock lock = bench.lock(primary);
        addReplica();
        Bench.pause(150);
        assertThat(waitsForTheReplica(lock)).isTrue();
    }

    @Test
    void infoWithItsHeadingAloneIsTakenAsARefusal() {
        addReplica();
        Endpoint service = bench.own(new Endpoint(primary));
        service.hideReplication();
        DistributedLock lock = bench.lock(RedisBackend.of(bench.client(service.uri())), Duration.ofSeconds(8));
        // A probe is short, so a busy machine can miss the first.
        until(() -> lock.acquire("probe", WAIT).release() && waitsForTheReplica(lock));
    }

    @Test
    void waitThatIsAllowedLaterIsUsed() {
        addReplica();
        Bench.acl(primary, "default", "-wait");
        DistributedLock lock = bench.lock(RedisBackend.of(bench.client(primary.uri())), Duration.ofSeconds(2));
        Bench.acl(primary, "default", "+wait");
        until(() -> waitsForTheReplica(lock));
    }

    @Test
    void waitThatIsRefusedLaterStopsNothing() {
        addReplica();
        DistributedLock lock = bench.lock(primary);
        Bench.acl(primary, "default", "-wait");
        assertThat(lock.acquire("k", WAIT).release()).isTrue();
    }
}
