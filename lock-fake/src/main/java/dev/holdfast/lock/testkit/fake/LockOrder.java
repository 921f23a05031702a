package dev.holdfast.lock.testkit.fake;

import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Arguments;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Remembers in which order threads have taken keys, over all clients, and fails when an order closes a cycle. */
final class LockOrder {
    /** For each key, those that were asked for under it, and by which thread. */
    private final Map<Key, Map<Key, String>> later = new HashMap<>();

    private volatile boolean checked;
    private volatile @Nullable AssertionError first;

    private record Key(String namespace, String name) {}

    void check() {
        checked = true;
    }

    void beforeWaiting(String namespace, LockRequest request, Supplier<Set<String>> held) {
        if (checked) {
            Set<String> own = held.get();
            List<String> wanted =
                    request.keys().stream().filter(key -> !own.contains(key)).toList();
            for (int i = 0; i < wanted.size(); i++) {
                for (String before : i == 0 ? own : Set.of(wanted.get(i - 1))) {
                    add(new Key(namespace, before), new Key(namespace, wanted.get(i)));
                }
            }
        }
    }

    /** The code under test may have swallowed it, or had it on another thread. */
    void failAgain() {
        AssertionError failure = first;
        first = null;
        if (failure != null) {
            throw new AssertionError(failure.getMessage(), failure);
        }
    }

    private synchronized void add(Key held, Key wanted) {
        String step = "thread " + Arguments.quote(Thread.currentThread().getName()) + " asked for "
                + Arguments.quote(wanted.name) + " while it held " + Arguments.quote(held.name);
        List<String> back = path(wanted, held);
        if (!back.isEmpty()) {
            AssertionError failure = new AssertionError(
                    "Keys are taken in orders that could deadlock: " + String.join("; ", back) + "; and now " + step);
            first = first == null ? failure : first;
            throw failure;
        }
        later.computeIfAbsent(held, unused -> new LinkedHashMap<>()).putIfAbsent(wanted, step);
    }

    private List<String> path(Key from, Key to) {
        Map<Key, Key> cameFrom = new HashMap<>();
        Deque<Key> open = new ArrayDeque<>(List.of(from));
        while (!open.isEmpty() && !cameFrom.containsKey(to)) {
            Key key = open.remove();
            for (Key next : after(key).keySet()) {
                if (cameFrom.putIfAbsent(next, key) == null) {
                    open.add(next);
                }
            }
        }
        List<String> steps = new ArrayList<>();
        for (Key key = to, before = cameFrom.get(to); before != null; key = before, before = cameFrom.get(key)) {
            steps.add(0, Objects.requireNonNull(after(before).get(key)));
        }
        return steps;
    }

    private Map<Key, String> after(Key key) {
        return later.getOrDefault(key, Map.of());
    }
}
