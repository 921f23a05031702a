package dev.holdfast.lock.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The context's {@link OncePerTick} methods, by name. Those of a lazy bean come late, so they can be listened for. */
final class Jobs {
    private final Map<String, TickRunner> byName = new TreeMap<>();
    private final List<Consumer<TickedMethod>> listeners = new ArrayList<>();

    /** Throws {@link IllegalArgumentException} if another method has the name. */
    synchronized TickRunner add(TickedMethod method, Class<?> type) {
        TickRunner known = byName.get(method.name);
        if (known != null) {
            throw new IllegalArgumentException("its name, \"" + method.name + "\", is also that of "
                    + known.method.method + ", so a tick of one would count for " + type.getSimpleName() + "'s too");
        }
        TickRunner runner = new TickRunner(method);
        byName.put(method.name, runner);
        listeners.forEach(listener -> listener.accept(method));
        return runner;
    }

    synchronized List<TickedMethod> all() {
        return byName.values().stream().map(runner -> runner.method).toList();
    }

    /** Tells of those that are there, and of each later one. */
    synchronized void forEach(Consumer<TickedMethod> listener) {
        listeners.add(listener);
        all().forEach(listener);
    }
}
