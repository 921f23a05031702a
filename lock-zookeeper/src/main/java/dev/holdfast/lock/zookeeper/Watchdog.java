package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.spi.Threads;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.curator.CuratorZookeeperClient;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets a session away from a server that has gone silent, and a client away from a handle whose threads have died.
 *
 * <p>A handle leaves a silent server only after two thirds of its timeout, when its holds are already lost. And a full
 * heap can end either of its threads, or Curator's, which nothing starts again.
 *
 * <p>When an answer is a second late, it sends a blocking read, which needs the send thread and not the event thread. So
 * an application that blocks the event thread is not taken for either fault. Only the timer's thread calls {@link
 * #tick}, and time is counted in ticks, so that a pause of the whole process counts for nothing.
 */
final class Watchdog {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperBackend.class);
    private static final int LATE_MILLIS = 1_000;
    /** A new connection can take a second, which the hold of a shorter session cannot spare after a brief silence. */
    private static final int LEAST_SILENCE_MILLIS = 3_000;

    /** The time that another thread gets to begin what it was asked to. */
    private static final int REST_MILLIS = 100;

    private static final int GRACE_MILLIS = 2_000;

    private final Connection connection;
    private final CuratorZookeeperClient handles;
    private final Threads threads;

    private volatile boolean awaited;
    private volatile boolean heard;
    private volatile boolean stopped;
    private volatile @Nullable HandleThread eventThread;
    private final AtomicReference<@Nullable HandleThread> probe = new AtomicReference<>();

    private long index;
    private long silentFor;
    private long unlinkedFor;
    private long restFor;
    private boolean hungUp;

    private record HandleThread(ZooKeeper session, Thread thread) {}

    Watchdog(Connection connection, Threads threads) {
        this.connection = connection;
        this.handles = connection.client.getZookeeperClient();
        this.threads = threads;
    }

    /** Returns the future for the answer to a request that is about to be sent. */
    <T> CompletableFuture<T> expect() {
        CompletableFuture<T> answer = new CompletableFuture<>();
        ZooKeeper session = connection.liveSession();
        if (session != null && lacksEventThread(session)) {
            findEventThread(session); // ahead of the answer, since a dead thread can no longer be found
        }
        awaited = true;
        answer.whenComplete((value, failure) -> hear());
        return answer;
    }

    void tick(int millis) {
        restFor -= millis;
        if (index != handles.getInstanceIndex()) {
            index = handles.getInstanceIndex();
            unlinkedFor = 0;
            heard = true;
        }
        if (connection.isClosed() || restFor > 0) {
            return;
        }
        if (!handles.isConnected()) {
            heard = true;
            unlinkedFor += millis;
            long timeout = handles.getLastNegotiatedSessionTimeoutMs();
            if (timeout > 0 && unlinkedFor > 2 * timeout + GRACE_MILLIS) { // Curator should have given up long ago
                replaceHandle("it has had no link for twice its session timeout");
            }
            return;
        }
        unlinkedFor = 0;
        ZooKeeper session = connection.liveSession();
        HandleThread events = eventThread;
        if (events != null && events.session == session && !events.thread.isAlive()) {
            replaceHandle("its event thread has died");
        } else if (session != null) {
            if (lacksEventThread(session)) {
                findEventThread(session);
                restFor = REST_MILLIS;
            }
            watchSilence(session, millis);
        }
    }

    /** Ends a read that still waits for a silent server. */
    void stop() {
        stopped = true;
        HandleThread out = probe.get();
        if (out != null) {
            out.thread.interrupt();
        }
    }

    private void hear() {
        awaited = false;
        heard = true;
    }

    private boolean lacksEventThread(ZooKeeper session) {
        HandleThread events = eventThread;
        return events == null || events.session != session;
    }

    /** An empty transaction is answered without a request. */
    private void findEventThread(ZooKeeper session) {
        session.multi(
                List.of(),
                (rc, path, context, results) -> eventThread = new HandleThread(session, Thread.currentThread()),
                null);
    }

    private void watchSilence(ZooKeeper session, int millis) {
        if (heard || !awaited) {
            heard = false;
            hungUp = false;
            silentFor = 0;
            return;
        }
        silentFor += millis;
        int timeout = session.getSessionTimeout();
        int tooLong = Math.max(LEAST_SILENCE_MILLIS, timeout / 8);
        HandleThread out = probe.get();
        if (out == null || out.session != session) {
            if (silentFor >= LATE_MILLIS) {
                silentFor = LATE_MILLIS - REST_MILLIS; // it counts on only once the read is under way
                threads.run(() -> read(session));
            }
        } else if (silentFor > Math.min(timeout + LATE_MILLIS, hungUp ? tooLong + GRACE_MILLIS : Long.MAX_VALUE)) {
            replaceHandle("its send thread has died");
        } else if (connection.owned && !hungUp && silentFor >= tooLong) {
            hangUp(session); // the application's recipes would take this for an outage, so its client is left alone
            hungUp = true;
        }
    }

    private void read(ZooKeeper session) {
        HandleThread mine = new HandleThread(session, Thread.currentThread());
        HandleThread stuck = probe.getAndSet(mine);
        try {
            if (stuck != null) {
                stuck.thread.interrupt();
            }
            if (!stopped) {
                session.exists("/", false);
                hear();
            }
        } catch (KeeperException answered) {
            hear();
        } catch (InterruptedException expected) {
            // The store is closing, or a later read has taken over.
        } finally {
            probe.compareAndSet(mine, null);
        }
    }

    private void hangUp(ZooKeeper session) {
        threads.run(() -> {
            LOG.warn("A ZooKeeper server of {} has stopped answering, so the lock reconnects", connection.servers());
            try {
                session.getTestable().closeSocket();
            } catch (IOException e) {
                LOG.debug("The socket did not close cleanly", e);
            }
            session.exists("/", false, (rc, path, context, stat) -> {}, null); // only a write notices the close
        });
    }

    /** Does what Curator does with a session that it has given up on. */
    private void replaceHandle(String why) {
        long broken = index;
        threads.run(() -> {
            try {
                ZooKeeper session = handles.getZooKeeper();
                if (broken != handles.getInstanceIndex() || session.getState() == ZooKeeper.States.AUTH_FAILED) {
                    return;
                }
                expire(session);
                Thread.sleep(GRACE_MILLIS / 4);
                HandleThread events = eventThread;
                if (events != null && events.session == session && handles.getZooKeeper() == session) {
                    events.thread.interrupt(); // it may wait for an answer that no send thread will bring
                }
                if (broken == handles.getInstanceIndex() && !connection.isClosed()) {
                    handles.reset(); // no event thread was there to do it
                }
                LOG.warn("The ZooKeeper client of {} was given a new session, since {}", connection.servers(), why);
            } catch (Exception e) {
                LOG.warn("The ZooKeeper client of {} needs a new session, since {}", connection.servers(), why, e);
            }
        });
        restFor = GRACE_MILLIS / 2;
    }

    /**
     * The event comes before the handle counts as closed, and Curator then closes it. The monitor holds that close up, or
     * it would send a request, and wait for ever for the send thread.
     */
    private static void expire(ZooKeeper session) {
        if (session.getState().isAlive()) {
            synchronized (session) {
                session.getTestable().injectSessionExpiration();
            }
        }
    }
}
