package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MICROSECOND;
import static dev.holdfast.lock.simulation.Scheduler.SECOND;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.engine.Environment;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** One process: a real lock, and the drifting clock and unreliable threads that it runs on. */
final class Client implements Environment, Environment.Source {
    /** The engine allows for 5%. */
    static final double MAX_DRIFT = 0.04;

    private static final long LONGEST_SWITCH = 100 * MICROSECOND;

    final String name;
    final Throwing throwing;
    final DistributedLock lock;
    /** Every claim that it has made. */
    final List<Ticket> tickets = new ArrayList<>();

    long pausedUntil = -1;
    long requestsCutUntil = -1;
    long repliesCutUntil = -1;
    boolean crashed;
    boolean closing;
    /** Whether its lock has ended its threads. */
    boolean closed;
    /** Whether one of its connections has stopped working for good. */
    boolean wedged;
    /** Whether its blocking thread has an interrupt pending. */
    boolean interrupted;
    /** The handles of which its listener has heard the beginning and not the end. */
    int unendedEvents;

    private final World world;
    private final Scheduler scheduler;
    private final double rate;
    private final long origin;
    private final Executor threads = this::execute;
    private int alarms;
    private int openings;
    private Runnable ring = () -> {};

    /** Unwinds a thread that was blocked when its process died. */
    static final class Died extends Error {
        private static final long serialVersionUID = 1;
    }

    Client(World world, String name) {
        this.world = world;
        this.scheduler = world.scheduler;
        this.name = name;
        this.throwing = new Throwing(world, this);
        Dice dice = world.dice;
        this.rate = 1 + MAX_DRIFT * (dice.below(5) - 2) / 2;
        // Some clocks wrap around during the run.
        this.origin = dice.percent(20) ? Long.MAX_VALUE - dice.anyScale(10 * SECOND) : dice.upTo(1L << 61) - (1L << 60);
        DistributedLock.Builder builder = DistributedLock.builder(this)
                .application(name)
                .lease(Duration.ofNanos(world.scenario.lease()))
                .storeTimeout(Duration.ofNanos(world.scenario.storeTimeout()));
        if (dice.percent(20)) {
            builder.listener(this::heard);
        }
        this.lock = (world.scenario.strictOrder() ? builder.strictOrder() : builder).build();
    }

    /** Runs a task on one of this process's threads: not while it is paused, and never once it has crashed. */
    void at(long time, Runnable task) {
        scheduler.at(time, () -> {
            if (scheduler.now() < pausedUntil) {
                at(pausedUntil + world.dice.upTo(LONGEST_SWITCH), task);
            } else if (!crashed) {
                throwing.shielded(task);
            }
        });
    }

    void soon(Runnable task) {
        at(scheduler.now() + world.dice.upTo(LONGEST_SWITCH), task);
    }

    /** Returns whether it has been running at all times since {@code time}, with nothing thrown or left to repair. */
    boolean ranSince(long time) {
        return !crashed && pausedUntil < time && throwing.isRepairedBy(time);
    }

    /** Returns the true time that it takes this clock to count {@code nanos}. */
    long trueSpan(long nanos) {
        return (long) (nanos / rate);
    }

    @Override
    public LockStore open(StoreSettings settings) {
        if (openings > 1) {
            world.tally.add(Tally.Kind.REOPENING);
            throwing.maybe();
            if (scheduler.now() < Math.max(requestsCutUntil, repliesCutUntil)) {
                throw new IllegalStateException("the store is away");
            }
        }
        return world.scenario.wake() == Scenario.Wake.JOURNAL
                ? new JournalConnection(world, this, settings)
                : new Connection(world, this, settings);
    }

    @Override
    public Environment newEnvironment() {
        return this;
    }

    @Override
    public long nanoTime() {
        throwing.maybe();
        return origin + (long) (scheduler.now() * rate);
    }

    @Override
    public void setAlarm(long time, Runnable task) {
        throwing.maybe();
        ring = task;
        int alarm = ++alarms;
        at(trueTime(time) + world.dice.upTo(LONGEST_SWITCH), () -> {
            if (alarm == alarms) {
                throwing.around(task);
            }
        });
    }

    @Override
    public void await(CompletableFuture<?> signal, long deadline) throws InterruptedException {
        throwing.maybe();
        if (signal.isDone()) {
            return;
        }
        long end = trueTime(deadline);
        if (Thread.currentThread() instanceof Fiber fiber) {
            park(fiber, signal, end);
            return;
        }
        scheduler.at(end, () -> {});
        while (!crashed && !signal.isDone() && !interrupted && scheduler.now() < end) {
            scheduler.step();
        }
        do {
            scheduler.runFor(Math.max(0, pausedUntil - scheduler.now()) + world.dice.upTo(LONGEST_SWITCH));
        } while (scheduler.now() < pausedUntil);
        if (crashed) {
            throw new Died();
        }
        if (interrupted) {
            interrupted = false;
            throw new InterruptedException();
        }
    }

    @Override
    public Executor futures() {
        return threads;
    }

    @Override
    public Executor losses() {
        return threads;
    }

    @Override
    public Executor listeners() {
        return threads;
    }

    @Override
    public Executor openings() {
        return threads;
    }

    @Override
    public String clientId() {
        return name + "o" + ++openings;
    }

    @Override
    public void noteThrow(Throwable thrown) {
        if (!(thrown instanceof Throwing.Thrown || thrown instanceof Died)) {
            world.violate("no surprises", thrown);
        }
    }

    @Override
    public String host() {
        return "";
    }

    @Override
    public void close() {
        closed = true;
        alarms++;
        ring = () -> {};
    }

    /** Blocks a fiber of this process, through any pause, and unwinds it if the process has crashed. */
    void park(Fiber fiber, CompletableFuture<?> signal, long end) {
        fiber.park(signal, crashed ? scheduler.now() : end);
        while (scheduler.now() < pausedUntil) {
            fiber.park(new CompletableFuture<>(), pausedUntil);
        }
        if (crashed) {
            throw new Died();
        }
    }

    /** Rings the alarm without being asked, as the real one does now and then. */
    void ringUnasked() {
        throwing.around(ring);
    }

    private void execute(Runnable task) {
        throwing.maybe();
        soon(() -> throwing.around(task));
    }

    private long trueTime(long time) {
        return trueSpan(time - origin) + 3; // past any rounding
    }

    private void heard(LockEvent event) {
        switch (event.kind()) {
            case ACQUIRED -> unendedEvents++;
            case RELEASED, LOST -> unendedEvents--;
            case TIMED_OUT, STORE_ERROR -> {}
        }
    }
}
