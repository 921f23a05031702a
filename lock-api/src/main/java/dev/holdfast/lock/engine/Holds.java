package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Arguments;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The holds that callers have, and the rules for re-entering them. */
final class Holds {
    private final Guard guard;
    /** Oldest first. */
    private final Set<Hold> live = new LinkedHashSet<>();

    /** By thread and key. A thread that has none has no entry. */
    private final Map<Thread, Map<String, Hold>> reentrant = new HashMap<>();
    /** Re-entering a lost hold throws, for as long as a handle on it is open and within somebody's reach. */
    private final Map<Holder, Lost> lost = new HashMap<>();

    private final ReferenceQueue<Hold> unreachable = new ReferenceQueue<>();
    private @Nullable CompletableFuture<Boolean> drained;

    private record Holder(Thread thread, String key) {}

    private static final class Lost extends WeakReference<Hold> {
        final Holder holder;

        Lost(Hold hold, Holder holder, ReferenceQueue<Hold> queue) {
            super(hold, queue);
            this.holder = holder;
        }
    }

    Holds(Guard guard) {
        this.guard = guard;
    }

    void add(Hold hold) {
        live.add(hold);
        Thread thread = hold.thread();
        if (thread != null) {
            reentrant.computeIfAbsent(thread, first -> new HashMap<>(2)).put(hold.key(), hold);
        }
    }

    void markLost(Hold hold) {
        Thread thread = hold.thread();
        if (thread != null) {
            Holder holder = new Holder(thread, hold.key());
            lost.put(holder, new Lost(hold, holder, unreachable));
        }
        remove(hold);
    }

    void remove(Hold hold) {
        live.remove(hold);
        Thread thread = hold.thread();
        if (thread != null) {
            Map<String, Hold> own = reentrant.get(thread);
            if (own != null && own.remove(hold.key(), hold) && own.isEmpty()) {
                reentrant.remove(thread);
            }
            if (!lost.isEmpty()) {
                lostBy(new Holder(thread, hold.key()));
            }
        }
        signalIfDrained();
    }

    Set<Hold> live() {
        return live;
    }

    /** Returns a future that completes when no live hold is left. No new one may be added after this call. */
    CompletableFuture<Boolean> whenDrained() {
        if (drained == null) {
            drained = live.isEmpty() ? EngineState.DONE : new CompletableFuture<>();
        }
        return drained;
    }

    void forgetUnreachable() {
        for (Reference<? extends Hold> gone = unreachable.poll(); gone != null; gone = unreachable.poll()) {
            lost.remove(((Lost) gone).holder, gone);
        }
    }

    void repair(Collection<LiveClaim> claims) {
        live.clear();
        reentrant.clear();
        claims.stream()
                .flatMap(claim -> claim.grant.holds.stream())
                .sorted(Comparator.comparing(hold -> hold.since, (a, b) -> Long.signum(a - b)))
                .forEach(this::add);
        signalIfDrained();
    }

    /** Returns a thread's live holds, by key. */
    Map<String, Hold> of(Thread thread) {
        return reentrant.getOrDefault(thread, Map.of());
    }

    /** Returns what a thread holds of a request's keys. */
    List<Hold> heldBy(Thread thread, LockRequest request) {
        List<Hold> held = new ArrayList<>(0);
        for (String key : request.keys()) {
            Hold hold = of(thread).get(key);
            hold = hold == null && !lost.isEmpty() ? lostBy(new Holder(thread, key)) : hold;
            if (hold != null && hold.isOwned()) {
                held.add(hold);
            }
        }
        return held;
    }

    /** Returns why a request may not re-enter what its thread holds, or null if it may. */
    static @Nullable RuntimeException refusal(List<Hold> held, LockRequest request, long now) {
        for (Hold hold : held) {
            RuntimeException refusal = refusal(hold, request, now);
            if (refusal != null) {
                return refusal;
            }
        }
        return held.isEmpty() || held.size() == request.keys().size()
                ? null
                : refusal(held.get(0), "taking the rest of an allOf could deadlock. Take all the keys at once");
    }

    private static @Nullable RuntimeException refusal(Hold hold, LockRequest request, long now) {
        hold.checkTime(now);
        LockLostException loss = hold.loss();
        if (loss != null) {
            return Handle.again(loss);
        }
        LockRequest terms = hold.request;
        if (terms.mode() == LockMode.SHARED && request.mode() == LockMode.EXCLUSIVE) {
            return refusal(hold, "going from shared to exclusive could deadlock. Release it first");
        }
        boolean hasLimits =
                request.maximumHold().isPresent() || !request.minimumHold().isZero();
        boolean sameLimits = request.maximumHold().equals(terms.maximumHold())
                && request.minimumHold().equals(terms.minimumHold());
        return hasLimits && !sameLimits ? refusal(hold, "re-entry cannot change its holdAtMost or holdAtLeast") : null;
    }

    private static IllegalStateException refusal(Hold hold, String reason) {
        return new IllegalStateException(
                "This thread holds " + Arguments.quote(hold.key()) + " already, and " + reason);
    }

    /** Returns a holder's lost hold, or forgets it if nobody has it any more. */
    private @Nullable Hold lostBy(Holder holder) {
        Lost entry = lost.get(holder);
        Hold hold = entry == null ? null : entry.get();
        if (hold != null && hold.isOwned()) {
            return hold;
        }
        lost.remove(holder);
        return null;
    }

    private void signalIfDrained() {
        CompletableFuture<Boolean> signal = drained;
        if (signal != null && live.isEmpty()) {
            guard.after(() -> signal.complete(true));
        }
    }
}
