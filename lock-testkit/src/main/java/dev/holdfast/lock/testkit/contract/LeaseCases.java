package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.testkit.contract.Exemption.EXCLUSIVE_ONLY;
import static dev.holdfast.lock.testkit.contract.Exemption.NO_INSPECTION;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.inParallel;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A hold has its whole lease from the moment at which it is handed out, however it was granted. */
interface LeaseCases extends Cases {
    Duration LEASE = Duration.ofSeconds(30);
    /** Is longer than a waiting claim lives. */
    Duration SHORT_FAULT = Duration.ofSeconds(4);

    @SideBySide
    default void handedOverHoldOutlastsAnOutageThatBeginsAsItIsGranted() {
        List<LockRequest> requests = rig().has(EXCLUSIVE_ONLY)
                ? List.of(exclusive(KEY))
                : List.of(exclusive(KEY), shared("report"), permit("bank", 2));
        DistributedLock other = rig().client();

        inParallel(requests.size(), index -> {
            String key = requests.get(index).keys().get(0);
            DistributedLock lock = rig().client(LEASE, unused -> {});
            FaultRelay relay = rig().relay(lock);
            LockHandle ahead = other.acquire(key, WAIT);
            CompletableFuture<LockHandle> grant =
                    rig().enqueue(lock, requests.get(index)).whenComplete((hold, failure) -> relay.silence());
            ahead.close();
            LockHandle hold = get(grant);

            assertThat(other.tryAcquire(key, SHORT_FAULT)).isEmpty();
            relay.heal();

            assertThat(hold.release()).isTrue();
        });
    }

    @SideBySide
    default void handedOverHoldOutlastsAPauseThatBeginsAsItIsGranted() {
        DistributedLock lock = rig().client();
        LockHandle ahead = lock.acquire(KEY, WAIT);
        ChildJvm child = rig().spawn(PausingHolder.class, LEASE, KEY);
        assertThat(child.readLine()).isEqualTo("waiting");
        if (!rig().has(NO_INSPECTION)) {
            until(() -> !lock.inspect(KEY).waiters().isEmpty());
        }
        ahead.close();
        assertThat(child.readLine()).isEqualTo("granted");

        assertThat(lock.tryAcquire(KEY, SHORT_FAULT)).isEmpty();
        child.thaw();
        child.send("held?");

        assertThat(child.readLine()).as("its release").isEqualTo("true");
    }

    @SideBySide
    default void confirmFailsInAnOutageThatTheHoldOutlasts() {
        DistributedLock lock = rig().client(LEASE, builder -> builder.storeTimeout(Rig.SLACK));
        LockHandle hold = lock.acquire(KEY, WAIT);

        rig().relay(lock).silence();

        assertThatThrownBy(hold::confirm).isInstanceOf(LockStoreException.class).hasMessageContaining(KEY);
        assertThat(hold.isHeld()).isTrue();
    }
}
