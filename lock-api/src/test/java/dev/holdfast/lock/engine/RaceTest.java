package dev.holdfast.lock.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

/** Orders of events that only one simulated seed in tens of thousands meets. */
class RaceTest {
    /** No longer than a waiting claim's, so that a hand-over needs no confirmation. */
    private static final Duration LEASE = Duration.ofSeconds(3);

    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final LockRequest KEY = LockRequest.exclusive("key");

    private final ScriptedStore store = new ScriptedStore();
    private final DistributedLock lock =
            DistributedLock.builder(store).lease(LEASE).build();

    @Test
    void wordOfAGrantThatTheStoreHasSincePassedIsIgnored() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEY, WAIT);
        store.answer(new Standing.Waiting(LEASE, 100, LEASE, 1, null));

        store.claim.handedOver(100);
        store.runPools();
        assertThat(call).isNotDone();

        store.claim.handedOver(164);
        store.runPools();
        assertThat(call.getNow(null).fencingToken()).isEqualTo(164);
    }

    @Test
    void claimThatEndsAfterItFellDueIsNotRenewed() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEY.holdAtMost(Duration.ofMillis(1_500)), WAIT);
        store.answer(new Standing.Granted(100, LEASE));

        store.pause(Duration.ofSeconds(2));

        assertThat(call.getNow(null).isHeld()).isFalse();
        assertThat(store.requests).containsExactly("join", "leave");
    }

    @Test
    void closeFailsAWaiterWhoseWakeUpWasLostToAnError() {
        CompletableFuture<LockHandle> call = lock.acquireAsync(KEY, WAIT);
        store.answer(new Standing.Waiting(LEASE, 100, LEASE, 1, null));

        store.poolFailure = new OutOfMemoryError("unable to create native thread");
        lock.close();
        store.runPools();

        assertThat(call)
                .failsWithin(Duration.ZERO)
                .withThrowableOfType(ExecutionException.class)
                .withCauseInstanceOf(IllegalStateException.class);
    }
}
