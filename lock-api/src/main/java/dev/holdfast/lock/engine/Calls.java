package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockException;
import dev.holdfast.lock.spi.Arguments;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The calls whose callers do not have an outcome yet, in the order of their arrival. */
final class Calls {
    private static final int MAX_WAITING = 250_000;
    /** Calls on keys with short lines get this many more, so that one crowded key does not shut out the rest. */
    private static final int RESERVE = 50_000;

    private static final int SHORT_LINE = 1_000;

    private final EngineState engine;
    private Set<Call> open = new LinkedHashSet<>();
    private int waiting;
    private volatile boolean closing;

    Calls(EngineState engine) {
        this.engine = engine;
    }

    /** Returns why a new call is refused, or null. One that re-enters does not wait. */
    @Nullable
    RuntimeException refusal(String key, boolean waits) {
        if (closing) {
            return closed(key);
        }
        boolean full = waits
                && waiting >= MAX_WAITING
                && (waiting >= MAX_WAITING + RESERVE || engine.lines.callsOn(key) >= SHORT_LINE);
        return full
                ? new LockException(
                        key,
                        Arguments.quote(key) + " not acquired: " + waiting + " calls wait already, the limit",
                        null)
                : null;
    }

    /** May be called without the guard. */
    void checkOpen(String key) {
        if (closing) {
            throw closed(Arguments.present("key", key));
        }
    }

    /** Fails the calls that wait, and all later ones. */
    void close() {
        closing = true;
        // Last first, so that no call is handed what an earlier one gives back.
        List<Call> calls = List.copyOf(open);
        for (int i = calls.size() - 1; i >= 0; i--) {
            String key = calls.get(i).nextKey();
            calls.get(i).fail(() -> closed(key));
        }
    }

    void add(Call call) {
        open.add(call);
        waiting++;
    }

    /** Is called once for each call that was added, when it has its outcome. */
    void decided() {
        waiting--;
    }

    void remove(Call call) {
        open.remove(call);
    }

    int waiting() {
        return waiting;
    }

    void wakeAll() {
        open.forEach(Call::wake);
    }

    void repair(long now, long resumeAt) {
        open = new LinkedHashSet<>(open.stream().filter(Call::isAwaited).toList());
        waiting = (int) open.stream().filter(call -> !call.isDecided()).count();
        open.forEach(call -> call.repair(now, resumeAt));
        if (closing) {
            close();
        }
    }

    private static IllegalStateException closed(String key) {
        return new IllegalStateException("The lock is closed, so " + Arguments.quote(key) + " is out of reach");
    }
}
