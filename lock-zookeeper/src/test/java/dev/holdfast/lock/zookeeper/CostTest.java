package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.zookeeper.Clients.LONG_SESSION;
import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.enqueue;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the lock asks of the servers, and what it leaves there. */
class CostTest extends OnOneServer {
    private static final int MANY = 2_000;

    @Test
    void keyThatWasNeverUsedTakesOneRoundTripEachWay() {
        FaultRelay relay = clients.relay();
        DistributedLock lock = clients.lock(relay.route(server.port()), LONG_SESSION);
        lock.acquire("warm", WAIT).close();
        relay.delayReplies(Duration.ofMillis(250));
        until(() -> !relay.hasUndelivered());
        lock.inspect("warm"); // answered behind all that was sent before

        long before = relay.roundTrips();
        LockHandle hold = lock.acquire(KEY, WAIT);
        assertThat(relay.roundTrips()).isEqualTo(before + 1);
        hold.close();
        assertThat(relay.roundTrips()).isEqualTo(before + 2);
    }

    @Test
    void waiterIsGrantedByItsPredecessorsReleaseWithoutAsking() {
        LockHandle hold = clients.lock().acquire(KEY, WAIT);
        CompletableFuture<LockHandle> second = enqueue(clients.lock(), exclusive(KEY));
        FaultRelay relay = clients.relay();
        DistributedLock lock = clients.lock(relay.route(server.port()), LONG_SESSION);
        lock.acquire("warm", WAIT).close(); // until it knows what a grant is promised, a client confirms a hand-over
        CompletableFuture<LockHandle> third = enqueue(lock, exclusive(KEY));
        until(() -> watches() == 5);

        relay.holdRequests();
        hold.close();
        get(second).close();

        assertThat(get(third).isHeld()).isTrue();
        relay.heal();
    }

    @Test
    void keysThatAreUsedOnceLeaveNoNode() throws Exception {
        DistributedLock lock = clients.lock();

        acquireAll(lock, MANY, i -> exclusive("order:" + i)).stream()
                .map(LockHandle::releaseAsync)
                .toList()
                .forEach(Clients::get);

        until(() -> clients.admin.getChildren().forPath(clients.base).isEmpty());
    }

    @Test
    void waitsThatTimeOutLeaveNoWatchAndNoNode() {
        DistributedLock holder = clients.lock();
        DistributedLock lock = clients.lock();
        IntFunction<LockRequest> request = i -> i % 2 == 0 ? exclusive("key:" + i) : permit("key:" + i, 1);
        List<LockHandle> holds = acquireAll(holder, MANY, request);

        for (int from = 0; from < MANY; from += 1_000) {
            List<CompletableFuture<Throwable>> waits = IntStream.range(from, from + 1_000)
                    .mapToObj(i -> lock.acquireAsync(request.apply(i), Duration.ofMillis(100))
                            .handle((granted, failure) -> failure))
                    .toList();
            assertThat(waits).allMatch(wait -> get(wait) instanceof LockTimeoutException);
        }

        until(() -> watches() == 0 && nodesUnderBase() == 2 * MANY);
        assertThat(holds).allMatch(LockHandle::isHeld);
    }

    @Test
    void readersOfOneClientShareTheirWatchesAndTheirListings() {
        LockHandle writer = clients.lock().acquire(KEY, WAIT);
        LockStore store = clients.store(server.port());
        List<TestClaim> readers = Stream.generate(() -> new TestClaim(KEY, LockMode.SHARED))
                .limit(500)
                .toList();
        assertThat(readers.stream().map(store::join).toList()).allMatch(join -> get(join) instanceof Standing.Waiting);
        until(() -> watches() == 2);

        writer.close();

        assertThat(readers).allMatch(reader -> get(reader.handedOver) > writer.fencingToken());
    }

    @Test
    @Tag("scale")
    void tenThousandHoldsLastForThreeLeases() {
        Duration lease = Duration.ofSeconds(12);
        FaultRelay relay = clients.relay();
        DistributedLock lock = clients.lock(relay.route(server.port()), lease);
        List<LockHandle> holds = acquireAll(lock, 10_000, i -> exclusive("key:" + i));
        relay.delayReplies(Duration.ofMillis(5));
        long before = relay.roundTrips();

        Awaitility.await()
                .during(lease.multipliedBy(3))
                .atMost(lease.multipliedBy(4))
                .until(() -> holds.stream().allMatch(LockHandle::isHeld));

        assertThat(relay.roundTrips() - before)
                .as("round trips in nine periods")
                .isLessThan(9 * 100);
        assertThat(holds.stream().map(LockHandle::releaseAsync).toList()).allMatch(Clients::get);
    }

    private int nodesUnderBase() throws Exception {
        return clients.admin.getZookeeperClient().getZooKeeper().getAllChildrenNumber(clients.base);
    }

    private static List<LockHandle> acquireAll(DistributedLock lock, int count, IntFunction<LockRequest> request) {
        return IntStream.range(0, count / 1_000)
                .mapToObj(step -> IntStream.range(step * 1_000, (step + 1) * 1_000)
                        .mapToObj(i -> lock.acquireAsync(request.apply(i), WAIT))
                        .toList())
                .flatMap(step -> step.stream().map(Clients::get))
                .toList();
    }
}
