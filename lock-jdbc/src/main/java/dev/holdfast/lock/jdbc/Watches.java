package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * The claims of this client that wait, by key, and when each key should next be read.
 *
 * <p>A key is read at once while one of its claims is next in line, and less often the longer the line has stood still.
 * A claim further back sleeps for half the time that the line, at its last pace, needs to reach it. So a database that
 * slows down is asked less. All of this is for speed: a waiter's heartbeat would learn of its grant too. One mutex guards
 * it all.
 */
final class Watches {
    private static final long LEAST_PER_PLACE = 1_000_000;
    private static final long MOST_PER_PLACE = 10_000_000;
    private static final long MOST_FOR_PLACES = 400_000_000;
    private static final long MOST_FOR_STILLNESS = 100_000_000;
    /** Keeps a client that waits for very many keys to 5,000 rows a second. */
    private static final long PER_KEY = 200_000;

    private final ReentrantLock mutex = new ReentrantLock();
    private final Condition changed = mutex.newCondition();
    private final Map<String, Watch> byKey = new HashMap<>();
    private boolean closed;

    /** A key to read, unless its row still has {@code version}. */
    record Due(String key, String id, long version) {}

    private static final class Watch {
        final Map<String, Claim> claims = new HashMap<>(2);
        final String id;
        long version;
        long lastToken;
        int waitersAhead;
        long perPlace = LEAST_PER_PLACE;
        long movedAt = System.nanoTime();
        long dueAt = movedAt;

        Watch(String id) {
            this.id = id;
        }
    }

    /** Starts to watch a claim that {@code row} has waiting. {@link #saw} must follow, for the same row. */
    void add(Claim claim, LineRow row) {
        mutex.lock();
        try {
            Watch watch = byKey.computeIfAbsent(claim.key(), key -> new Watch(row.id()));
            watch.claims.put(claim.id(), claim);
            watch.version = row.version(); // also if a crash has taken back a later one
        } finally {
            mutex.unlock();
        }
    }

    void remove(Claim claim) {
        mutex.lock();
        try {
            Watch watch = byKey.get(claim.key());
            if (watch != null && watch.claims.remove(claim.id()) != null && watch.claims.isEmpty()) {
                byKey.remove(claim.key());
            }
        } finally {
            mutex.unlock();
        }
    }

    /** Returns wake-ups for the claims that no longer wait in {@code line}, which is as of the row's last write. */
    List<Runnable> saw(String key, long version, Line line) {
        List<Runnable> wakeUps = new ArrayList<>(0);
        mutex.lock();
        try {
            Watch watch = byKey.get(key);
            if (watch == null || version < watch.version) {
                return wakeUps;
            }
            watch.version = version;
            update(watch, line, wakeUps);
            if (watch.claims.isEmpty()) {
                byKey.remove(key);
            } else {
                plan(watch, System.nanoTime());
                changed.signal();
            }
        } finally {
            mutex.unlock();
        }
        return wakeUps;
    }

    private static void update(Watch watch, Line line, List<Runnable> wakeUps) {
        Map<String, Claim> unseen = new HashMap<>(watch.claims);
        int waiters = 0;
        int first = Integer.MAX_VALUE;
        for (Line.Entry entry : line.entries()) {
            if (entry.token() == 0) {
                first = unseen.remove(entry.id()) != null ? Math.min(first, waiters) : first;
                waiters++;
            }
        }
        // A grant that was only read may rest on a write that a crash takes back, so its claim has to ask for it.
        watch.claims.keySet().removeAll(unseen.keySet());
        unseen.values().forEach(grantedOrGone -> wakeUps.add(grantedOrGone::recheck));
        long now = System.nanoTime();
        if (first < watch.waitersAhead) {
            long pace = (now - watch.movedAt) / (watch.waitersAhead - first);
            watch.perPlace = Math.max(LEAST_PER_PLACE, Math.min(MOST_PER_PLACE, pace / 2));
        }
        if (first != watch.waitersAhead || line.lastToken() != watch.lastToken) {
            watch.movedAt = now;
        }
        watch.waitersAhead = first;
        watch.lastToken = line.lastToken();
    }

    private long plan(Watch watch, long now) {
        long pause = Math.min(MOST_FOR_PLACES, watch.waitersAhead * watch.perPlace)
                + Math.min(MOST_FOR_STILLNESS, (now - watch.movedAt) / 8);
        watch.dueAt = now + Math.max(pause, byKey.size() * PER_KEY);
        return watch.dueAt;
    }

    /** Waits until some keys are due, and returns them with those that nearly are. Returns none once this is closed. */
    List<Due> awaitDue() throws InterruptedException {
        mutex.lock();
        try {
            while (!closed) {
                long now = System.nanoTime();
                long wait = Long.MAX_VALUE;
                for (Watch watch : byKey.values()) {
                    wait = Math.min(wait, watch.dueAt - now);
                }
                if (wait <= 0) {
                    return due(now);
                }
                changed.awaitNanos(wait);
            }
            return List.of();
        } finally {
            mutex.unlock();
        }
    }

    private List<Due> due(long now) {
        List<Due> due = new ArrayList<>();
        byKey.forEach((key, watch) -> {
            long dueAt = watch.dueAt;
            if (dueAt - now <= (plan(watch, now) - now) / 2) {
                due.add(new Due(key, watch.id, watch.version));
            } else {
                watch.dueAt = dueAt;
            }
        });
        return due;
    }

    void close() {
        mutex.lock();
        try {
            closed = true;
            byKey.clear();
            changed.signalAll();
        } finally {
            mutex.unlock();
        }
    }
}
