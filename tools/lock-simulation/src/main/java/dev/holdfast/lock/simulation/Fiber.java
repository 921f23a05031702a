package dev.holdfast.lock.simulation;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/**
 * A simulated thread that can block, as the recipes do. It is a real thread, but runs only while the one that resumed it
 * waits, so a seed still decides everything.
 */
final class Fiber extends Thread {
    private final World world;
    private final Runnable body;
    private final Semaphore resumed = new Semaphore(0);
    private final Semaphore parked = new Semaphore(0);
    private int turn;

    Fiber(World world, Runnable body) {
        super("recipes"); // the default name differs from run to run, and would reach the trace
        this.world = world;
        this.body = body;
        setDaemon(true);
    }

    void begin() {
        start();
        wakeAt(world.now(), 0);
    }

    @Override
    public void run() {
        resumed.acquireUninterruptibly();
        try {
            body.run();
        } catch (Client.Died expected) {
            // Its process has crashed.
        } catch (Throwable e) {
            world.violate("no surprises", e);
        } finally {
            parked.release();
        }
    }

    /** Lets everything else run until the signal, or until the true time {@code end}. */
    void park(CompletableFuture<?> signal, long end) {
        int mine = turn;
        wakeAt(end, mine);
        signal.thenRun(() -> wakeAt(world.now() + world.dice.upTo(Connection.LATENCY / 5), mine));
        parked.release();
        resumed.acquireUninterruptibly();
    }

    private void wakeAt(long time, int parkedIn) {
        world.scheduler.at(time, () -> {
            if (turn == parkedIn) {
                turn++;
                resumed.release();
                parked.acquireUninterruptibly();
            }
        });
    }
}
