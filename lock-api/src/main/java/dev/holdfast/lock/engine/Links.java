package dev.holdfast.lock.engine;

import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a {@link Link} that works. It opens the store again when a lazy start has not reached it yet, and when the current
 * link has a {@linkplain Link#fault fault}. In an outage that fails too, and changes nothing.
 *
 * <p>A link that is replaced gets no new claims, but goes on renewing its holds if it can, and is closed when they have
 * ended. So replacing one costs waiters their places, and a holder nothing that the fault had not cost it.
 */
final class Links extends TimerQueue.Item {
    /** With this many replaced links still open, one that has thrown is kept for as long as it answers. */
    private static final int MANY = 3;

    private static final int MAX_CAUSES = 20;
    private static final long BETWEEN_WARNINGS = 30_000 * EngineState.MILLISECOND;

    private final EngineState engine;
    private final LockBackend backend;
    private final long pace;
    private final List<Link> replaced = new ArrayList<>();
    private final CompletableFuture<Boolean> firstAttempt = new CompletableFuture<>();
    private final AtomicBoolean opening = new AtomicBoolean();
    private volatile @Nullable Link current;
    /** Why the last opening failed. */
    private volatile @Nullable Throwable failure;

    private volatile long openAgainAt;
    private volatile long warnedAt;
    private boolean stopped;

    Links(EngineState engine, LockBackend backend) {
        this.engine = engine;
        this.backend = backend;
        this.pace = Math.min(
                1_000 * EngineState.MILLISECOND, engine.settings.lease().toNanos() / 4);
        this.openAgainAt = engine.now();
    }

    @Nullable
    Link current() {
        return current;
    }

    String name() {
        Link link = current;
        return link == null ? "a store that has not been reached yet" : link.name;
    }

    /** Returns why there is no link, if there is none. */
    @Nullable
    Throwable trouble() {
        return current == null ? failure : null;
    }

    /** Returns the best cause for a call that got no answer: a store may take longer to fail than a call waits. */
    @Nullable
    Throwable lastFailure() {
        Link link = current;
        return link == null ? failure : link.lastFailure;
    }

    /** Asks the store something that belongs to no claim. It is called outside the guard. */
    <T> CompletableFuture<T> ask(Function<LockStore, CompletableFuture<T>> question) {
        Link link = current;
        if (link == null) {
            Throwable trouble = trouble();
            return CompletableFuture.failedFuture(
                    trouble == null ? new TimeoutException("no answer to the start check") : trouble);
        }
        engine.guard.run(() -> link.asking(engine.now()));
        CompletableFuture<T> answer = link.ask(question);
        link.onAnswer(answer, (value, failure) -> {}); // a client that only looks must notice a dead link too
        return answer;
    }

    /** Opens the store on the calling thread, and makes that the current link if one is wanted. */
    void open() {
        String clientId = engine.environment.clientId();
        LockStore store = backend.open(engine.settings.forStore(clientId));
        try {
            Link fresh = new Link(engine, store, clientId);
            if (current == null) {
                StartLine.log(store, engine.settings);
            }
            engine.guard.run(() -> adopt(fresh));
        } finally {
            Link link = current;
            if (link == null || link.store != store) {
                store.close();
            }
        }
    }

    /** Opens the store in the background until that works, and throws if the first attempt shows a bad setting in time. */
    void openLazily() {
        long deadline = engine.now() + engine.settings.storeTimeout().toNanos();
        engine.environment.openings().execute(this::openInBackground);
        engine.awaitUninterruptibly(firstAttempt, deadline);
        Throwable first = trouble();
        if (first instanceof RuntimeException refusal && isFinal(refusal)) {
            throw refusal;
        } else if (first instanceof LinkageError missing) {
            throw missing;
        }
        engine.guard.run(this::review);
    }

    /** Has the links looked at soon. */
    void review() {
        if (!stopped) {
            engine.timers.setNoLaterThan(this, TimerQueue.later(engine.now() + 1, openAgainAt));
        }
    }

    void repair(long resumeAt) {
        engine.timers.set(this, resumeAt);
    }

    /** Ends the departures, whose claims expire by themselves, and returns the links to close. */
    List<Link> stop() {
        stopped = true;
        List<Link> all = new ArrayList<>(replaced);
        Link link = current;
        if (link != null) {
            all.add(link);
        }
        all.forEach(this::giveUp);
        return all;
    }

    @Override
    void fire(long now) {
        if (stopped) {
            return;
        }
        // The current link is among them if a throw came between the two steps of its replacement.
        replaced.removeIf(old -> old.isStoreClosed() || old == current);
        replaced.forEach(old -> closeIfDone(old, now));
        Link link = current;
        boolean wanted =
                link == null || (link.fault() != null && (replaced.size() < MANY || link.isFailing(now - pace)));
        if (wanted && !opening.get() && now - openAgainAt >= 0) {
            engine.guard.after(() -> engine.environment.openings().execute(this::openInBackground));
        }
        if (link == null || !replaced.isEmpty()) {
            engine.timers.set(this, now + pace);
        }
    }

    private static boolean isFinal(RuntimeException failure) {
        return failure instanceof IllegalArgumentException
                || failure instanceof UnsupportedOperationException
                || Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                        .limit(MAX_CAUSES)
                        .anyMatch(cause -> cause instanceof RefusedException || cause instanceof LinkageError);
    }

    private void openInBackground() {
        if (!opening.compareAndSet(false, true)) {
            return;
        }
        try {
            open();
        } catch (Throwable e) {
            Throwable before = failure;
            failure = e;
            // Some messages differ each time, in a connection's number or a trial's key.
            boolean news = before == null
                    || (!before.toString().equals(e.toString()) && engine.now() - warnedAt > BETWEEN_WARNINGS);
            if (current == null && news) {
                warnedAt = engine.now();
                EngineState.LOG.warn("Calls fail until the store can be used. The lock keeps trying: {}", e.toString());
            }
        } finally {
            opening.set(false);
            Link link = current;
            openAgainAt =
                    engine.now() + (link == null || link.isBroken() || link.fault() == null ? pace : link.patience);
            firstAttempt.complete(true);
        }
    }

    private void adopt(Link fresh) {
        Link old = current;
        String fault = old == null ? "" : old.fault();
        if (stopped || fault == null) {
            return;
        }
        if (old != null && old.store == fresh.store) {
            old.forgive(); // a backend that has only one store to give
            return;
        }
        long now = engine.now();
        if (old != null) {
            old.neededAt = now;
            replaced.add(old);
        }
        current = fresh;
        engine.departures.holdNothingBack();
        engine.lines.relink();
        if (old != null) {
            engine.timers.set(this, now + pace);
            engine.tell(
                    () -> EngineState.LOG.warn("The lock has opened {} again, since its link {}", fresh.name, fault));
        }
    }

    private void closeIfDone(Link link, long now) {
        if (claimsOf(link).findAny().isPresent()) {
            link.neededAt = now;
        } else if (now - link.neededAt > pace + engine.settings.storeTimeout().toNanos()
                || departuresOf(link).findAny().isEmpty()) {
            giveUp(link);
            engine.guard.after(() -> engine.environment.openings().execute(link::closeStore));
        }
    }

    private void giveUp(Link link) {
        link.markClosed();
        departuresOf(link).forEach(Departure::finish);
    }

    private Stream<LiveClaim> claimsOf(Link link) {
        return engine.claims.stream().filter(claim -> claim.link == link);
    }

    private Stream<Departure> departuresOf(Link link) {
        return engine.departures.all().stream().filter(departure -> departure.claim.link == link);
    }
}
