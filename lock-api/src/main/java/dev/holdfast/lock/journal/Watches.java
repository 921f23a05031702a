package dev.holdfast.lock.journal;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Line;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;

/**
 * The claims of this client that wait, by key, and when each key should next be read.
 *
 * <p>A key is read at once while one of its claims is next in line, and less often the longer the line has stood still.
 * A claim further back sleeps for half the time that the line, at its last pace, needs to reach it. So a store that
 * slows down is asked less. While the store tells of freed keys, one that it has not named is read only rarely. All of this is for speed: a waiter's heartbeat would learn of its grant too. One mutex guards
 * it all.
 */
final class Watches {
    private static final long LEAST_PER_PLACE = 1_000_000;
    private static final long MOST_PER_PLACE = 10_000_000;
    private static final long MOST_FOR_PLACES = 400_000_000;
    private static final long MOST_FOR_STILLNESS = 100_000_000;
    private static final long WHILE_SUBSCRIBED = 250_000_000;
    /** Keeps a client that waits for very many keys to 5,000 rows a second. */
    private static final long PER_KEY = 200_000;

    private final ReentrantLock mutex = new ReentrantLock();
    private final Runner runner;
    private final Runner.Worker poller;
    private final Runner.Worker subscriber;

    @GuardedBy("mutex")
    private final Map<String, Watch> byKey = new HashMap<>();

    @GuardedBy("mutex")
    private boolean subscribed;

    @GuardedBy("mutex")
    private boolean used;

    @GuardedBy("mutex")
    private long usedAt;

    /** A key to read, unless its row still has {@code version}. */
    record Due(String key, String id, long version) {}

    private static final class Watch {
        final Map<String, Claim> claims = new HashMap<>(2);
        final String id;
        long version;
        long lastToken;
        int waitersAhead;
        long perPlace = LEAST_PER_PLACE;
        long movedAt;
        long dueAt;
        /** Whether the key may have been freed since its row was last asked for. */
        boolean stale = true;

        Watch(String id, long now) {
            this.id = id;
            this.movedAt = now;
            this.dueAt = now;
        }
    }

    Watches(Runner runner, Runner.Worker poller, Runner.Worker subscriber) {
        this.runner = runner;
        this.poller = poller;
        this.subscriber = subscriber;
    }

    /** Starts to watch a claim that {@code row} has waiting. {@link #saw} must follow, for the same row. */
    void add(Claim claim, Journal.Row row) {
        mutex.lock();
        try {
            long now = runner.nanoTime();
            if (!used) {
                subscriber.wake();
            }
            used = true;
            usedAt = now;
            Watch watch = byKey.computeIfAbsent(claim.key(), key -> new Watch(row.id(), now));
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
            long now = runner.nanoTime();
            update(watch, line, wakeUps, now);
            if (watch.claims.isEmpty()) {
                byKey.remove(key);
            } else {
                plan(watch, now);
                poller.wake();
            }
        } finally {
            mutex.unlock();
        }
        return wakeUps;
    }

    private static void update(Watch watch, Line line, List<Runnable> wakeUps, long now) {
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

    @GuardedBy("mutex")
    private long plan(Watch watch, long now) {
        long stillness = Math.min(MOST_FOR_STILLNESS, (now - watch.movedAt) / 8);
        long pause = Math.min(MOST_FOR_PLACES, watch.waitersAhead * watch.perPlace)
                + (!subscribed ? stillness : watch.stale ? 0 : WHILE_SUBSCRIBED);
        watch.dueAt = now + Math.max(pause, byKey.size() * PER_KEY);
        return watch.dueAt;
    }

    /** Returns how long it is until a key is due. The poller is woken if that changes. */
    long nanosUntilDue() {
        mutex.lock();
        try {
            long now = runner.nanoTime();
            long wait = Long.MAX_VALUE;
            for (Watch watch : byKey.values()) {
                wait = Math.min(wait, watch.dueAt - now);
            }
            return wait;
        } finally {
            mutex.unlock();
        }
    }

    /** Returns the keys that are due, with those that nearly are. */
    List<Due> takeDue() {
        mutex.lock();
        try {
            long now = runner.nanoTime();
            List<Due> due = new ArrayList<>();
            byKey.forEach((key, watch) -> {
                long dueAt = watch.dueAt;
                if (dueAt - now <= (plan(watch, now) - now) / 2) {
                    due.add(new Due(key, watch.id, watch.version));
                    watch.stale = false;
                    plan(watch, now);
                } else {
                    watch.dueAt = dueAt;
                }
            });
            return due;
        } finally {
            mutex.unlock();
        }
    }

    /** Returns whether a claim has waited lately. If not, the subscriber is woken when one does. */
    boolean wasUsedWithin(long nanos) {
        mutex.lock();
        try {
            used = used && runner.nanoTime() - usedAt < nanos;
            return used;
        } finally {
            mutex.unlock();
        }
    }

    /** Hurries the keys whose rows have these ids, and all keys if the subscription is new. */
    void heard(Set<String> freed) {
        mutex.lock();
        try {
            boolean all = !subscribed;
            subscribed = true;
            hurry(watch -> all || freed.contains(watch.id));
        } finally {
            mutex.unlock();
        }
    }

    void unsubscribed() {
        mutex.lock();
        try {
            subscribed = false;
            hurry(watch -> true);
        } finally {
            mutex.unlock();
        }
    }

    @GuardedBy("mutex")
    private void hurry(Predicate<Watch> which) {
        long now = runner.nanoTime();
        for (Watch watch : byKey.values()) {
            if (which.test(watch)) {
                long dueAt = watch.dueAt;
                watch.stale = true;
                watch.dueAt = plan(watch, now) - dueAt < 0 ? watch.dueAt : dueAt;
                poller.wake();
            }
        }
    }
}
