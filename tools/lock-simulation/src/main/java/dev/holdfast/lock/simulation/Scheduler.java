package dev.holdfast.lock.simulation;

import java.util.PriorityQueue;

/**
 * True time, in nanoseconds, and what happens next. A whole run is on one thread, which takes events in order.
 *
 * <p>A simulated thread that blocks runs the events of the others from inside its wait. Two such waits could only end in
 * the reverse order of their beginning, so there is one at a time, and whoever finds it taken calls the async API.
 * The recipes have none, so their callers are {@link Fiber}s.
 */
final class Scheduler {
    static final long MICROSECOND = 1_000;
    static final long MILLISECOND = 1_000_000;
    static final long SECOND = 1_000_000_000;

    private static final int MAX_EVENTS = 2_000_000;

    private final PriorityQueue<Event> events = new PriorityQueue<>(64);
    private long now;
    private long order;
    private int steps;
    private long digest;

    /** Whether a blocking call is on the stack. */
    boolean blocked;
    /** Whether a thread has been stopped on its way into the store. */
    boolean preempted;

    private record Event(long time, long order, Runnable task) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(order, other.order);
        }
    }

    long now() {
        return now;
    }

    int steps() {
        return steps;
    }

    /** Returns a hash of the times of all events so far, which tells whether two runs were the same. */
    long digest() {
        return digest;
    }

    void at(long time, Runnable task) {
        events.add(new Event(Math.max(time, now), ++order, task));
    }

    void after(long delay, Runnable task) {
        at(now + delay, task);
    }

    /** Runs the next event, and returns false if there is none. */
    boolean step() {
        Event next = events.poll();
        if (next == null) {
            return false;
        }
        if (++steps > MAX_EVENTS) {
            throw new IllegalStateException("still busy after " + MAX_EVENTS + " events");
        }
        now = next.time;
        digest = digest * 31 + now;
        next.task.run();
        return true;
    }

    /** Lets everything else run for {@code time}. */
    void runFor(long time) {
        long end = now + time;
        at(end, () -> {});
        while (now < end) {
            step();
        }
    }

    boolean mayBlock() {
        return !blocked && !preempted;
    }
}
