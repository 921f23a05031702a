package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Exemption.NO_ORDER;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.since;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;

/** Nobody starves. */
interface OrderCases extends Cases {

    @SideBySide
    default void everyWaitingClientIsServedInTurnWithAHigherToken() {
        LockHandle hold = rig().client().acquire(KEY, ZERO);
        List<Long> tokens = new CopyOnWriteArrayList<>(List.of(hold.fencingToken()));
        List<CompletableFuture<?>> served = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            served.add(rig().enqueue(rig().client(), exclusive(KEY)).thenCompose(next -> {
                tokens.add(next.fencingToken());
                return next.releaseAsync();
            }));
        }
        assertThat(tokens).hasSize(1);
        hold.close();
        served.forEach(Rig::get);
        assertThat(tokens).hasSize(4).doesNotHaveDuplicates().isSorted();
    }

    @SideBySide
    default void clientsAreServedInTheOrderOfArrival() {
        assumeFalse(rig().has(NO_ORDER), "the backend serves clients in an order of its own");
        LockHandle hold = rig().client().acquire(KEY, ZERO);
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<?>> served = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            served.add(record(rig().enqueue(rig().client(), exclusive(KEY)), i, order));
        }
        hold.close();
        served.forEach(Rig::get);
        assertThat(order).containsExactly(0, 1, 2, 3);
    }

    @SideBySide
    default void callsOfOneClientAreServedInTheirOrder() {
        LockHandle hold = rig().client().acquire(KEY, ZERO);
        DistributedLock lock = rig().client();
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<?>> served = new ArrayList<>();
        for (int i = 0; i < 150; i++) {
            served.add(record(lock.acquireAsync(exclusive(KEY), WAIT), i, order));
        }
        hold.close();
        served.forEach(Rig::get);
        assertThat(order).hasSize(150).isSorted();
    }

    @SideBySide
    default void strictOrderGivesEveryCallItsOwnPlace() {
        if (rig().has(NO_ORDER)) {
            assertThatThrownBy(() -> rig().client(DistributedLock.Builder::strictOrder))
                    .isInstanceOf(UnsupportedOperationException.class);
            return;
        }
        List<DistributedLock> clients = List.of(
                rig().client(DistributedLock.Builder::strictOrder), rig().client(DistributedLock.Builder::strictOrder));
        LockHandle hold = clients.get(0).acquire(KEY, ZERO);
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<?>> served = new ArrayList<>();
        for (int i = 0; i < 6; i++) {
            served.add(record(rig().enqueue(clients.get(i % 2), exclusive(KEY)), i, order));
        }
        hold.close();
        served.forEach(Rig::get);
        assertThat(order).containsExactly(0, 1, 2, 3, 4, 5);
    }

    @SideBySide
    default void clientWithManyWaitersPassesTheKeyOnlyForOneTurn() {
        assumeFalse(rig().has(NO_ORDER), "the backend serves clients in an order of its own");
        DistributedLock busy = rig().client();
        LockHandle hold = busy.acquire(KEY, WAIT);
        List<Integer> order = new CopyOnWriteArrayList<>();
        List<CompletableFuture<?>> served = new ArrayList<>();
        served.add(record(rig().enqueue(rig().client(), exclusive(KEY)), -1, order));
        for (int i = 0; i < 200; i++) {
            served.add(record(busy.acquireAsync(exclusive(KEY), WAIT), i, order));
        }
        hold.close();
        served.forEach(Rig::get);
        assertThat(order.indexOf(-1)).isBetween(0, 63);
    }

    @SideBySide
    default void releaseThatRacesTheJoinStillWakesTheWaiter() {
        List<DistributedLock> clients = List.of(rig().client(), rig().client());
        LockHandle hold = get(clients.get(1).acquireAsync(exclusive(KEY), WAIT));
        long start = System.nanoTime();
        for (int i = 0; i < 40; i++) {
            CompletableFuture<LockHandle> next = clients.get(i % 2).acquireAsync(exclusive(KEY), WAIT);
            LockSupport.parkNanos(i * 25_000L);
            hold.close();
            hold = get(next);
        }
        // Waiters that learnt of their grants only from their heartbeats, once a second, would need longer.
        assertThat(since(start)).isLessThan(Duration.ofSeconds(20));
    }

    private static CompletableFuture<?> record(CompletableFuture<LockHandle> grant, int name, List<Integer> order) {
        return grant.thenCompose(hold -> {
            order.add(name);
            return hold.releaseAsync();
        });
    }
}
