package dev.holdfast.lock.engine;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The {@link KeyLine}s of the keys that are in use: for each key, one of calls that wait and one of calls that only try. */
final class KeyLines {
    private final EngineState engine;
    private final Map<String, KeyLine> waiting = new HashMap<>();
    private final Map<String, KeyLine> trying = new HashMap<>();
    private boolean repairing;

    KeyLines(EngineState engine) {
        this.engine = engine;
    }

    KeyLine of(String key, boolean waits) {
        return (waits ? waiting : trying).computeIfAbsent(key, unused -> new KeyLine(engine, key, waits));
    }

    /** Returns whether a call of this client waits for a key, or is known to hold it. */
    boolean isInUse(String key) {
        return waiting.containsKey(key) || trying.containsKey(key);
    }

    int callsOn(String key) {
        KeyLine line = waiting.get(key);
        return line == null ? 0 : line.calls();
    }

    void remove(KeyLine line) {
        (line.waits ? waiting : trying).remove(line.key, line);
    }

    /** Lets the calls on a key go on, since a departure that held them back is over. */
    void advance(String key) {
        for (Map<String, KeyLine> lines : List.of(waiting, trying)) {
            KeyLine line = lines.get(key);
            if (line != null) {
                line.advance();
            }
        }
    }

    /** Moves every waiting claim to the link that is current. */
    void relink() {
        all().forEach(KeyLine::relink);
    }

    /** Returns whether claims must not be made now. */
    boolean isRepairing() {
        return repairing;
    }

    void clear() {
        repairing = true;
        waiting.clear();
        trying.clear();
    }

    void resume(long time) {
        all().forEach(line -> line.pauseUntil(time));
        repairing = false;
    }

    private List<KeyLine> all() {
        return Stream.concat(waiting.values().stream(), trying.values().stream())
                .toList();
    }
}
