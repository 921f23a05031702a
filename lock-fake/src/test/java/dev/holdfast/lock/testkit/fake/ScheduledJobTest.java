package dev.holdfast.lock.testkit.fake;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.recipes.ScheduledJob.State;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ScheduledJobTest {
    private static final Instant TICK = Instant.parse("2027-01-01T03:00:00Z");
    private static final Instant NEXT = TICK.plusSeconds(60);
    private static final String KEY = "holdfast:job:report";
    private static final Duration WAIT = Duration.ofSeconds(25);

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock a = store.newClient();
    private final DistributedLock b = store.newClient();
    private final ScheduledJob onA = ScheduledJob.of(a, "report");
    private final ScheduledJob onB = ScheduledJob.of(b, "report");

    @AfterEach
    void closeStore() {
        store.close();
    }

    private static void fail(LockHandle held) throws IOException {
        throw new IOException("disk\nfull \uD83D");
    }

    private CompletableFuture<Boolean> standBy(ScheduledJob job) {
        CompletableFuture<Boolean> ran = CompletableFuture.supplyAsync(
                () -> job.runOnce(TICK, Duration.ofHours(1), held -> {}), task -> new Thread(task).start());
        while (b.stats().waiters() == 0 && !ran.isDone()) {
            Thread.onSpinWait();
        }
        return ran;
    }

    @Test
    void tickRunsOnceAndAnOlderOneNeverUntilAReset() {
        assertThat(onB.lastRun()).isEmpty();
        assertThat(onA.runOnce(
                        NEXT,
                        WAIT,
                        held -> assertThat(onB.lastRun().orElseThrow().state()).isEqualTo(State.RUNNING)))
                .isTrue();
        store.advance(Duration.ofDays(364));

        assertThat(onB.attempts(3).runOnce(NEXT, WAIT, held -> {})).isFalse();
        assertThat(onB.runOnce(TICK, WAIT, held -> {})).isFalse();
        ScheduledJob.Run run = onB.lastRun().orElseThrow();
        assertThat(List.of(run.tick(), run.attempt(), run.state(), run.owner().application()))
                .containsExactly(NEXT, 1, State.SUCCEEDED, "client-1");
        assertThat(run.lastSuccess()).contains(run.start().plus(run.duration()));
        onB.reset();
        assertThat(onB.runOnce(TICK, WAIT, held -> {})).isTrue();
    }

    @Test
    void eachFailureComesOutAndUsesUpAnAttempt() {
        onA.runOnce(TICK, WAIT, held -> {});
        assertThatThrownBy(() -> onA.attempts(2).runOnce(NEXT, WAIT, ScheduledJobTest::fail))
                .isInstanceOf(IOException.class);
        assertThatThrownBy(() -> onB.attempts(2).runOnce(NEXT, WAIT, ScheduledJobTest::fail))
                .isInstanceOf(IOException.class);

        assertThat(onA.attempts(2).runOnce(NEXT, WAIT, held -> {})).isFalse();
        ScheduledJob.Run run = onA.lastRun().orElseThrow();
        assertThat(List.of(run.attempt(), run.state())).containsExactly(2, State.FAILED);
        assertThat(run.failure()).contains("java.io.IOException: disk\nfull ?");
        assertThat(run.lastSuccess()).isPresent();
    }

    @Test
    void standByTakesOverAfterACrash() {
        List<CompletableFuture<Boolean>> other = new ArrayList<>();
        assertThatThrownBy(() -> onA.attempts(2).runOnce(TICK, WAIT, held -> {
                    other.add(standBy(onB.attempts(2)));
                    store.crash(a);
                }))
                .isInstanceOf(LockLostException.class);
        store.advance(Duration.ofSeconds(30));

        assertThat(other.get(0).join()).isTrue();
        assertThat(onB.lastRun().orElseThrow().attempt()).isEqualTo(2);
    }

    @Test
    void withNoAttemptsLeftNobodyStandsByAndACrashAbandonsTheTick() {
        assertThatThrownBy(() -> onA.runOnce(TICK, WAIT, held -> {
                    assertThat(standBy(onB).join()).isFalse();
                    store.crash(a);
                }))
                .isInstanceOf(LockLostException.class);
        store.advance(Duration.ofSeconds(30));

        assertThat(onB.runOnce(TICK, WAIT, held -> {})).isFalse();
        assertThat(onB.lastRun().orElseThrow().state()).isEqualTo(State.ABANDONED);
    }

    @Test
    void busyKeyIsFalseOnlyIfTheTickHasBegun() {
        onA.attempts(2).runOnce(TICK, WAIT, held -> {
            assertThat(onB.attempts(2).runOnce(TICK, ZERO, second -> {})).isFalse();
            assertThatThrownBy(() -> onB.runOnce(NEXT, Duration.ofMillis(200), second -> {}))
                    .isInstanceOf(LockTimeoutException.class);
        });
    }

    @Test
    void outageIsNeverASkip() {
        store.stall();
        ScheduledJob job =
                ScheduledJob.of(store.newClient(builder -> builder.storeTimeout(Duration.ofMillis(50))), "report");
        assertThatThrownBy(() -> job.runOnce(TICK, Duration.ofMillis(100), held -> {}))
                .isInstanceOf(LockStoreException.class);
    }

    @Test
    void standByKeepsItsTickThroughAnOutageJustAfterItsGrant() {
        DistributedLock client = store.newClient(builder -> builder.storeTimeout(Duration.ofMillis(50)));
        DistributedLock unlucky = (DistributedLock) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {DistributedLock.class}, (proxy, method, arguments) -> {
                    Object result = method.invoke(client, arguments);
                    if (result instanceof LockHandle) {
                        store.stall();
                        CompletableFuture.delayedExecutor(400, TimeUnit.MILLISECONDS)
                                .execute(store::resume);
                    }
                    return result;
                });

        assertThat(ScheduledJob.of(unlucky, "report").runOnce(TICK, WAIT, held -> {}))
                .isTrue();
    }

    @Test
    void runThatReachesItsLimitIsAbandoned() {
        assertThatThrownBy(() -> onA.holdAtMost(WAIT).runOnce(TICK, WAIT, held -> store.advance(WAIT)))
                .isInstanceOf(LockLostException.class);
        assertThat(onB.lastRun().orElseThrow().state()).isEqualTo(State.ABANDONED);
    }

    @Test
    void memoOfFormat1IsReadAndAnyOtherIsAnError() {
        try (LockHandle held = a.acquire(KEY, WAIT)) {
            held.keepMemo("1 failed 1798772400000 2 77 1798772401000 1500 1798686000000\nshop@host/main\nwhy", WAIT);
            assertThat(onB.lastRun())
                    .contains(new ScheduledJob.Run(
                            TICK,
                            2,
                            new Owner("shop", "host", "main"),
                            TICK.plusSeconds(1),
                            Duration.ofMillis(1_500),
                            State.FAILED,
                            Optional.of("why"),
                            Optional.of(TICK.minus(Duration.ofDays(1)))));
            held.keepMemo("2 newer", WAIT);
        }
        assertThatThrownBy(() -> onB.runOnce(NEXT, WAIT, held -> {})).isInstanceOf(LockStoreException.class);
    }

    @Test
    void badTickIsRefusedAndChangesNothing() {
        for (Instant bad : List.of(TICK.plusNanos(1_000), Instant.MAX, Instant.EPOCH.minusMillis(1))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> onA.runOnce(bad, WAIT, held -> {}))
                    .withMessageContaining("tick");
        }
        assertThatIllegalArgumentException().isThrownBy(() -> onA.attempts(0));
        assertThat(onA.lastRun()).isEmpty();
    }
}
