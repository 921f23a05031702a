package dev.holdfast.lock.engine;

import java.util.TreeSet;

/**
 * Everything that an engine must do at some time, behind one alarm. The alarm moves only for an item that is earlier
 * than it, so a short hold wakes no thread. All of it runs under the guard.
 */
final class TimerQueue {
    static final long SOON = 5 * EngineState.MILLISECOND;

    private final Environment environment;
    private final TreeSet<Item> items =
            new TreeSet<>((a, b) -> a.due != b.due ? Long.signum(a.due - b.due) : Long.compare(a.order, b.order));
    private final Runnable ring;
    private long lastOrder;
    /** Items with an order up to this are not in the queue. */
    private long cleared;

    private boolean armed;
    private long alarm;

    /** Something with at most one due time. */
    abstract static class Item {
        private long due;
        /** Breaks ties. */
        private long order;

        /** Is called once the time has come. If it sets the item again, that must be for later than {@code now}. */
        abstract void fire(long now);
    }

    /** Makes a queue that also runs {@code chore} whenever the alarm rings. */
    TimerQueue(Environment environment, Guard guard, Runnable chore) {
        this.environment = environment;
        Runnable fireDue = () -> {
            fireDue();
            chore.run();
        };
        Runnable guarded = () -> guard.ring(fireDue);
        this.ring = () -> guard.survive(guarded);
    }

    static long earlier(long a, long b) {
        return a - b < 0 ? a : b;
    }

    static long later(long a, long b) {
        return a - b < 0 ? b : a;
    }

    void set(Item item, long due) {
        cancel(item);
        item.due = due;
        item.order = ++lastOrder;
        items.add(item);
        arm(due);
    }

    void setNoLaterThan(Item item, long due) {
        if (item.order <= cleared || due - item.due < 0) {
            set(item, due);
        }
    }

    void cancel(Item item) {
        if (item.order > cleared) {
            items.remove(item);
            item.order = 0;
        }
    }

    /** Drops every item, without walking a tree that a throw may have left half balanced. */
    void clear() {
        items.clear();
        cleared = lastOrder;
        armed = false;
    }

    /** Has the alarm ring by {@code due}. */
    void arm(long due) {
        if (!armed || due - alarm < 0) {
            environment.setAlarm(due, ring);
            armed = true;
            alarm = due;
        }
    }

    private void fireDue() {
        try {
            long now = environment.nanoTime();
            while (!items.isEmpty() && items.first().due - now <= 0) {
                Item item = items.first();
                cancel(item);
                item.fire(now);
            }
        } finally {
            armed = false;
        }
        if (!items.isEmpty()) {
            arm(items.first().due);
        }
    }
}
