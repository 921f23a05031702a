package dev.holdfast.lock.testkit.fake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStats;
import dev.holdfast.lock.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DeadlockTest {
    private static final Duration LONG = Duration.ofHours(1);
    private static final Duration SHORT = Duration.ofMillis(50);

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock lock = store.newClient();

    @AfterEach
    void close() {
        store.close();
    }

    @Test
    void timeoutShowsTheCycleOfThreadsAndKeys() {
        Thread.currentThread().setName("one");
        lock.acquire("a", LONG);
        startWaiting("three", () -> nest(lock, "c", "a"));
        startWaiting("two", () -> nest(lock, "b", "c"));

        assertThatThrownBy(() -> lock.acquire("b", SHORT))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageEndingWith("It is a deadlock: thread \"one\" waits for \"b\", which thread \"two\" holds;"
                        + " thread \"two\" waits for \"c\", which thread \"three\" holds;"
                        + " thread \"three\" waits for \"a\", which thread \"one\" holds");
    }

    @Test
    void keysThatACallHasTakenSoFarCount() {
        lock.acquire("b", LONG);
        Thread both = start("both", () -> lock.acquire(LockRequest.allOf(List.of("a", "b")), LONG));
        await().until(() -> !lock.inspect("a").holders().isEmpty() && both.getState() != Thread.State.RUNNABLE);

        assertThatThrownBy(() -> lock.acquire("a", SHORT)).hasMessageContaining("\"a\", which thread \"both\" holds");
    }

    @Test
    void chainThatDoesNotComeBackIsNoDeadlock() {
        store.newClient().acquire("c", LONG);
        lock.acquire("a", LONG);
        startWaiting("two", () -> nest(lock, "b", "c"));

        assertThatThrownBy(() -> lock.acquire("b", SHORT))
                .isInstanceOf(LockTimeoutException.class)
                .hasMessageNotContaining("deadlock");
    }

    @Test
    void oppositeOrdersFailAtOnceAndAgainAtCloseIfTheTestAsks() {
        nest(lock, "x", "y");
        nest(lock, "y", "x");
        store.checkLockOrder();
        nest(lock, "a", "b");
        nest(store.newClient(), "b", "c");

        assertThatThrownBy(() -> nest(lock, "c", "a"))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll(
                        "\"b\" while it held \"a\"", "\"c\" while it held \"b\"", "\"a\" while it held \"c\"");
        assertThat(lock.stats().holds()).isZero();
        assertThatThrownBy(store::close).isInstanceOf(AssertionError.class);
    }

    @Test
    void reentryAttemptsAndOtherNamespacesMakeNoOrder() {
        store.checkLockOrder();
        lock.withLock("a", LONG, outer -> lock.withLock("b", LONG, inner -> lock.withLock("a", LONG, again -> 0)));
        nest(store.newClient(settings -> settings.namespace("other")), "b", "a");

        boolean got = lock.withLock("b", LONG, outer -> lock.tryWithLock("a", Duration.ZERO, inner -> {}));

        assertThat(got).isTrue();
    }

    private static void nest(DistributedLock client, String outer, String inner) {
        client.withLock(outer, LONG, first -> client.withLock(inner, LONG, second -> 0));
    }

    /** Returns when the task has one key and waits for another. */
    private void startWaiting(String name, Runnable task) {
        LockStats before = lock.stats();
        start(name, task);
        await().until(lock::stats, now -> now.holds() > before.holds() && now.waiters() > before.waiters());
    }

    private static Thread start(String name, Runnable task) {
        Thread thread = new Thread(new FutureTask<>(task, null), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
