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
 * While the store tells of freed keys, a still one that it has not named is read only rarely. All of this is for speed: a
 * waiter's heartbeat would learn of its grant too. One mutex guards it all.
 */
final class Watches {
    private static final long MOST_FOR_STILLNESS = 100_000_000;
    private static final long AFTER_A_WRITE = 10_000_000;
    private static final long WHILE_SUBSCRIBED = 250_000_000;
    /** How long a key's pace is remembered for the client's next claim. */
    private static final long MEMORY = 1_000_000_000;
    /** Keeps a client that waits for very many keys to 5,000 rows a second. */
    private static final long PER_KEY = 200_000;

    private final ReentrantLock mutex = new ReentrantLock();
    private final Runner runner;
    private final Runner.Worker poller;
    private final Runner.Worker subscriber;

    @GuardedBy("mutex")
    private final Map<String, Watch> byKey = new HashMap<>();

    /** How many of those have a claim. */
    @GuardedBy("mutex")
    private int awaited;

    @GuardedBy("mutex")
    private boolean subscribed;

    @GuardedBy("mutex")
    private boolean used;

    @GuardedBy("mutex")
    private long usedAt;

    /** How long a quick read takes, and a quick durable write, or 0. */
    @GuardedBy("mutex")
    private long read;

    @GuardedBy("mutex")
    private long write;

    /** How long a call takes on average. */
    @GuardedBy("mutex")
    private long usual;

    /** A key to read, unless its row still has {@code version}. */
    record Due(String key, String id, long version) {}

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
            Watch watch = byKey.computeIfAbsent(claim.key(), key -> new Watch(row.id(), now));
            awaited += watch.claims.isEmpty() ? 1 : 0;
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
                awaited--;
            }
        } finally {
            mutex.unlock();
        }
    }

    /** Returns whether a join or a renewal would most likely find its claim waiting. */
    boolean expectsWait(Request.Kind kind, Claim claim) {
        mutex.lock();
        try {
            Watch watch = byKey.get(claim.key());
            return watch != null && watch.expectsWait(kind, claim, runner.nanoTime());
        } finally {
            mutex.unlock();
        }
    }

    /**
     * Returns the claims that no longer wait in {@code line}, which is as of the row's last write. They have to ask, since
     * a grant that was only read may rest on a write that a crash takes back.
     */
    List<Claim> saw(String key, long version, Line line) {
        mutex.lock();
        try {
            Watch watch = byKey.get(key);
            if (watch == null || version < watch.version) {
                return List.of();
            }
            watch.version = version;
            long now = runner.nanoTime();
            long dueAt = watch.dueAt;
            List<Claim> grantedOrGone = watch.update(line, now);
            awaited -= !grantedOrGone.isEmpty() && watch.claims.isEmpty() ? 1 : 0;
            if (plan(watch, now) - dueAt <= 0 || !watch.claims.isEmpty()) {
                poller.wake();
            }
            return grantedOrGone;
        } finally {
            mutex.unlock();
        }
    }

    /** Notes how long a read or a durable write took. */
    void timed(boolean isWrite, long nanos) {
        mutex.lock();
        try {
            write = isWrite ? nearTheLeast(write, nanos) : write;
            read = isWrite ? read : nearTheLeast(read, nanos);
            usual += (nanos - usual) / 8;
        } finally {
            mutex.unlock();
        }
    }

    private static long nearTheLeast(long known, long nanos) {
        return known == 0 || nanos < known ? nanos : known + Math.min(nanos - known, known) / 8;
    }

    @GuardedBy("mutex")
    private long plan(Watch watch, long now) {
        boolean still = watch.isStill(now);
        long pause = subscribed && still
                ? watch.stale ? 0 : WHILE_SUBSCRIBED
                : Math.min(MOST_FOR_STILLNESS, watch.stillFor(now) / 8);
        watch.dueAt = now
                + (watch.claims.isEmpty()
                        ? MEMORY
                        : Math.max(watch.sleep(Math.max(write + read, 2 * usual)) + pause, awaited * PER_KEY));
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

    /**
     * Returns the keys that are due, with those that nearly are. A read that finds a grant needs a write to confirm it, so
     * where writes cost little more, a claim that is about to be granted is put in {@code renewing} instead. A key that
     * is being written is not due, since the write brings its row.
     */
    List<Due> takeDue(Predicate<String> isBeingWritten, List<Claim> renewing) {
        mutex.lock();
        try {
            long now = runner.nanoTime();
            byKey.values().removeIf(watch -> watch.claims.isEmpty() && watch.dueAt - now <= 0);
            List<Due> due = new ArrayList<>();
            byKey.forEach((key, watch) -> {
                long dueAt = watch.dueAt;
                if (watch.claims.isEmpty() || dueAt - now > (plan(watch, now) - now) / 2) {
                    watch.dueAt = dueAt;
                } else if (isBeingWritten.test(key)) {
                    watch.dueAt = now + Math.max(4 * write, AFTER_A_WRITE); // its answer plans again
                } else if (watch.claims.size() == 1 && write < 2 * read && watch.triesRenewal(write, now)) {
                    renewing.addAll(watch.claims.values());
                    watch.dueAt = now + 4 * write; // its answer plans again
                } else {
                    due.add(new Due(key, watch.id, watch.version));
                    watch.stale = false;
                    plan(watch, now);
                    subscribeFor(watch, now);
                }
            });
            return due;
        } finally {
            mutex.unlock();
        }
    }

    /** A subscriber hears of every hand-over, which pays only at the front of a short line that stands still. */
    @GuardedBy("mutex")
    private void subscribeFor(Watch watch, long now) {
        if (watch.isNextOfFew() && watch.isStill(now)) {
            if (!used) {
                subscriber.wake();
            }
            used = true;
            usedAt = now;
        }
    }

    /** Returns whether a claim has lately had a use for a subscription. If not, the subscriber is woken when one has. */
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
            if (!watch.claims.isEmpty() && which.test(watch)) {
                long dueAt = watch.dueAt;
                watch.stale = true;
                watch.dueAt = plan(watch, now) - dueAt < 0 ? watch.dueAt : dueAt;
                poller.wake();
            }
        }
    }
}
