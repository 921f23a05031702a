package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockEvent.Kind;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spi.Arguments;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One acquire, blocking or not: it takes its request's keys in their order, under two time limits. While the store is
 * asked for one, a {@link Lookahead} tries those behind it.
 *
 * <p>From its timeout on, it fails as soon as a conflict is known. At its bound, the later of its timeout and its store
 * timeout, it fails anyway, blaming the store. Its driver calls {@link #poll} under the guard until that returns true, and
 * then takes the outcome. Between polls, a blocking driver waits for {@link #signal} until {@link #wakeAt}, and
 * an asynchronous one is run again on the futures pool.
 */
final class Call extends TimerQueue.Item {
    final LockRequest request;
    /** The name of the thread that asked. */
    final String thread;

    List<StackWalker.StackFrame> site = List.of();

    /** Set, together with that of its ownership, when the caller gets a throw in place of the outcome. */
    volatile boolean abandoned;

    volatile @Nullable Ownership ownership;

    private final EngineState engine;
    /** The thread that waits, unless the call is asynchronous. */
    private final @Nullable Thread caller;

    private final @Nullable Thread reentrant;
    private final long start;
    private final long timeoutAt;
    private final long storeTimeout;
    private final long bound;
    private final List<Hold> taken = new ArrayList<>(1);
    private final List<Departure> departures = new ArrayList<>(0);
    /** Null for a single key. */
    private final @Nullable Lookahead ahead;

    private @Nullable Runnable driver;
    /** Keeps one repair after another from filling the pool with runs of the driver. */
    private volatile boolean driverQueued;

    private @Nullable LocalQueue queue;
    private boolean hasQueued;
    private long queuedAt;
    /** Whether the latest key that it took was free, so that the time since {@link #queuedAt} was the store's. */
    private boolean foundFree;
    /** What it waited behind for an earlier key, or what its try at this one met. */
    private @Nullable Conflict earlierConflict;

    private @Nullable Handle handle;
    private @Nullable Supplier<RuntimeException> failure;
    private boolean delivered;
    private CompletableFuture<Boolean> signal = EngineState.DONE;
    private long wakeAt;

    Call(EngineState engine, LockRequest request, long timeout, boolean blocking) {
        Thread current = Thread.currentThread();
        this.thread = current.getName().isEmpty() ? "thread-" + current.getId() : current.getName();
        this.engine = engine;
        this.request = request;
        this.caller = blocking ? current : null;
        this.reentrant = blocking && request.isReentrant() ? current : null;
        this.start = engine.now();
        this.timeoutAt = start + timeout;
        this.storeTimeout = engine.storeTimeout(request);
        this.bound = start + Math.max(timeout, storeTimeout);
        this.ahead = request.keys().size() > 1 ? new Lookahead(engine, this, start) : null;
    }

    /** Is called on the caller's thread. A blocking call does so once it has begun, while its request is on the way. */
    void noteSite() {
        site = engine.environment.callSite();
        Ownership made = ownership;
        if (made != null) {
            made.site = site;
        }
    }

    void driveWith(Runnable asynchronous) {
        driver = () -> {
            driverQueued = false;
            engine.guard.survive(asynchronous);
        };
    }

    CompletableFuture<Boolean> signal() {
        return signal;
    }

    long wakeAt() {
        return wakeAt;
    }

    long bound() {
        return bound;
    }

    boolean isDecided() {
        return handle != null || failure != null;
    }

    boolean isAwaited() {
        return !delivered && !abandoned;
    }

    /** Returns the handle of a call that is decided, or null if it failed. */
    @Nullable
    Handle handle() {
        return handle;
    }

    RuntimeException failure() {
        return Objects.requireNonNull(failure).get();
    }

    /** Returns a future that completes when what a failed call had joined or taken is gone from the store. */
    CompletableFuture<Boolean> whenWithdrawn() {
        return Departures.whenDone(departures);
    }

    /** Is the first {@link #poll}. */
    boolean begin() {
        abandoned = true; // until this has returned: a repair must not serve a caller that has been thrown out
        List<Hold> held = reentrant == null ? List.of() : engine.holds.heldBy(reentrant, request);
        RuntimeException refused = engine.calls.refusal(nextKey(), held.isEmpty());
        refused = refused == null ? Holds.refusal(held, request, engine.now()) : refused;
        if (refused != null) {
            RuntimeException reason = refused;
            failure = () -> reason;
        } else if (!held.isEmpty()) {
            handOut(held, 0, start);
        } else {
            engine.calls.add(this);
            if (caller != null && timeoutAt != start) {
                engine.deadlocks.waiting(caller, this);
            }
        }
        boolean decided = poll();
        abandoned = false;
        return decided;
    }

    /** Does what can be done now, and returns whether the call has its outcome. */
    boolean poll() {
        if (!isDecided()) {
            signal = driver == null ? new CompletableFuture<>() : signal;
            proceed(engine.now());
        }
        if (driver == null && isDecided()) {
            end(handle);
        } else if (driver != null && !isDecided()) {
            engine.timers.set(this, wakeAt);
        }
        return isDecided();
    }

    /** Forgets a call whose caller has stopped waiting, and gives back a handle other than the one that it {@code got}. */
    void end(@Nullable LockHandle got) {
        decide(CancellationException::new);
        Handle made = handle;
        if (made != null && made != got) {
            made.ownership.giveUp(false);
        }
        delivered = true;
        engine.calls.remove(this);
    }

    /** Ends a blocking call whose thread was interrupted, whether or not it has begun. */
    void interrupt() {
        String key = nextKey();
        Supplier<RuntimeException> interrupted = () ->
                new LockInterruptedException(key, Arguments.quote(key) + " not acquired: the thread was interrupted");
        if (hasQueued) {
            end(null);
        }
        failure = interrupted;
    }

    /** Is called by a queue, with the grant of a key that this call waits for or tries. */
    void take(Hold hold, @Nullable Conflict lastSeen) {
        if (ahead != null && !hold.key().equals(nextKey())) {
            ahead.granted(hold);
            return;
        }
        for (Hold next = hold; next != null; ) {
            taken.add(next);
            Lookahead.Try tried = ahead == null ? null : ahead.reach(nextKey());
            next = tried == null ? null : tried.hold;
            queue = tried == null || next != null ? null : tried.queue;
        }
        foundFree = lastSeen == null;
        if (lastSeen != null) {
            earlierConflict = lastSeen;
        }
        if (queue == null) {
            wake();
        }
    }

    /** Is called when a hold that it has taken was renewed or lost. */
    void holdChanged() {
        if (taken.size() == request.keys().size()) {
            wake();
        }
    }

    void wake() {
        Runnable asynchronous = driver;
        CompletableFuture<Boolean> current = signal;
        engine.guard.after(asynchronous == null ? () -> current.complete(true) : () -> dispatch(asynchronous));
    }

    void refuse(Throwable refusal) {
        RuntimeException refused = refusal instanceof UnsupportedOperationException unsupported
                ? unsupported
                : storeFailure(": the store refused: " + refusal.getMessage(), refusal, engine.now());
        fail(() -> refused);
    }

    /** Ends the call, unless it has ended: it leaves its queue and keeps nothing. */
    void fail(Supplier<RuntimeException> reason) {
        decide(reason);
        wake();
    }

    String nextKey() {
        return request.keys().get(Math.min(taken.size(), request.keys().size() - 1));
    }

    boolean hasTaken(String key) {
        return taken.stream().anyMatch(hold -> hold.key().equals(key));
    }

    /** Starts again from the first key, since the repair has given back all that was not handed out. */
    void repair(long now, long resumeAt) {
        taken.clear();
        queue = null;
        if (ahead != null) {
            ahead.retire();
        }
        if (!isDecided() && now - timeoutAt < 0) {
            enqueue(true, now);
        }
        engine.timers.set(
                this, resumeAt + TimerQueue.SOON); // not at once, or its next throw would start the next repair
    }

    @Override
    void fire(long now) {
        wake();
    }

    private void dispatch(Runnable asynchronous) {
        if (!driverQueued) {
            driverQueued = true;
            try {
                engine.environment.futures().execute(asynchronous);
            } catch (Throwable e) {
                driverQueued = false;
                throw e;
            }
        }
    }

    private void proceed(long now) {
        if (taken.size() == request.keys().size()) {
            if (areAll(hold -> hold.isFresh(now))) {
                open(now);
                return;
            }
            if (areAll(hold -> hold.isLive(now))) {
                awaitRenewals(now);
                return;
            }
            giveBack(now); // a grant is never handed out past its deadline: start again
        }
        boolean timeLeft = now - timeoutAt < 0;
        if (ahead != null) {
            giveWay(ahead, timeLeft, now);
        }
        LocalQueue waitingIn = queue;
        if (waitingIn == null && (now - bound < 0 || !hasQueued)) {
            askForNext(timeLeft, now);
        } else if (!timeLeft) {
            failIfDecided(waitingIn, now);
        }
        wakeAt = timeLeft ? timeoutAt : bound;
        if (ahead != null && !ahead.isEmpty() && queue != null) {
            queue.line.wakeOnNews(this);
            wakeAt = TimerQueue.earlier(wakeAt, ahead.patientUntil());
        }
    }

    private boolean areAll(Predicate<Hold> condition) {
        for (Hold hold : taken) {
            if (!condition.test(hold)) {
                return false;
            }
        }
        return true;
    }

    /** Gives back what is held out of order behind a busy key, and has a try that met one wait for it instead. */
    private void giveWay(Lookahead tries, boolean timeLeft, long now) {
        LocalQueue next = queue;
        boolean busy = next != null && next.conflict() != null;
        tries.giveWay(busy || now - tries.patientUntil() >= 0, this::keep, now);
        if (next != null && busy && timeLeft && !next.line.waits) {
            earlierConflict = next.conflict();
            queue = null;
            keep(next.remove(this));
        }
    }

    private void askForNext(boolean waits, long now) {
        long step = foundFree ? now - queuedAt : 0;
        List<String> keys = request.keys();
        boolean sweeps = ahead != null && taken.size() + 1 < keys.size() && !engine.lines.isInUse(nextKey());
        enqueue(waits, now);
        if (ahead != null && sweeps) {
            ahead.sweep(keys.subList(taken.size() + 1, keys.size()), step, timeoutAt, now);
        }
    }

    /** Waits with all its keys, because a pause or an outage has left one of them too little of its lease. */
    private void awaitRenewals(long now) {
        wakeAt = bound;
        if (now - bound >= 0) {
            LockException outcome = storeFailure(": the store did not confirm the grant in time", null, now);
            decide(() -> outcome);
        }
    }

    private void enqueue(boolean waits, long now) {
        hasQueued = true;
        queuedAt = now;
        LocalQueue joined = engine.lines.of(nextKey(), waits).queueFor(request);
        queue = joined;
        joined.add(this, timeoutAt, now);
    }

    private void failIfDecided(@Nullable LocalQueue waitingIn, long now) {
        Conflict conflict = waitingIn == null ? null : waitingIn.conflictFor(this, queuedAt, storeTimeout, now);
        Throwable trouble = waitingIn == null ? null : waitingIn.trouble();
        if (conflict == null && now - bound < 0) {
            return;
        }
        if (conflict == null && trouble == null && (waitingIn == null || now - queuedAt < storeTimeout)) {
            conflict = earlierConflict; // waiting for earlier keys used up the time, and the store is not at fault
        }
        LockException outcome;
        if (conflict == null) {
            Throwable latest = engine.links.lastFailure(); // the queue's own may be from before the real cause showed
            Throwable cause = latest != null ? latest : trouble;
            outcome = storeFailure(": " + EngineState.trouble(cause), cause, now);
        } else {
            String cycle = caller == null ? "" : engine.deadlocks.describe(caller);
            outcome =
                    new LockTimeoutException(nextKey(), notAcquired(timeoutAt) + ": " + conflict.describe(now) + cycle);
            engine.events.emit(Kind.TIMED_OUT, request, now - start, 0, outcome);
        }
        decide(() -> outcome);
    }

    private void decide(Supplier<RuntimeException> reason) {
        if (isDecided()) {
            return;
        }
        failure = reason;
        stopWaiting();
        LocalQueue waitingIn = queue;
        queue = null;
        if (waitingIn != null) {
            keep(waitingIn.remove(this));
        }
        if (ahead != null) {
            ahead.giveUp(this::keep, engine.now());
        }
        giveBack(engine.now());
    }

    private LockException storeFailure(String reason, @Nullable Throwable cause, long now) {
        LockException outcome =
                new LockStoreException(nextKey(), notAcquired(TimerQueue.earlier(now, bound)) + reason, cause);
        engine.events.emit(Kind.STORE_ERROR, request, now - start, 0, outcome);
        return outcome;
    }

    private String notAcquired(long by) {
        return Arguments.quote(nextKey()) + " not acquired in " + Words.ofNanos(by - start) + " on "
                + engine.links.name();
    }

    private void open(long now) {
        taken.forEach(hold -> hold.open(reentrant, now));
        handOut(taken, now - start, now);
        stopWaiting();
    }

    private void handOut(List<Hold> holds, long waited, long now) {
        Handle made = new Handle(engine, this, holds, waited, now);
        made.ownership.attach();
        ownership = made.ownership;
        handle = made;
        made.ownership.abandoned = false;
    }

    private void stopWaiting() {
        engine.calls.decided();
        if (caller != null) {
            engine.deadlocks.decided(caller);
        }
        engine.timers.cancel(this);
    }

    private void giveBack(long now) {
        List<Hold> holds = List.copyOf(taken);
        taken.clear();
        holds.forEach(hold -> keep(hold.discard(now)));
    }

    private void keep(@Nullable Departure departure) {
        if (departure != null) {
            departures.add(departure);
        }
    }
}
