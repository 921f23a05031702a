package dev.holdfast.lock.testkit.fake;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.lock.engine.Blocker;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The time of a fake store and of all its clients, in nanoseconds from zero.
 *
 * <p>One thread at a time moves it, holding {@code driver}, in steps that end at the next alarm or blocked call's
 * deadline. Before each step {@link #advance} lets other threads finish reacting to the last, or they would see the
 * clock leap as after a long pause. A callback has reacted when it returns; a woken call, when it next reads the clock,
 * which the engine does as it decides the call's outcome. Neither is awaited for longer than {@link #PATIENCE}.
 *
 * <p>The monitor guards the three maps. Nothing waits or calls out under it.
 */
final class FakeClock {
    private static final long PATIENCE = SECONDS.toNanos(1);
    private static final long TICK = MILLISECONDS.toNanos(10);

    private final ReentrantLock driver = new ReentrantLock();

    @GuardedBy("this")
    private final Map<Object, Alarm> alarms = new LinkedHashMap<>();

    @GuardedBy("this")
    private final Map<Thread, Blocked> blocked = new HashMap<>();
    /** Callbacks and woken threads, each with the real time at which it began to react. */
    @GuardedBy("this")
    private final Map<Object, Long> reacting = new HashMap<>();

    private volatile long now;
    /** The real time of the last tick. It is under {@code driver}. */
    private long lastTick = System.nanoTime();

    private record Alarm(Object owner, long time, Runnable task) {}

    private record Blocked(CompletableFuture<?> signal, long deadline) {}

    long now() {
        return now;
    }

    /** Is {@link #now()} for an engine. */
    synchronized long read() {
        reacting.remove(Thread.currentThread());
        return now;
    }

    synchronized void setAlarm(Object owner, long time, Runnable task) {
        alarms.put(owner, new Alarm(owner, time, task));
    }

    synchronized void clearAlarm(Object owner) {
        alarms.remove(owner);
    }

    /** Returns an executor whose tasks {@link #advance} waits for. */
    Executor watching(Executor executor) {
        return task -> {
            Object callback = new Object();
            beginReacting(callback);
            executor.execute(() -> {
                try {
                    task.run();
                } finally {
                    endReacting(callback);
                }
            });
        };
    }

    void advance(long nanos) {
        driver.lock();
        try {
            long target = now + nanos;
            do {
                while (othersAreReacting()) {
                    LockSupport.parkNanos(50_000);
                }
            } while (step(target));
        } finally {
            driver.unlock();
        }
    }

    void ringOverdue() {
        driver.lock();
        try {
            runTo(now);
        } finally {
            driver.unlock();
        }
    }

    /** Blocks a call, and keeps the clock running meanwhile. */
    void await(CompletableFuture<?> signal, long deadline) throws InterruptedException {
        block(new Blocked(signal, deadline));
        try {
            while (!signal.isDone() && now < deadline) {
                Blocker.await(signal, TICK);
                tick(signal, deadline);
            }
        } finally {
            unblock();
        }
    }

    /** Adds real time, once however many threads are blocked, and never so much that a slow machine costs a lease. */
    private void tick(CompletableFuture<?> signal, long deadline) {
        if (driver.tryLock()) {
            try {
                long real = System.nanoTime();
                if (!signal.isDone() && now < deadline) {
                    runTo(Math.min(deadline, now + Math.min(real - lastTick, 2 * TICK)));
                    lastTick = real;
                }
            } finally {
                driver.unlock();
            }
        }
    }

    private void runTo(long target) {
        boolean more = true;
        while (more) {
            more = step(target);
        }
    }

    /** Rings one alarm that is due, or else moves the clock. Returns false if there was nothing left to do. */
    private boolean step(long target) {
        Alarm due = takeDueAlarm();
        if (due != null) {
            due.task.run();
            return true;
        }
        return moveToward(target);
    }

    private synchronized @Nullable Alarm takeDueAlarm() {
        for (Alarm alarm : alarms.values()) {
            if (alarm.time <= now) {
                return alarms.remove(alarm.owner);
            }
        }
        return null;
    }

    private synchronized boolean moveToward(long target) {
        if (now >= target) {
            return false;
        }
        long next = target;
        for (Alarm alarm : alarms.values()) {
            next = Math.min(next, Math.max(now, alarm.time));
        }
        for (Blocked call : blocked.values()) {
            next = call.deadline > now ? Math.min(next, call.deadline) : next;
        }
        now = next;
        return true;
    }

    private synchronized boolean othersAreReacting() {
        long real = System.nanoTime();
        reacting.remove(Thread.currentThread());
        reacting.values().removeIf(since -> real - since > PATIENCE);
        return !reacting.isEmpty()
                || blocked.values().stream().anyMatch(call -> call.signal.isDone() || call.deadline <= now);
    }

    private synchronized void block(Blocked call) {
        reacting.remove(Thread.currentThread());
        blocked.put(Thread.currentThread(), call);
    }

    private synchronized void unblock() {
        blocked.remove(Thread.currentThread());
        beginReacting(Thread.currentThread());
    }

    private synchronized void beginReacting(Object who) {
        reacting.put(who, System.nanoTime());
    }

    private synchronized void endReacting(Object who) {
        reacting.remove(who);
    }
}
