package dev.holdfast.lock.testkit.fake;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.engine.Checks;
import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.spi.Arguments;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/**
 * An in-memory store with a clock and faults that a test controls. Its clients are real locks, so they renew, time out
 * and lose holds as they do in production. It is thread-safe.
 *
 * <pre>{@code
 * try (var store = new FakeLockStore()) {
 *     DistributedLock a = store.newClient();
 *     a.acquire("job", Duration.ZERO);
 *     store.crash(a);
 *     store.advance(Duration.ofSeconds(30));
 *     assertThat(store.newClient().tryAcquire("job")).isPresent();
 * }
 * }</pre>
 *
 * <p><b>The clock</b> stands still, but for {@link #advance} and while a thread is blocked in a client. Then it runs at
 * about real speed, so a blocking call ends at its timeout without help. To keep it exact, wait with {@link
 * DistributedLock#acquireAsync}.
 *
 * <p><b>Callbacks</b> run on threads of their own. The methods that move the clock or cause a fault return after the
 * futures, loss callbacks and listeners that they set off, waiting a second at most for each.
 */
public final class FakeLockStore implements AutoCloseable {
    private static final long EPOCH_MICROS = 1_700_000_000_000_000L;

    private final FakeClock clock = new FakeClock();
    private final MemoryBackend memory = new MemoryBackend(() -> EPOCH_MICROS + clock.now() / 1_000);
    private final LockOrder order = new LockOrder();
    private final Gate gate = new Gate();
    private final Map<DistributedLock, Link> clients = new ConcurrentHashMap<>();
    private final AtomicInteger lastClient = new AtomicInteger();

    /** Makes an empty store. */
    public FakeLockStore() {}

    /** Returns a lock with the default settings, which stands for one instance of a service. */
    public DistributedLock newClient() {
        return newClient(defaults -> {});
    }

    /** Returns a lock with the settings that {@code settings} puts on its builder. */
    public DistributedLock newClient(Consumer<? super DistributedLock.Builder> settings) {
        int number = lastClient.incrementAndGet();
        Link link = new Link(memory, gate, () -> new FakeEnvironment(clock, order, "client" + number));
        DistributedLock.Builder builder = DistributedLock.builder(link).application("client-" + number);
        settings.accept(builder);
        DistributedLock client = builder.build();
        clients.put(client, link);
        return client;
    }

    /**
     * Moves the clock on, stopping at each renewal, expiry and timeout on the way. So a live holder keeps its key however
     * far it goes.
     *
     * @param time from zero to 365 days
     */
    public void advance(Duration time) {
        clock.advance(Checks.between("time", time, Duration.ZERO, Duration.ofDays(365))
                .toNanos());
    }

    /**
     * Takes {@code key} away from all its holders, in every namespace, and grants it to the next in line. The holders
     * learn of it at once, unless the store is {@linkplain #stall() stalled}: then they go on believing that they hold it.
     *
     * @throws IllegalStateException if nobody holds it
     */
    public void loseHold(String key) {
        Checks.key(key);
        List<Link> links = List.copyOf(clients.values());
        // Find every holder first, or the waiters that replace some of them would be taken for holders too.
        List<Runnable> evictions =
                links.stream().flatMap(link -> link.evictions(key)).toList();
        if (evictions.isEmpty()) {
            throw new IllegalStateException(Arguments.quote(key) + " is not held, so no hold of it can be lost");
        }
        evictions.forEach(Runnable::run);
        links.forEach(link -> link.recheck(key));
        clock.advance(0);
    }

    /**
     * Ends a client without a word to the store, which keeps its claims until their leases run out. Its handles are
     * lost at once, and its waiting and later calls throw {@link IllegalStateException}.
     *
     * @throws IllegalArgumentException if it is not a client of this store
     */
    public void crash(DistributedLock client) {
        Link link = clients.get(Arguments.present("client", client));
        if (link == null) {
            throw new IllegalArgumentException("client is " + client + ", but must come from this store's newClient()");
        }
        link.cut();
        client.close();
        clock.advance(0);
    }

    /**
     * From now on, a blocking call throws an {@link AssertionError} if it asks for a key under another, where some thread of
     * any client has nested the two the other way round, or has closed a longer cycle. No deadlock needs to happen. {@link
     * #close()} throws it again. Calls with a zero timeout, and holds that belong to no thread, do not count.
     */
    public FakeLockStore checkLockOrder() {
        order.check();
        return this;
    }

    /** Stops the store from answering until {@link #resume()}. Its clock goes on, so leases can run out. */
    public void stall() {
        gate.shut();
    }

    /** Serves the requests that arrived during a stall, in order, and all later ones. */
    public void resume() {
        gate.open();
        clock.advance(0);
    }

    /** Ends any stall and closes every client. */
    @Override
    public void close() {
        gate.open();
        clients.keySet().forEach(DistributedLock::close);
        order.failAgain();
    }
}
