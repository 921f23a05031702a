package dev.holdfast.lock.zookeeper;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.api.CuratorEventType;
import org.apache.curator.framework.api.CuratorListener;
import org.apache.curator.framework.listen.Listenable;
import org.apache.curator.framework.state.ConnectionStateListener;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * Runs the {@link Sweeper} and the {@link Watchdog} on the store's timer, and closes the store. Thread-safe.
 *
 * <p>On the application's client it outlives the lock for as long as a node may be left. Curator's listeners only make
 * it quicker: their thread can die, and they hear of a closed handle only after its nodes have gone.
 */
final class Upkeep {
    private static final int SWEEP_MILLIS = 1_000;
    private static final int WAIT_MILLIS = 500;

    private final Connection connection;
    private final Threads threads;
    private final SerialExecutor executor;
    private final NodeRegistry registry;
    private final Sweeper sweeper;
    private final Watchdog watchdog;
    /** The application may close its session at any time, and the holders should know before the servers do. */
    private final int tickMillis;

    private final ConnectionStateListener onNewState = (client, state) -> sweep();
    private final CuratorListener onEvent = (client, event) -> {
        if (event.getType() == CuratorEventType.CLOSING) {
            endHolds();
        }
    };
    private final CountDownLatch drained = new CountDownLatch(1);
    private volatile boolean closed;
    private boolean stopped;

    // Only the timer's thread uses these two.
    private @Nullable ZooKeeper seen;
    private int sinceSweep;

    Upkeep(
            Connection connection,
            Threads threads,
            SerialExecutor executor,
            NodeRegistry registry,
            Joins joins,
            Watchdog watchdog) {
        this.connection = connection;
        this.threads = threads;
        this.executor = executor;
        this.registry = registry;
        this.sweeper = new Sweeper(executor, connection, registry, joins);
        this.watchdog = watchdog;
        this.tickMillis = connection.owned ? 100 : 20;
    }

    void start() {
        threads.every(Duration.ofMillis(tickMillis), this::tick);
        connection.client.getConnectionStateListenable().addListener(onNewState);
        Listenable<CuratorListener> events = connection.events();
        if (events != null) {
            events.addListener(onEvent);
        }
    }

    /** If anything after the first line throws, the timer does the rest. */
    void close() {
        closed = true;
        sweep();
        if (connection.owned || await(drained)) {
            stop();
        }
    }

    private void tick() {
        ZooKeeper live = connection.liveSession();
        sinceSweep += tickMillis;
        if (live != seen || sinceSweep >= SWEEP_MILLIS) {
            sweep();
            seen = live;
            sinceSweep = 0;
        }
        if (closed && (connection.owned || connection.isClosed() || drained.getCount() == 0)) {
            stop();
        } else {
            watchdog.tick(tickMillis);
        }
    }

    private void sweep() {
        executor.run(() -> {
            boolean last = closed;
            sweeper.sweep(last);
            if (last) {
                registry.whenEmpty(drained::countDown);
            }
        });
    }

    /** Holds up the application's close of its client until the holders know. */
    private void endHolds() {
        connection.closing();
        sweep();
        for (int round = 0; round < 2; round++) { // the engine is told, and then its renewals are answered
            CountDownLatch done = new CountDownLatch(1);
            executor.run(() -> executor.after(done::countDown));
            await(done);
        }
    }

    private void stop() {
        letGoOfClient();
        watchdog.stop();
        threads.close();
    }

    private synchronized void letGoOfClient() {
        if (stopped) {
            return;
        }
        connection.client.getConnectionStateListenable().removeListener(onNewState);
        Listenable<CuratorListener> events = connection.events();
        if (events != null) {
            events.removeListener(onEvent);
        }
        if (connection.owned) {
            OwnClient.close(connection.client, threads);
        }
        stopped = true;
    }

    private static boolean await(CountDownLatch latch) {
        try {
            return latch.await(WAIT_MILLIS, MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return latch.getCount() == 0;
        }
    }
}
