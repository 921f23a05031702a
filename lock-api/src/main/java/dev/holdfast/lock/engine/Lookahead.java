package dev.holdfast.lock.engine;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A call's tries at the keys behind its next one, which make free keys cost one round trip together.
 *
 * <p>A try never waits, and what it finds busy is only asked for again in its turn. All that was taken out of order is
 * given back as soon as a key before it turns out to be busy or stays unanswered, so calls still wait in sorted order.
 */
final class Lookahead {
    /** A call with less time than this could not outwait another that has tried its keys, and both might fail. */
    private static final long TIME_TO_GIVE_WAY = 250 * EngineState.MILLISECOND;

    private final EngineState engine;
    private final Call call;
    /** By key, in the request's order. */
    private final Map<String, Try> tries = new LinkedHashMap<>();
    /** How many keys the next sweep may try. It starts again from none after a miss, which bounds the wasted work. */
    private int stride = Integer.MAX_VALUE;

    private long movedAt;

    /** One key's queue, and its hold once that has come. */
    static final class Try {
        final LocalQueue queue;

        @Nullable
        Hold hold;

        /** Whether a key before it was busy, so that its hold must go back. */
        private boolean unwanted;

        private Try(LocalQueue queue) {
            this.queue = queue;
        }
    }

    Lookahead(EngineState engine, Call call, long now) {
        this.engine = engine;
        this.call = call;
        this.movedAt = now;
    }

    boolean isEmpty() {
        return tries.isEmpty();
    }

    /** Returns when the tries are given up, unless a key has been taken by then. */
    long patientUntil() {
        return movedAt + engine.storeTimeout(call.request);
    }

    /**
     * Tries the first of {@code keys} that this client has no other use for.
     *
     * @param step how long the last key took if it was free, or 0
     */
    void sweep(List<String> keys, long step, long timeoutAt, long now) {
        // A minimum hold begins with the grant, and would outlast a client that died before giving it back.
        boolean risky = timeoutAt - now < TIME_TO_GIVE_WAY
                || !call.request.minimumHold().isZero();
        if (risky && step <= (call.bound() - now) / 4 / keys.size()) {
            return; // there is time to take them one by one
        }
        movedAt = now;
        for (String key : keys.subList(0, Math.min(stride, keys.size()))) {
            if (engine.lines.isInUse(key)) {
                break;
            }
            LocalQueue queue = engine.lines.of(key, false).queueFor(call.request);
            tries.put(key, new Try(queue));
            queue.add(call, timeoutAt, now);
        }
        stride = 2 * Math.min(stride, keys.size()) + 1;
    }

    void granted(Hold hold) {
        Try tried = Objects.requireNonNull(tries.get(hold.key()));
        tried.hold = hold;
        if (tried.unwanted) {
            call.wake();
        }
    }

    /** Hands over the try at a key that has become the call's next, if there is one. */
    @Nullable
    Try reach(String key) {
        movedAt = engine.now();
        return tries.remove(key);
    }

    /**
     * Gives up the tries from the first that met a conflict on, or {@code all} of them. One that is unanswered stays until
     * its answer or {@link #patientUntil}: a leave that finds no claim costs the store a record against a late join.
     */
    void giveWay(boolean all, Consumer<@Nullable Departure> departures, long now) {
        boolean missed = all;
        for (Iterator<Try> each = tries.values().iterator(); each.hasNext(); ) {
            Try next = each.next();
            boolean busy = next.hold == null && next.queue.conflict() != null;
            missed |= busy || next.unwanted;
            next.unwanted = missed;
            if (missed && (busy || next.hold != null || now - patientUntil() >= 0)) {
                each.remove();
                departures.accept(drop(next, now));
            }
        }
        stride = missed ? 0 : stride;
    }

    /** Gives up every try, answered or not. */
    void giveUp(Consumer<@Nullable Departure> departures, long now) {
        tries.values().forEach(each -> departures.accept(drop(each, now)));
        tries.clear();
    }

    /** Forgets the tries, which a repair has taken over. */
    void retire() {
        tries.clear();
    }

    private @Nullable Departure drop(Try tried, long now) {
        return tried.hold == null ? tried.queue.remove(call) : tried.hold.discard(now);
    }
}
