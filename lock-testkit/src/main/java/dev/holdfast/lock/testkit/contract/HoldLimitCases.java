package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Exemption.NO_MINIMUM_HOLD;
import static dev.holdfast.lock.testkit.contract.Rig.assertFree;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.inParallel;
import static dev.holdfast.lock.testkit.contract.Rig.since;
import static dev.holdfast.lock.testkit.contract.Rig.throughout;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** {@link LockRequest#holdAtMost} and {@link LockRequest#holdAtLeast}. */
interface HoldLimitCases extends Cases {

    @SideBySide
    default void holdIsLostAndReleasedAtItsMaximum() {
        DistributedLock lock = rig().client();
        DistributedLock other = rig().client();
        long start = System.nanoTime();
        LockHandle hold = lock.acquire(exclusive(KEY).holdAtMost(BRIEFLY), ZERO);
        other.acquire(KEY, WAIT);
        assertThat(hold.isHeld()).isFalse();
        assertThat(since(start)).isGreaterThanOrEqualTo(BRIEFLY);
        assertThat(get(hold.whenLost())).hasMessageContaining("holdAtMost");
        assertThatThrownBy(() -> lock.acquire(KEY, ZERO)).isInstanceOf(LockLostException.class);
        assertThat(hold.release()).isFalse();
    }

    @SideBySide
    default void extendMovesTheMaximumLaterOrEarlier() throws InterruptedException {
        DistributedLock lock = rig().client();
        DistributedLock other = rig().client();
        LockHandle hold = lock.acquire(exclusive(KEY).holdAtMost(Rig.SLACK), WAIT);

        hold.extend(WAIT);
        throughout(Rig.SLACK.plus(BRIEFLY), hold::ensureHeld);
        assertThat(other.tryAcquire(KEY)).isEmpty();
        hold.extend(Duration.ofMillis(1));

        other.acquire(KEY, WAIT.dividedBy(2));
        assertThatThrownBy(() -> hold.extend(WAIT)).isInstanceOf(LockLostException.class);
    }

    @SideBySide
    default void extendNeedsAnOpenHoldWithAMaximum() {
        DistributedLock lock = rig().client();
        LockHandle unlimited = lock.acquire(KEY, WAIT);
        LockHandle limited = lock.acquire(exclusive("job").holdAtMost(WAIT), WAIT);

        assertThatThrownBy(() -> unlimited.extend(WAIT))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("holdAtMost");
        assertThatThrownBy(() -> limited.extend(ZERO)).isInstanceOf(IllegalArgumentException.class);
        assertThat(limited.release()).isTrue();
        assertThatThrownBy(() -> limited.extend(WAIT))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("released");
        assertThat(unlimited.release()).isTrue();
    }

    @SideBySide
    default void lossInsideTheBlockIsThrownWithThatOfCloseSuppressed() {
        DistributedLock lock = rig().client();
        assertThatThrownBy(() -> {
                    try (LockHandle hold = lock.acquire(exclusive(KEY).holdAtMost(Duration.ofMillis(1)), ZERO)) {
                        get(hold.whenLost());
                        hold.ensureHeld();
                    }
                })
                .isInstanceOfSatisfying(
                        LockLostException.class,
                        lost -> assertThat(lost.getSuppressed()).singleElement().isInstanceOf(LockLostException.class));
    }

    @SideBySide
    default void minimumHoldOutlastsReleaseShutdownAndLease() {
        Duration minimum = rig().shortLease().multipliedBy(2);
        if (rig().refuses(NO_MINIMUM_HOLD, exclusive(KEY).holdAtLeast(minimum))) {
            return;
        }
        DistributedLock lock = rig().shortLived();
        DistributedLock other = rig().client();
        LockHandle ahead = other.acquire("handed over", ZERO);
        CompletableFuture<LockHandle> handedOver =
                rig().enqueue(lock, exclusive("handed over").holdAtLeast(minimum));
        long start = System.nanoTime();
        ahead.close();
        get(handedOver).close();
        lock.acquire(exclusive("released").holdAtLeast(minimum), ZERO).close();
        lock.acquire(exclusive("shut down").holdAtLeast(minimum), ZERO);
        lock.close();
        List<String> keys = List.of("handed over", "released", "shut down");
        inParallel(3, index -> {
            other.acquire(keys.get(index), WAIT).close();
            assertThat(since(start)).as(keys.get(index)).isGreaterThan(minimum.minusMillis(5));
        });
    }

    @SideBySide
    default void releaseAfterTheMinimumFreesTheKeyAtOnce() throws InterruptedException {
        LockRequest job = exclusive(KEY).holdAtLeast(Duration.ofMillis(50));
        if (rig().refuses(NO_MINIMUM_HOLD, job)) {
            return;
        }
        DistributedLock lock = rig().client();
        try (LockHandle hold = lock.acquire(job, ZERO)) {
            throughout(BRIEFLY, hold::ensureHeld);
        }
        assertFree(lock, KEY);
    }
}
