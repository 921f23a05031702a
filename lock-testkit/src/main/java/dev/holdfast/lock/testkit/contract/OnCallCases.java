package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.allOf;
import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Exemption.NO_INSPECTION;
import static dev.holdfast.lock.testkit.contract.Rig.assertFree;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.throughout;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockMode;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** Inspection, forced release and events. */
interface OnCallCases extends Cases {

    @SideBySide
    default void inspectionNamesHolderAndWaiters() {
        DistributedLock onCall = rig().client();
        if (refusesInspection(onCall)) {
            return;
        }
        LockHandle hold = rig().client(b -> b.application("trade")).acquire(KEY, ZERO);
        rig().enqueue(rig().client(b -> b.application("top-up")), exclusive(KEY));
        KeyStatus line = onCall.inspect(KEY);
        assertThat(line.holders()).singleElement().satisfies(holder -> {
            assertThat(holder.owner().application()).isEqualTo("trade");
            assertThat(holder.owner().thread()).isEqualTo(Thread.currentThread().getName());
            assertThat(holder.mode()).isEqualTo(LockMode.EXCLUSIVE);
            assertThat(holder.token()).isEqualTo(hold.fencingToken());
            assertThat(holder.age()).isBetween(ZERO, WAIT);
            assertThat(holder.timeLeft()).isBetween(Duration.ofSeconds(1), Duration.ofSeconds(61));
        });
        assertThat(line.waiters()).singleElement().satisfies(waiter -> {
            assertThat(waiter.owner().application()).isEqualTo("top-up");
            assertThat(waiter.token()).isZero();
        });
    }

    @SideBySide
    default void listingIsBoundedAndTakesItsPrefixAsText() {
        DistributedLock lock = rig().client();
        if (refusesInspection(lock)) {
            return;
        }
        List.of("a*1", "a*2", "a%_1", "ab").forEach(key -> lock.acquire(key, ZERO));
        lock.acquire("a*idle", ZERO).close();
        assertThat(lock.list("a*", 10)).extracting(KeyStatus::key).containsExactly("a*1", "a*2");
        assertThat(lock.list("a%_", 10)).extracting(KeyStatus::key).containsExactly("a%_1");
        assertThat(lock.list("", 3)).hasSize(3);
    }

    @SideBySide
    default void forcedReleaseHitsOnlyTheHolderWithTheToken() {
        DistributedLock onCall = rig().client();
        if (refusesInspection(onCall)) {
            return;
        }
        LockHandle stuck = rig().shortLived().acquire(allOf(List.of(KEY, "other")), ZERO);
        CompletableFuture<LockHandle> next = rig().enqueue(rig().client(), exclusive(KEY));
        long token = stuck.fencingToken(KEY);
        assertThat(onCall.forceRelease(KEY, token - 1)).isFalse();
        assertThat(onCall.forceRelease(KEY, token)).isTrue();
        assertThat(get(next).fencingToken()).isGreaterThan(token);
        assertThat(onCall.forceRelease(KEY, token)).isFalse();
        assertThat(get(stuck.whenLost()).key()).isEqualTo(KEY);
        assertThatThrownBy(stuck::close).isInstanceOf(LockLostException.class);
        assertThat(get(next).release()).isTrue();
        assertFree(onCall, "other");
    }

    @SideBySide
    default void holderThatWasForcedOutLearnsItAtItsRelease() {
        DistributedLock lock = rig().client();
        if (refusesInspection(lock)) {
            return;
        }
        LockHandle hold = lock.acquire(KEY, ZERO);
        DistributedLock onCall = rig().client();
        assertThat(onCall.forceRelease(KEY, hold.fencingToken())).isTrue();
        LockHandle next = onCall.acquire(KEY, ZERO);
        assertThat(hold.release()).isFalse();
        assertThat(next.release()).isTrue();
    }

    @SideBySide
    default void confirmSeesAForcedReleaseAtOnce() {
        DistributedLock lock = rig().client();
        LockHandle hold = lock.acquire(allOf(List.of(KEY, "other")), WAIT);
        hold.confirm();
        if (refusesInspection(lock)) {
            return;
        }

        assertThat(rig().client().forceRelease("other", hold.fencingToken("other")))
                .isTrue();

        assertThatThrownBy(hold::confirm).isInstanceOf(LockLostException.class).hasMessageContaining("other");
        assertThat(hold.isHeld()).isFalse();
    }

    @SideBySide
    default void listenersHearEachOutcomeAndCannotHarmAHold() throws InterruptedException {
        CompletableFuture<Boolean> unblock = new CompletableFuture<>();
        List<LockEvent> events = new CopyOnWriteArrayList<>();
        DistributedLock lock = rig().client(
                        rig().shortLease(),
                        builder -> builder.listener(event -> {
                                    if (event.kind() == LockEvent.Kind.ACQUIRED && get(unblock) && events.isEmpty()) {
                                        throw new UnsupportedOperationException("a listener that throws, on purpose");
                                    }
                                })
                                .listener(events::add));
        try (LockHandle hold = lock.acquire(KEY, ZERO)) {
            throughout(rig().shortLease(), hold::ensureHeld);
            assertThat(lock.tryAcquire(exclusive(KEY).nonReentrant(), BRIEFLY)).isEmpty();
        }
        unblock.complete(true);
        until(() -> events.size() == 3);
        assertThat(events)
                .extracting(LockEvent::kind)
                .containsExactly(LockEvent.Kind.ACQUIRED, LockEvent.Kind.TIMED_OUT, LockEvent.Kind.RELEASED);
        assertThat(events.get(1).waited()).isGreaterThanOrEqualTo(BRIEFLY);
        assertThat(events.get(2).held()).isGreaterThan(rig().shortLease());
    }

    private boolean refusesInspection(DistributedLock lock) {
        if (rig().has(NO_INSPECTION)) {
            assertThatThrownBy(() -> lock.inspect(KEY)).isInstanceOf(UnsupportedOperationException.class);
        }
        return rig().has(NO_INSPECTION);
    }
}
