package dev.holdfast.lock.recipes;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a task on one client at a time: the one that holds a key.
 *
 * <pre>{@code
 * LeaderElection election = LeaderElection.start(lock, "outbox-relay", term -> {
 *     while (term.isCurrent()) {
 *         outbox.relayBatch(term.fencingToken());
 *     }
 * });
 * }</pre>
 *
 * <p>A term ends when the hold is lost, at {@link #resign()} or {@link #close()}, or when the task returns or throws. The
 * task is interrupted, and the key is released only once it has stopped. The client then stands again, through any
 * outage, until the election or its lock is closed. Close the election first: a closing lock does not wait for the task
 * beyond its grace.
 *
 * <p>After a <em>loss</em> the next leader does not wait for this task, so fence what it writes.
 */
public final class LeaderElection implements AutoCloseable {
    // One thread stands, runs the task and releases, so tasks never overlap and a release follows its task's end.
    // Other threads interrupt it only under the mutex and for a term that is not over. It marks its term over and
    // clears its flag under the same mutex, so a late interrupt cannot reach the next term. close() sets `closed` and
    // then reads `candidacy` and `current`; the thread does the reverse, so one of the two sees the other.

    private static final Logger LOG = LoggerFactory.getLogger(LeaderElection.class);
    private static final long PAUSE_SECONDS = 1;
    private static final Duration FOREVER = ChronoUnit.FOREVER.getDuration();

    private final DistributedLock client;
    private final LockRequest request;
    private final Task task;
    private final @Nullable Listener listener;
    private final Object mutex = new Object();
    private final CountDownLatch closed = new CountDownLatch(1);
    private final CountDownLatch left = new CountDownLatch(1);
    private volatile @Nullable Thread thread;
    private volatile CompletableFuture<LockHandle> candidacy;
    private volatile @Nullable Term current;

    /** What the leader does. */
    @FunctionalInterface
    public interface Task {

        /**
         * Leads until interrupted, or until {@link Term#isCurrent()} is false. If it ends sooner, so does the term, and
         * the client stands again a second later. What it throws is logged.
         */
        void lead(Term term) throws Exception;
    }

    /** Hears of this client's terms, on the election's thread. What it throws is logged, and changes nothing. */
    public interface Listener {
        /** Is called before the task begins. */
        void termBegan(Term term);

        /** Is called once for each term that began, when the task has stopped and before the key is released. */
        void termEnded(Term term);
    }

    /** One unbroken time as leader. */
    public static final class Term {
        private final LockHandle hold;
        private volatile boolean over;

        private Term(LockHandle hold) {
            this.hold = hold;
        }

        /** Returns a token that is larger than those of all earlier terms. */
        public long fencingToken() {
            return hold.fencingToken();
        }

        /** Returns whether the task should go on. It never waits for the store, and false is final. */
        public boolean isCurrent() {
            return !over && hold.isHeld();
        }
    }

    private LeaderElection(DistributedLock client, String key, Task task, @Nullable Listener listener) {
        this.listener = listener;
        this.client = Arguments.present("client", client);
        this.task = Objects.requireNonNull(task, "task");
        this.request = LockRequest.exclusive(key);
        this.candidacy = client.acquireAsync(request, FOREVER);
    }

    /**
     * Stands for election on {@code key}, and returns at once. The task runs on a daemon thread of the election's own.
     *
     * @throws IllegalStateException if the lock is closing
     */
    public static LeaderElection start(DistributedLock client, String key, Task task) {
        return begin(new LeaderElection(client, key, task, null));
    }

    /** Is {@link #start(DistributedLock, String, Task)} with a listener. */
    public static LeaderElection start(DistributedLock client, String key, Task task, Listener listener) {
        return begin(new LeaderElection(client, key, task, Arguments.present("listener", listener)));
    }

    /** Stands with no task: each term lasts until it is lost or given up. */
    public static LeaderElection start(DistributedLock client, String key, Listener listener) {
        return start(client, key, term -> Thread.sleep(Long.MAX_VALUE), listener);
    }

    /**
     * Asks the store who leads now. Any instance may ask, whether or not it stands. A leader that has crashed is named until
     * its lease has run out. Throws as {@link DistributedLock#inspect} does.
     */
    public static Optional<Owner> leaderOf(DistributedLock client, String key) {
        return client.inspect(key).holders().stream().findFirst().map(ClaimInfo::owner);
    }

    /** Is {@link #leaderOf} this election's key. */
    public Optional<Owner> leader() {
        return leaderOf(client, request.keys().get(0));
    }

    private static LeaderElection begin(LeaderElection election) {
        if (election.candidacy.handle((hold, failure) -> failure).getNow(null) instanceof IllegalStateException e) {
            throw e;
        }
        try {
            new Threads("").loop("leader", election::stand);
        } catch (Error e) {
            election.candidacy.cancel(false);
            election.candidacy.thenAccept(LockHandle::release);
            throw e;
        }
        return election;
    }

    /** Returns whether this client is in a {@linkplain Term#isCurrent() current} term. */
    public boolean isLeader() {
        Term term = current;
        return term != null && term.isCurrent();
    }

    /**
     * Ends this client's term, if it has one, without waiting for the task. The client goes to the back of the line, so
     * it leads again if nobody else stands.
     */
    public void resign() {
        end(current);
    }

    /**
     * Leaves the election, and waits until the task has stopped and the key is released. If the caller is interrupted, or
     * is the task itself, it returns sooner, and the key is still released only after the task has stopped.
     */
    @Override
    public void close() {
        closed.countDown();
        candidacy.cancel(false);
        resign();
        if (!Thread.currentThread().equals(thread)) {
            try {
                left.await();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Is one round of the election's thread, which is repeated whatever it throws. */
    private boolean stand() throws InterruptedException {
        thread = Thread.currentThread();
        try {
            // Without the pause, a task that fails at once, or a store that refuses, would be tried in a tight loop.
            if (!closed.await(serveTerm() ? 0 : PAUSE_SECONDS, TimeUnit.SECONDS)) {
                candidacy = client.acquireAsync(request, FOREVER);
                if (isClosed()) {
                    candidacy.cancel(false);
                }
                return true;
            }
        } catch (IllegalStateException e) {
            LOG.debug("Left the election for {}: {}", request, e.getMessage());
        }
        left.countDown();
        return false;
    }

    private boolean isClosed() {
        return closed.getCount() == 0;
    }

    /** Waits to be elected, and leads. Returns whether to stand again at once. */
    private boolean serveTerm() {
        LockHandle hold;
        try {
            hold = candidacy.join();
        } catch (CancellationException e) {
            return true;
        } catch (CompletionException e) {
            if (e.getCause() instanceof IllegalStateException lockClosed) {
                throw lockClosed;
            }
            LOG.warn("Could not stand for {}; trying again", request, e.getCause());
            return false;
        }
        try {
            return lead(new Term(hold));
        } finally {
            hold.release();
        }
    }

    /** Runs the task, and returns whether its term ended before it did. */
    private boolean lead(Term term) {
        current = term;
        boolean began = false;
        try {
            term.hold.whenLost().thenRun(() -> end(term));
            if (!isClosed() && term.isCurrent()) {
                LOG.info("Leading {} with token {}", request, term.fencingToken());
                began = true;
                tell(heard -> heard.termBegan(term));
                if (term.isCurrent()) { // the listener may have swallowed the interrupt
                    task.lead(term);
                }
            }
        } catch (Throwable e) {
            if (term.isCurrent() || !(e instanceof InterruptedException || e instanceof LockException)) {
                LOG.warn("The task of the leader of {} failed", request, e);
            }
        }
        boolean endedFirst;
        synchronized (mutex) {
            endedFirst = !term.isCurrent();
            term.over = true;
            current = null;
            Thread.interrupted();
        }
        if (began) {
            tell(heard -> heard.termEnded(term));
        }
        return endedFirst;
    }

    private void tell(Consumer<Listener> news) {
        try {
            if (listener != null) {
                news.accept(listener);
            }
        } catch (Throwable e) {
            LOG.warn("The listener of the election for {} failed", request, e);
        }
    }

    private void end(@Nullable Term term) {
        synchronized (mutex) {
            if (term != null && !term.over && term == current) {
                term.over = true;
                Objects.requireNonNull(thread).interrupt();
            }
        }
    }
}
