package dev.holdfast.lock.simulation;

import dev.holdfast.lock.simulation.Tally.Kind;
import java.util.function.Supplier;

/**
 * Throws an {@link Error} into one client, as a full heap would: at each of its calls to the clock, the alarm, a pool or the
 * store, and so also half-way through a change. The engine reads the clock all over, which makes for many such places.
 */
final class Throwing {
    private final World world;
    private final Client client;
    private long until = -1;
    private int percent;
    /** Whether the running code is the engine's, called by the client's program or by one of its own threads. */
    private boolean exposed;
    /** Rings of the alarm that throws are still owed. A pause of the client puts them off, and the repair with them. */
    private int ringsOwed;

    /** When it last threw. */
    long lastAt = -1;

    static final class Thrown extends Error {
        private static final long serialVersionUID = 1;

        Thrown() {
            super("thrown on purpose", null, false, false);
        }
    }

    Throwing(World world, Client client) {
        this.world = world;
        this.client = client;
    }

    void begin(long end, int chance) {
        until = Math.max(until, end);
        percent = chance;
    }

    boolean hasStruck() {
        return lastAt >= 0;
    }

    boolean isRepairedBy(long time) {
        return lastAt < 0 || (ringsOwed == 0 && lastAt + world.scenario.lease() / 10 < time);
    }

    void maybe() {
        if (strikes()) {
            throw new Thrown();
        }
    }

    boolean strikes() {
        if (!exposed || client.closed || world.now() > until || !world.dice.percent(percent)) {
            return false;
        }
        world.tally.add(Kind.THROW);
        world.note(() -> "FAULT THROW in " + client.name);
        lastAt = world.now();
        ringsOwed++;
        client.at(world.now() + world.dice.upTo(world.scenario.lease() / 10), () -> {
            ringsOwed--;
            client.ringUnasked();
        });
        return true;
    }

    /** Runs a task of one of the client's own threads, which log what it throws. */
    void around(Runnable task) {
        try {
            exposed(() -> {
                task.run();
                return true;
            });
        } catch (Thrown expected) {
            // The thread goes on.
        }
    }

    /** Makes a call of the client's program, which may throw {@link Thrown}. */
    <T> T exposed(Supplier<T> call) {
        return with(true, call);
    }

    /** Runs the program's own code, from which the engine is called only to look. */
    void shielded(Runnable task) {
        with(false, () -> {
            task.run();
            return true;
        });
    }

    <T> T shieldedGet(Supplier<T> look) {
        return with(false, look);
    }

    private <T> T with(boolean exposure, Supplier<T> call) {
        boolean before = exposed;
        exposed = exposure;
        try {
            return call.get();
        } finally {
            exposed = before;
        }
    }
}
