package dev.holdfast.lock.engine;

import static java.util.stream.Collectors.joining;

import dev.holdfast.lock.LockEvent.Kind;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Arguments;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The engine's side of a {@link Handle}: the holds that one call got, one for each key.
 *
 * <p>A release has two halves. The first gives up the holds, after which {@link #isHeld} is false. The second, once the
 * store has answered or the store timeout has passed, settles for good whether the release was clean.
 */
final class Ownership {
    final List<Hold> holds;
    /** True until a call has made it its outcome, and again if a throw keeps it from its caller or ends its release. */
    volatile boolean abandoned = true;

    volatile List<StackWalker.StackFrame> site;

    private final EngineState engine;
    private final WeakReference<Handle> handle;
    private final LockRequest request;
    private final String thread;
    private final long waited;
    private final long since;

    private volatile boolean released;
    private volatile boolean settled;
    private volatile @Nullable LockLostException loss;
    private boolean lossTold;
    private boolean leakTold;
    private long releasedAt;
    private List<Departure> departures = List.of();
    /** Stands in for a departure where other readers keep the claim. */
    private CompletableFuture<Boolean> claimFound = EngineState.DONE;

    private @Nullable CompletableFuture<LockLostException> whenLost;

    Ownership(EngineState engine, Handle handle, Call call, List<Hold> holds, long waited, long now) {
        this.engine = engine;
        this.handle = new WeakReference<>(handle);
        this.request = call.request;
        this.thread = call.thread;
        this.site = call.site;
        this.holds = List.copyOf(holds);
        this.waited = waited;
        this.since = now;
    }

    void attach() {
        holds.forEach(hold -> hold.attach(this));
        engine.events.emit(Kind.ACQUIRED, request, waited, 0, null);
    }

    boolean isOpen() {
        return !released && !abandoned;
    }

    boolean isSettled() {
        return settled;
    }

    @Nullable
    LockLostException loss() {
        return loss;
    }

    long settleBy() {
        return releasedAt + engine.storeTimeout(request);
    }

    /** Is called without the guard. */
    boolean isHeld() {
        if (!isOpen() || loss != null) {
            return false;
        }
        long now = engine.now();
        for (Hold hold : holds) {
            if (!hold.isLive(now)) {
                // Decided under the guard, so that an answer that is being applied cannot turn false back into true.
                return engine.guard.get(() -> checkTime(engine.now()));
            }
        }
        return isOpen();
    }

    CompletableFuture<LockLostException> whenLost() {
        checkTime(engine.now());
        if (whenLost == null) {
            whenLost = loss == null ? new CompletableFuture<>() : CompletableFuture.completedFuture(loss);
        }
        return whenLost;
    }

    /** Asks the store about each hold, or about none if they are no longer held. */
    List<CompletableFuture<Boolean>> askStore() {
        long now = engine.now();
        return checkTime(now)
                ? holds.stream().map(hold -> hold.grant.confirm(now)).toList()
                : List.of();
    }

    /** Moves each hold's limit, and returns false if that came too late. */
    boolean extend(long limit) {
        long now = engine.now();
        boolean held = checkTime(now);
        if (held) {
            holds.forEach(hold -> hold.limitTo(now + limit));
        }
        return held;
    }

    /** Ends a hold whose key has had a later holder. */
    void supersede(Hold hold) {
        long now = engine.now();
        if (checkTime(now)) {
            hold.revoke("a later holder has read or written its memo", now);
        }
    }

    void lose(LockLostException lost) {
        if (lossTold) {
            return;
        }
        LockLostException first = loss == null ? lost : loss;
        loss = first;
        long now = engine.now();
        CompletableFuture<LockLostException> signal = whenLost;
        engine.errands.add(EngineState.DONE, now, engine.environment.losses(), () -> {
            if (signal != null) {
                signal.complete(first);
            }
        });
        lossTold = true;
        engine.events.emit(Kind.LOST, request, waited, now - since, first);
        engine.tell(() -> EngineState.LOSS_LOG.warn("{}", first.getMessage()));
    }

    void storeError(String key, String verb, @Nullable Throwable cause) {
        String message = Arguments.quote(key) + " not " + verb + " yet on " + engine.links.name() + ": "
                + EngineState.trouble(cause);
        engine.events.emit(
                Kind.STORE_ERROR, request, waited, engine.now() - since, new LockStoreException(key, message, cause));
    }

    /** Warns once if the caller has dropped its handle. The hold goes on: a service may keep a key for life that way. */
    void reportLeak() {
        if (!leakTold && isOpen() && handle.refersTo(null)) {
            leakTold = true;
            engine.tell(() -> EngineState.LOG.warn(
                    "The handle of {} was dropped without close(), so the key stays held until the lock is closed."
                            + " It was taken by thread {}{}",
                    request,
                    Arguments.quote(thread),
                    site.stream().map(frame -> "\n\tat " + frame).collect(joining())));
        }
    }

    /** Is the first half of a release; {@code used} is false if the caller went away before it got the handle. */
    CompletableFuture<Boolean> giveUp(boolean used) {
        if (!released) {
            long now = engine.now();
            checkTime(now);
            releasedAt = now;
            released = true;
            departures = new ArrayList<>(holds.size());
            for (Hold hold : holds) {
                Departure departure = hold.detach(this, used, now);
                if (departure != null) {
                    departures.add(departure);
                }
            }
            Hold first = holds.get(0);
            if (used && loss == null && !first.isOwned()) {
                claimFound = first.grant.confirmIfShared(now);
            }
            if ((departures.isEmpty() && claimFound.isDone()) || !used) {
                settle();
            }
        }
        return departures.isEmpty() ? claimFound : Departures.whenDone(departures);
    }

    void settle() {
        if (settled) {
            return;
        }
        if (!claimFound.getNow(true)) {
            foundGone(holds.get(0));
        }
        for (Departure departure : departures) {
            String key = departure.claim.key();
            if (departure.foundGone()) {
                foundGone(holds.get(Collections.binarySearch(request.keys(), key)));
            } else if (!departure.isConfirmed()) {
                departure.unsettle();
                if (departure.isOverdue(settleBy())) {
                    storeError(key, "released", departure.failure());
                }
            }
        }
        if (loss == null) {
            engine.events.emit(Kind.RELEASED, request, waited, releasedAt - since, null);
        }
        departures = List.of();
        claimFound = EngineState.DONE;
        settled = true;
    }

    private void foundGone(Hold hold) {
        lose(hold.lossBecause("at its release, the store no longer had it", null));
    }

    /** Notices a hold whose time has run out, and returns whether all are still held. */
    private boolean checkTime(long now) {
        for (int i = 0; i < holds.size() && isOpen(); i++) {
            Hold hold = holds.get(i);
            hold.checkTime(now);
            LockLostException lost = hold.loss();
            if (lost != null) {
                lose(lost);
            }
        }
        return isOpen() && loss == null;
    }
}
