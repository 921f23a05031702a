package dev.holdfast.lock.engine;

import static dev.holdfast.lock.engine.EngineState.MILLISECOND;

import dev.holdfast.lock.LockRequest;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * One client's calls on one key, in the order of their arrival, and the few places that they have in the store's line.
 *
 * <p>Neighbours that ask the same of the store form a {@link LocalQueue}. Only the front of the line has claims. A queue
 * gets its first when every call ahead of it has one that will serve it, which keeps the order; and the claims that wait
 * are bounded in number, so that the store's work does not depend on how many calls do.
 */
final class KeyLine extends TimerQueue.Item {
    /** The most claims that wait in the store's line for calls that share them. */
    private static final int PLACES = 32;
    /** The same for calls that have one each: under strict order, and those that only try. */
    private static final int OWN_PLACES = 512;
    /** A store that answers at once has each join make the next. Beyond this depth the timer goes on with them. */
    private static final int NESTED_JOINS = 16;

    final String key;
    final boolean waits;
    /** Whether neighbours may share claims. */
    final boolean shares;
    /** What the calls that have no place yet are waiting behind. */
    final Outlook outlook = new Outlook();

    private final EngineState engine;
    private final AtomicInteger joinsOnStacks = new AtomicInteger();
    /** The queues in which calls wait. */
    private final Set<LocalQueue> queues = new LinkedHashSet<>(2);
    /** The one that a new call may join, which need not have a call that waits. */
    private @Nullable LocalQueue last;
    /** Calls that must learn whether the key is busy: they are past their timeout, or hold later keys on trial. */
    private @Nullable Set<Call> curious;

    private int calls;
    private int places;
    private int failures;
    private boolean paused;

    KeyLine(EngineState engine, String key, boolean waits) {
        this.engine = engine;
        this.key = key;
        this.waits = waits;
        this.shares = waits && !engine.settings.strictOrder();
    }

    /** Returns the pause after the given number of failures in a row: from 5 ms, doubling to 160 ms. */
    static long backOff(int failures) {
        return (5 * MILLISECOND) << Math.min(failures - 1, 5);
    }

    /** Returns the queue at the back of the line, for a call that is about to be added to it. */
    LocalQueue queueFor(LockRequest request) {
        // Before a lazy start is over, the store has not said which requests it refuses.
        LocalQueue queue =
                shares && engine.links.current() != null && last != null && last.hasTermsOf(request) ? last : null;
        last = queue != null ? queue : new LocalQueue(engine, this, request);
        queues.add(last);
        calls++;
        return last;
    }

    LocalQueue front() {
        return queues.iterator().next();
    }

    int calls() {
        return calls;
    }

    void countPlaces(int change) {
        places += change;
    }

    /** Is called after any change to a queue's calls or claims. */
    void changed(LocalQueue queue) {
        if (queue.isEmpty()) {
            queues.remove(queue);
            if (queue == last && !queue.hasGrants()) {
                last = null;
            }
        }
        advance();
    }

    /** Makes the claims that the front of the line lacks. */
    void advance() {
        if (queues.isEmpty()) {
            engine.timers.cancel(this);
            paused = false;
            if (last == null) {
                engine.lines.remove(this);
            }
            return;
        }
        if (!paused && joinsOnStacks.get() >= NESTED_JOINS) {
            pauseUntil(engine.now() + 1);
        }
        for (LocalQueue queue : queues) {
            while (queue.wantsPlace() && mayJoin(queue)) {
                LiveClaim joining = queue.newClaim();
                engine.guard.after(() -> sendJoin(joining));
            }
            if (!queue.isPlaced() || isFull()) {
                return;
            }
        }
    }

    /** Returns whether a queue that has its turn to make a claim may do so now. */
    boolean mayJoin(LocalQueue queue) {
        if (paused || isFull() || engine.lines.isRepairing() || engine.links.current() == null) {
            return false;
        }
        return engine.departures.ahead(key, queue.number()) == null;
    }

    /** Returns why a queue that has no claim cannot make one, if a failure is known. */
    @Nullable
    Throwable trouble(LocalQueue queue) {
        Departure ahead = engine.departures.ahead(key, queue.number());
        Throwable trouble = ahead == null ? null : ahead.failure();
        trouble = outlook.trouble == null ? trouble : outlook.trouble;
        return trouble == null ? engine.links.trouble() : trouble;
    }

    void answered() {
        failures = 0;
        outlook.trouble = null;
    }

    /** Backs off after a queue's claim failed. Those behind it give up their places, or they would overtake it. */
    void failed(LocalQueue queue, @Nullable Throwable failure) {
        outlook.trouble = failure;
        if (!paused) {
            pauseUntil(engine.now() + backOff(++failures));
        }
        boolean behind = false;
        for (LocalQueue other : queues) {
            if (behind && (!waits || !other.withdrawAll())) {
                break;
            }
            behind |= other == queue;
        }
    }

    void pauseUntil(long time) {
        paused = true;
        engine.timers.set(this, time);
    }

    void retire() {
        queues.clear();
        last = null;
        curious = null;
    }

    void relink() {
        answered();
        List.copyOf(queues).forEach(LocalQueue::withdrawAll);
        advance();
    }

    /** Has a call woken as soon as it is known what is ahead of it. */
    void wakeOnNews(Call call) {
        if (curious == null) {
            curious = new LinkedHashSet<>();
        }
        curious.add(call);
    }

    /** Is called when a call has left its queue. */
    void forget(Call call) {
        calls--;
        if (curious != null && curious.remove(call) && curious.isEmpty()) {
            curious = null;
        }
    }

    void wakeCurious() {
        if (curious != null) {
            curious.forEach(Call::wake);
            curious = null;
        }
    }

    @Override
    void fire(long now) {
        paused = false;
        advance();
    }

    private void sendJoin(LiveClaim joining) {
        joinsOnStacks.incrementAndGet();
        try {
            joining.sendJoin();
        } finally {
            joinsOnStacks.decrementAndGet();
        }
    }

    private boolean isFull() {
        return places >= (shares ? PLACES : OWN_PLACES);
    }
}
