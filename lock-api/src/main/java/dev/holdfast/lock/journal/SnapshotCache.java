package dev.holdfast.lock.journal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;

/** The latest snapshots of the keys in use, for their next writes to carry. Any may be stale or missing. Thread-safe. */
final class SnapshotCache {
    private static final int MAX_KEYS = 1_024;
    private static final long MAX_CHARS = 4_000_000;

    private final ReentrantLock mutex = new ReentrantLock();

    @GuardedBy("mutex")
    private final Map<String, Snapshot> byKey = new LinkedHashMap<>();

    @GuardedBy("mutex")
    private long chars;

    void put(String key, Snapshot snapshot) {
        mutex.lock();
        try {
            take(key);
            for (Iterator<Snapshot> oldest = byKey.values().iterator();
                    byKey.size() >= MAX_KEYS || chars > MAX_CHARS; ) {
                chars -= oldest.next().claims().length();
                oldest.remove();
            }
            byKey.put(key, snapshot);
            chars += snapshot.claims().length();
        } finally {
            mutex.unlock();
        }
    }

    Snapshot take(String key) {
        mutex.lock();
        try {
            Snapshot snapshot = Objects.requireNonNullElse(byKey.remove(key), Snapshot.NONE);
            chars -= snapshot.claims().length();
            return snapshot;
        } finally {
            mutex.unlock();
        }
    }
}
