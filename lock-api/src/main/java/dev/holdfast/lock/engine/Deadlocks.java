package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.Arguments;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Knows the blocking calls of threads that hold other keys, and so can name a cycle of them when one times out. It sees only
 * this client, and only holds that belong to a thread.
 */
final class Deadlocks {
    /** Keeps a timeout cheap, however many threads wait. */
    private static final int MAX_LOOKS = 10_000;

    private final Holds holds;
    private final Map<Thread, Call> nested = new LinkedHashMap<>();

    Deadlocks(Holds holds) {
        this.holds = holds;
    }

    void waiting(Thread thread, Call call) {
        if (!holds.of(thread).isEmpty() || call.request.keys().size() > 1) {
            nested.put(thread, call);
        }
    }

    void decided(Thread thread) {
        nested.remove(thread);
    }

    void repair() {
        nested.values().removeIf(call -> call.isDecided() || !call.isAwaited());
    }

    /** Returns the end of a timeout's message: the cycle that a thread's call is part of, or nothing. */
    String describe(Thread start) {
        Map<Thread, Thread> awaitedBy = new HashMap<>();
        Deque<Thread> open = new ArrayDeque<>(nested.containsKey(start) ? List.of(start) : List.of());
        for (int looks = 0; !open.isEmpty() && looks < MAX_LOOKS; looks += nested.size()) {
            Thread waiter = open.remove();
            Call call = callOf(waiter);
            for (Thread other : nested.keySet()) {
                if (isInTheWay(other, call) && awaitedBy.putIfAbsent(other, waiter) == null) {
                    if (other.equals(start)) {
                        return cycle(start, awaitedBy);
                    }
                    open.add(other);
                }
            }
        }
        return "";
    }

    private boolean isInTheWay(Thread thread, Call call) {
        Hold hold = holds.of(thread).get(call.nextKey());
        boolean bothRead =
                hold != null && hold.request.mode() == LockMode.SHARED && call.request.mode() == LockMode.SHARED;
        return (hold != null && !bothRead) || callOf(thread).hasTaken(call.nextKey());
    }

    private String cycle(Thread start, Map<Thread, Thread> awaitedBy) {
        Deque<String> steps = new ArrayDeque<>();
        Thread holder = start;
        do {
            Thread waiter = Objects.requireNonNull(awaitedBy.get(holder));
            steps.addFirst("thread " + Arguments.quote(callOf(waiter).thread) + " waits for "
                    + Arguments.quote(callOf(waiter).nextKey()) + ", which thread "
                    + Arguments.quote(callOf(holder).thread) + " holds");
            holder = waiter;
        } while (!holder.equals(start));
        return ". It is a deadlock: " + String.join("; ", steps);
    }

    private Call callOf(Thread thread) {
        return Objects.requireNonNull(nested.get(thread));
    }
}
