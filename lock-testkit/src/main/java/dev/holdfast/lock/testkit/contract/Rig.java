package dev.holdfast.lock.testkit.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.FaultRelay;
import java.lang.reflect.Constructor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Assumptions;

/** The clients, threads and child JVMs of one test, in a namespace of their own. They are closed after the test. */
public final class Rig {
    /** What a bound on time allows for a busy machine. */
    static final Duration SLACK = Duration.ofSeconds(2);

    static final Duration LONG_LEASE = Duration.ofSeconds(60);
    private static final ThreadFactory THREADS = virtualIfPossible();

    private final LockContract contract;
    private final Map<DistributedLock, Wiring> clients = new ConcurrentHashMap<>();
    private final List<ChildJvm> children = new CopyOnWriteArrayList<>();
    private String namespace = UUID.randomUUID().toString();
    /** In a child JVM, the address that its parent gave it. */
    private @Nullable String givenAddress;

    Rig(LockContract contract) {
        this.contract = contract;
    }

    /** Returns a new client, whose lease and store timeout are too long to matter. */
    public DistributedLock client() {
        return client(unused -> {});
    }

    /** Returns a new client with further settings. */
    public DistributedLock client(Consumer<DistributedLock.Builder> settings) {
        return client(LONG_LEASE, settings);
    }

    /** Returns a new client with the {@linkplain LockContract#shortLease short lease}. */
    public DistributedLock shortLived() {
        return client(shortLease(), unused -> {});
    }

    /** Returns a client's network. */
    public FaultRelay relay(DistributedLock client) {
        return Objects.requireNonNull(clients.get(client)).relay;
    }

    /** Returns the clients' namespace. */
    public String namespace() {
        return namespace;
    }

    DistributedLock client(Duration lease, Consumer<DistributedLock.Builder> settings) {
        return client(new Wiring(address(), lease), backend -> backend, settings);
    }

    /** Returns a client whose requests go through {@code tap}. */
    DistributedLock tapped(Tap tap, Duration lease, Consumer<DistributedLock.Builder> settings) {
        return client(new Wiring(address(), lease), tap::around, settings);
    }

    /** Returns a client that reaches the servers directly. */
    DistributedLock unrelayed(Duration lease, Consumer<DistributedLock.Builder> settings) {
        Wiring wiring = new Wiring(address(), lease);
        wiring.bypassRelay();
        return client(wiring, backend -> backend, settings);
    }

    DistributedLock client(Wiring wiring, UnaryOperator<LockBackend> wrap, Consumer<DistributedLock.Builder> settings) {
        try {
            DistributedLock lock = build(wrap.apply(contract.connect(wiring)), wiring, settings);
            clients.put(lock, wiring);
            return lock;
        } catch (RuntimeException e) {
            wiring.close();
            throw e;
        }
    }

    private DistributedLock build(LockBackend backend, Wiring wiring, Consumer<DistributedLock.Builder> settings) {
        DistributedLock.Builder builder = DistributedLock.builder(backend)
                .namespace(namespace)
                .lease(wiring.lease())
                .storeTimeout(Duration.ofSeconds(15));
        settings.accept(builder);
        return builder.build();
    }

    String address() {
        return givenAddress == null ? contract.address() : givenAddress;
    }

    Duration shortLease() {
        return contract.shortLease();
    }

    boolean has(Exemption exemption) {
        return contract.exemptions().contains(exemption);
    }

    /** If the backend has the exemption, checks that it refuses the request and writes nothing, and returns true. */
    boolean refuses(Exemption exemption, LockRequest request) {
        if (has(exemption)) {
            DistributedLock lock = client();
            assertThatThrownBy(() -> lock.acquire(request, Cases.WAIT))
                    .isInstanceOf(UnsupportedOperationException.class);
            assertFree(lock, request.keys().get(0));
        }
        return has(exemption);
    }

    /** Memos are optional. Without them it checks that a holder is refused too, and reports the case as skipped. */
    DistributedLock clientWithMemos() {
        DistributedLock lock = client();
        try {
            lock.memo(Cases.KEY);
        } catch (UnsupportedOperationException none) {
            try (LockHandle held = lock.acquire(Cases.KEY, Cases.WAIT)) {
                assertThatThrownBy(() -> held.keepMemo("text", Cases.WAIT))
                        .isInstanceOf(UnsupportedOperationException.class);
            }
            Assumptions.abort(none.getMessage());
        }
        return lock;
    }

