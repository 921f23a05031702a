package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.testkit.contract.Exemption.EXCLUSIVE_ONLY;
import static dev.holdfast.lock.testkit.contract.Rig.fork;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.inParallel;
import static dev.holdfast.lock.testkit.contract.Rig.throughout;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Readers, writers and permits. */
interface SharedCases extends Cases {

    @SideBySide
    default void writerWaitsForAllReadersWhicheverLeavesFirst() throws InterruptedException {
        if (rig().refuses(EXCLUSIVE_ONLY, shared(KEY))) {
            return;
        }
        DistributedLock readers = rig().client();
        DistributedLock writers = rig().client();
        for (int last = 0; last < 3; last++) {
            List<LockHandle> reading = new ArrayList<>(take(readers, shared(KEY), 3));
            CompletableFuture<LockHandle> writer = rig().enqueue(writers, exclusive(KEY));
            LockHandle slowest = reading.remove(last);
            reading.forEach(LockHandle::close);
            throughout(BRIEFLY, () -> assertThat(writer).isNotDone());
            slowest.close();
            assertThat(get(writer).fencingToken()).isGreaterThan(slowest.fencingToken());
            get(writer).close();
        }
    }

    @SideBySide
    default void readersAreRenewedWhileAWriterWaitsAheadOfNewReaders() throws InterruptedException {
        if (rig().refuses(EXCLUSIVE_ONLY, shared(KEY))) {
            return;
        }
        DistributedLock readers = rig().client(rig().shortLease(), DistributedLock.Builder::strictOrder);
        DistributedLock writers = rig().shortLived();
        List<LockHandle> reading = take(readers, shared(KEY), 2);
        CompletableFuture<LockHandle> writer = rig().enqueue(writers, exclusive(KEY));
        List<CompletableFuture<LockHandle>> newReaders =
                List.of(rig().enqueue(readers, shared(KEY)), rig().enqueue(readers, shared(KEY)));
        CompletableFuture<LockHandle> nextWriter = rig().enqueue(readers, exclusive(KEY));
        throughout(rig().shortLease().multipliedBy(3), () -> reading.forEach(LockHandle::ensureHeld));
        reading.forEach(LockHandle::close);
        LockHandle writing = get(writer);
        assertThat(newReaders).noneMatch(CompletableFuture::isDone);
        writing.close();
        List<LockHandle> together = newReaders.stream().map(Rig::get).toList();
        assertThat(nextWriter).isNotDone();
        together.forEach(LockHandle::close);
        get(nextWriter).close();
    }

    @SideBySide
    default void anyFreedPermitWakesTheLine() {
        if (rig().refuses(EXCLUSIVE_ONLY, permit(KEY, 3))) {
            return;
        }
        DistributedLock holders = rig().client();
        DistributedLock waiters = rig().client();
        for (int freed = 0; freed < 3; freed++) {
            List<LockHandle> permits = take(holders, permit(KEY, 3), 3);
            assertThat(holders.tryAcquire(permit(KEY, 3), ZERO)).isEmpty();
            CompletableFuture<LockHandle> first = rig().enqueue(waiters, permit(KEY, 3));
            CompletableFuture<LockHandle> second = rig().enqueue(waiters, permit(KEY, 3));
            permits.get(freed).close();
            LockHandle woken = get(first);
            assertThat(second).isNotDone();
            woken.close();
            get(second).close();
            permits.forEach(LockHandle::close);
        }
    }

    @SideBySide
    default void modesExcludeEachOther() {
        if (rig().refuses(EXCLUSIVE_ONLY, permit(KEY, 3))) {
            return;
        }
        DistributedLock holder = rig().client();
        DistributedLock other = rig().client();
        List<LockRequest> modes = List.of(exclusive(KEY), shared(KEY), permit(KEY, 5));
        for (LockRequest held : modes) {
            try (LockHandle unused = holder.acquire(held, WAIT)) {
                for (LockRequest asked : modes) {
                    assertThat(other.tryAcquire(asked, ZERO)
                                    .map(LockHandle::release)
                                    .isPresent())
                            .as("%s beside %s", asked, held)
                            .isEqualTo(asked.equals(held) && held.mode() != LockMode.EXCLUSIVE);
                }
            }
        }
    }

    @SideBySide
    default void limitChangesFromFiveToEightAndBackUnderLoad() {
        if (rig().refuses(EXCLUSIVE_ONLY, permit(KEY, 5))) {
            return;
        }
        List<DistributedLock> clients = List.of(rig().client(), rig().client());
        AtomicInteger inside = new AtomicInteger();
        List<LockHandle> earlier = List.of();
        for (int limit : List.of(5, 8, 5)) {
            // The permits of the earlier limit are still held when the new calls arrive.
            inside.addAndGet(earlier.size());
            AtomicInteger most = new AtomicInteger();
            CompletableFuture<Boolean> load = fork(() -> {
                inParallel(10, thread -> {
                    for (int i = 0; i < 4; i++) {
                        try (LockHandle unused = clients.get(thread % 2).acquire(permit(KEY, limit), WAIT)) {
                            most.accumulateAndGet(inside.incrementAndGet(), Math::max);
                            LockSupport.parkNanos(2_000_000);
                            inside.decrementAndGet();
                        }
                    }
                });
                return true;
            });
            for (LockHandle old : earlier) {
                inside.decrementAndGet();
                old.close();
            }
            get(load);
            assertThat(most).hasValueBetween(1, limit);
            earlier = take(clients.get(0), permit(KEY, limit), limit);
            assertThat(clients.get(1).tryAcquire(permit(KEY, limit), ZERO)).isEmpty();
        }
    }

    private static List<LockHandle> take(DistributedLock lock, LockRequest request, int count) {
        return Stream.generate(() -> lock.acquire(request.nonReentrant(), ZERO))
                .limit(count)
                .toList();
    }
}
