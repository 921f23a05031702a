package dev.holdfast.lock.benchmarks;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** Counts holders in and out of their keys. A key has room for one writer, for its permits, or for all readers. */
final class Witness {
    private static final int ROOM = 1_024;

    private final Map<String, AtomicInteger> taken = new ConcurrentHashMap<>();

    void enter(Workload.Turn turn) {
        count(turn, 1);
    }

    void leave(Workload.Turn turn) {
        count(turn, -1);
    }

    private void count(Workload.Turn turn, int sign) {
        int size = switch (turn.mode()) {
            case EXCLUSIVE -> ROOM;
            case PERMIT -> ROOM / Workload.PERMIT_LIMIT;
            case SHARED -> 1;
        };
        for (int i = 0; i < turn.keys().size(); i++) { // an iterator would count as the lock's allocation
            String key = turn.keys().get(i);
            if (taken.computeIfAbsent(key, unused -> new AtomicInteger()).addAndGet(sign * size) > ROOM) {
                throw new IllegalStateException("conflicting holders of " + key);
            }
        }
    }
}