    /** Runs {@code main} in another JVM, where {@link #inChild} gives it a client of this store and namespace. */
    ChildJvm spawn(Class<?> main, Duration lease, String argument) {
        return spawn(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"), main, lease, argument);
    }

    ChildJvm spawn(List<String> options, Class<?> main, Duration lease, String argument) {
        ChildJvm child = ChildJvm.start(
                options, main, contract.getClass().getName(), address(), namespace, lease.toString(), argument);
        children.add(child);
        return child;
    }

    static DistributedLock inChild(String[] arguments) throws ReflectiveOperationException {
        return ofParent(arguments).client(Duration.parse(arguments[3]), builder -> builder.application("child"));
    }

    /** Returns, in a child JVM, a rig with its parent's store and namespace. */
    static Rig ofParent(String[] arguments) throws ReflectiveOperationException {
        Constructor<? extends LockContract> constructor =
                Class.forName(arguments[0]).asSubclass(LockContract.class).getDeclaredConstructor();
        constructor.setAccessible(true);
        Rig rig = constructor.newInstance().rig();
        rig.namespace = arguments[2];
        rig.givenAddress = arguments[1];
        return rig;
    }

    /** Starts an acquire, and returns once the store has it in line. */
    CompletableFuture<LockHandle> enqueue(DistributedLock lock, LockRequest request) {
        String key = request.keys().get(0);
        boolean visible = !has(Exemption.NO_INSPECTION);
        int before = visible ? lock.inspect(key).waiters().size() : 0;
        CompletableFuture<LockHandle> grant = lock.acquireAsync(request, Cases.WAIT);
        if (visible) {
            until(() -> lock.inspect(key).waiters().size() > before);
        }
        return grant;
    }

    static void assertFree(DistributedLock lock, String key) {
        assertThat(lock.tryAcquire(key).map(LockHandle::release))
                .as("%s is free", key)
                .contains(true);
    }

    /** Waits until no claim on the key is left. A claim that was only abandoned would outlast this wait. */
    void awaitFree(DistributedLock lock, String key) {
        until(() -> lock.tryAcquire(key).map(LockHandle::release).orElse(false));
        if (!has(Exemption.NO_INSPECTION)) {
            until(() -> lock.inspect(key).equals(new KeyStatus(key, List.of(), List.of())));
        }
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Cases.WAIT)
                .until(condition);
    }

    /** Checks a condition again and again for a time. */
    static void throughout(Duration time, Runnable check) throws InterruptedException {
        for (long start = System.nanoTime(); since(start).compareTo(time) < 0; Thread.sleep(20)) {
            check.run();
        }
    }

    static Duration since(long nanoTime) {
        return Duration.ofNanos(System.nanoTime() - nanoTime);
    }

    static <T> T get(CompletionStage<T> stage) {
        return stage.toCompletableFuture().copy().orTimeout(2, TimeUnit.MINUTES).join();
    }

    /** Makes a thread, which is virtual on a JDK that has them. */
    static Thread thread(Runnable task) {
        Thread thread = THREADS.newThread(task);
        thread.setDaemon(true);
        return thread;
    }

    static <T> CompletableFuture<T> fork(Supplier<T> task) {
        return CompletableFuture.supplyAsync(task, run -> thread(run).start());
    }

    /** Runs a task on each of {@code count} threads, and waits for them. */
    static void inParallel(int count, IntConsumer task) {
        IntStream.range(0, count)
                .mapToObj(index -> CompletableFuture.runAsync(
                                () -> task.accept(index), run -> thread(run).start())
                        .orTimeout(2, TimeUnit.MINUTES))
                .toList()
                .forEach(CompletableFuture::join);
    }

    void close() {
        Thread.interrupted();
        children.forEach(ChildJvm::close);
        List<DistributedLock> locks = List.copyOf(clients.keySet());
        inParallel(locks.size(), index -> {
            DistributedLock lock = locks.get(index);
            relay(lock).heal();
            lock.close();
            Objects.requireNonNull(clients.get(lock)).close();
        });
    }

    private static ThreadFactory virtualIfPossible() {
        if (Runtime.version().feature() < 21) {
            return Thread::new;
        }
        try {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            return (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                    .getMethod("factory")
                    .invoke(builder);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
