package dev.holdfast.lock;

import static dev.holdfast.lock.LockRequest.exclusive;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class RecoveryTest {
    private static final Duration LONG = Duration.ofSeconds(25);

    private final MemoryBackend memory = new MemoryBackend();
    private final LockHandle[] handles = new LockHandle[1];

    @Test
    void stackOverflowAtAnyDepthOfACallLosesNoHoldAndLeavesNoClaim() throws InterruptedException {
        try (var lock = DistributedLock.over(memory);
                var other = DistributedLock.over(memory);
                var bystander = lock.acquire("bystander", LONG)) {
            lock.acquire("k", LONG).close();
            lock.tryAcquire(exclusive("bystander").nonReentrant(), ZERO);
            AtomicInteger overflows = new AtomicInteger();
            Thread deep = new Thread(null, () -> lockOnTheWayBack(lock, overflows), "deep", 256 * 1024);

            deep.start();
            deep.join();

            assertThat(overflows).hasValueGreaterThan(10);
            assertThat(other.acquire("k", LONG).release()).isTrue();
            bystander.confirm();
            assertThat(lock.stats())
                    .extracting(LockStats::holds, LockStats::waiters)
                    .containsExactly(1, 0);
        }
    }

    /** Recurses until the stack is full, and then tries at each depth until a whole call fits. */
    @SuppressWarnings("InfiniteRecursion")
    private boolean lockOnTheWayBack(DistributedLock lock, AtomicInteger overflows) {
        try {
            if (lockOnTheWayBack(lock, overflows)) {
                return true;
            }
        } catch (StackOverflowError full) {
            return false;
        }
        try {
            if (handles[0] == null) {
                handles[0] = lock.acquire("k", LONG);
            }
            handles[0].release();
            return true;
        } catch (StackOverflowError e) {
            overflows.incrementAndGet();
            return false;
        }
    }

    @Test
    void storeThatFailsEveryRequestIsReplacedAndClosed() {
        assertReplaced(verb -> CompletableFuture.failedFuture(new IllegalStateException("half changed")));
    }

    @Test
    void storeThatAnswersNoRequestIsReplacedAndClosed() {
        assertReplaced(verb -> new CompletableFuture<>());
    }

    private void assertReplaced(Function<String, Object> answer) {
        AtomicInteger openings = new AtomicInteger();
        AtomicBoolean closed = new AtomicBoolean();
        LockBackend backend = settings -> openings.incrementAndGet() > 1
                ? memory.open(settings)
                : replacing(memory.open(settings), Set.of("join", "leave", "close"), verb -> {
                    closed.compareAndSet(false, verb.equals("close"));
                    return answer.apply(verb);
                });
        try (var lock = DistributedLock.builder(backend)
                .lease(Duration.ofSeconds(1))
                .storeTimeout(Duration.ofMillis(100))
                .build()) {
            assertThat(lock.acquire("k", LONG).release()).isTrue();

            await().untilTrue(closed);
        }
    }

    @Test
    void holdsOutliveAnyNumberOfErrorsThatOtherCallsMeetInTheStore() {
        AtomicInteger openings = new AtomicInteger();
        AtomicBoolean overflows = new AtomicBoolean();
        LockBackend backend = settings -> {
            LockStore store = memory.open(settings);
            openings.incrementAndGet();
            return (LockStore) Proxy.newProxyInstance(
                    LockStore.class.getClassLoader(), new Class<?>[] {LockStore.class}, (proxy, method, arguments) -> {
                        if (method.getName().equals("join") && overflows.getAndSet(false)) {
                            throw new StackOverflowError();
                        }
                        return method.invoke(store, arguments);
                    });
        };
        try (var lock = DistributedLock.over(backend)) {
            List<LockHandle> jobs = new ArrayList<>();
            for (int i = 1; i <= 7; i++) {
                jobs.add(lock.acquire("job " + i, LONG));
                overflows.set(true);
                lock.acquire("request", LONG).close();
                int expected = Math.min(i + 1, 4);
                await().until(() -> openings.get() >= expected);
            }

            await().during(Duration.ofSeconds(2)).until(() -> openings.get() == 4);
            jobs.forEach(LockHandle::confirm);
        }
    }

    @Test
    void storeWhoseCloseThrowsDoesNotKeepItsSuccessorOpen() {
        AtomicInteger openings = new AtomicInteger();
        AtomicBoolean closed = new AtomicBoolean();
        LockBackend backend = settings -> openings.incrementAndGet() > 1
                ? replacing(memory.open(settings), Set.of("close"), verb -> closed.getAndSet(true))
                : replacing(memory.open(settings), Set.of("inspect", "close"), verb -> {
                    throw new OutOfMemoryError(verb);
                });
        DistributedLock lock = DistributedLock.over(backend);
        LockHandle first = lock.acquire("k", LONG);
        assertThatThrownBy(() -> lock.inspect("k")).isInstanceOf(LockStoreException.class);
        await().ignoreExceptions().until(() -> lock.inspect("k") != null);
        assertThat(first.isHeld()).isTrue();

        assertThatThrownBy(lock::close).hasMessage("close");

        assertThat(closed).isTrue();
    }

    @Test
    void errorOfTheStoreIsTheCauseOfTheCallsFailure() {
        Error missing = new NoClassDefFoundError("io/example/Codec");
        LockBackend backend = settings -> replacing(memory.open(settings), Set.of("join"), verb -> {
            throw missing;
        });
        try (var lock = DistributedLock.builder(backend)
                .storeTimeout(Duration.ofSeconds(1))
                .build()) {
            assertThatThrownBy(() -> lock.acquire("k", ZERO))
                    .isInstanceOf(LockStoreException.class)
                    .hasMessageContaining("io/example/Codec")
                    .hasCause(missing);
        }
    }

    @Test
    void lazyStartStillFailsOnWhatWaitingCannotCure() {
        List<RuntimeException> failures = List.of(
                new IllegalArgumentException("a bad setting"),
                new UnsupportedOperationException("no strict order"),
                new LockStoreException("", "a wrong password", new RefusedException("WRONGPASS", null)),
                new LockStoreException("", "a missing class", new NoClassDefFoundError("io/example/Codec")));
        for (RuntimeException failure : failures) {
            DistributedLock.Builder builder = DistributedLock.builder(settings -> {
                throw failure;
            });

            assertThatThrownBy(builder.storeTimeout(LONG).startLazily()::build).isSameAs(failure);
        }
    }

    @Test
    void callThatCameBeforeALazyStoreIsRefusedIfTheStoreCannotServeIt() {
        AtomicBoolean away = new AtomicBoolean(true);
        LockBackend backend = settings -> {
            if (away.get()) {
                throw new LockStoreException("", "connection refused", null);
            }
            return replacing(memory.open(settings), Set.of("checkSupported"), verb -> {
                throw new UnsupportedOperationException("no holdAtLeast");
            });
        };
        try (var lock = DistributedLock.builder(backend).startLazily().build()) {
            assertThatThrownBy(() -> lock.inspect("k")).hasMessageContaining("connection refused");
            CompletableFuture<LockHandle> early =
                    lock.acquireAsync(exclusive("k").holdAtLeast(LONG), LONG);

            away.set(false);

            assertThatThrownBy(early::join).hasCauseInstanceOf(UnsupportedOperationException.class);
        }
    }

    private static LockStore replacing(LockStore store, Set<String> verbs, Function<String, Object> answer) {
        return (LockStore) Proxy.newProxyInstance(
                LockStore.class.getClassLoader(),
                new Class<?>[] {LockStore.class},
                (proxy, method, arguments) -> verbs.contains(method.getName())
                        ? answer.apply(method.getName())
                        : method.invoke(store, arguments));
    }
}
