package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MILLISECOND;

import dev.holdfast.lock.journal.Runner;
import dev.holdfast.lock.journal.Step;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/**
 * The threads and the network of one client's journal. A call may be lost, land twice, or land long after its worker gave
 * up on it, and so may its reply. A cut link breaks a call, or else holds it until the link is back.
 */
final class JournalRunner implements Runner {
    private static final long AFTER_A_THROW = 50 * MILLISECOND;

    private final World world;
    private final Dice dice;
    private final Client client;
    private final JournalCalls calls;
    private final long patience;
    private boolean stopped;

    JournalRunner(World world, Client client, JournalCalls calls, long patience) {
        this.world = world;
        this.dice = world.dice;
        this.client = client;
        this.calls = calls;
        this.patience = patience;
    }

    @Override
    public long nanoTime() {
        return client.nanoTime();
    }

    @Override
    public Worker newWorker(String role) {
        return new Loop();
    }

    @Override
    public void read(Step.Trip<?> trip) {
        throw new UnsupportedOperationException("No simulated thread inspects or lists keys");
    }

    @Override
    public void stop() {
        stopped = true;
    }

    @Override
    public void close() {}

    private final class Loop implements Worker {
        private Supplier<Step> steps = () -> Step.IDLE;
        /** Counts the steps, so that what an earlier one was waiting for is ignored. */
        private int step;

        private boolean resting;
        private boolean woken;

        @Override
        public void start(Supplier<Step> given, Runnable last) {
            steps = given;
            nextAfter(0);
        }

        @Override
        public void wake() {
            client.throwing.maybe();
            woken = true;
            if (resting) {
                resting = false;
                nextAfter(0);
            }
        }

        private void nextAfter(long delay) {
            int expected = ++step;
            client.at(world.now() + delay + dice.upTo(MILLISECOND / 20), () -> {
                if (step == expected && !stopped) {
                    next();
                }
            });
        }

        private void next() {
            resting = false;
            woken = false;
            Step next;
            try {
                next = client.throwing.exposed(steps);
            } catch (Throwing.Thrown e) {
                nextAfter(AFTER_A_THROW);
                return;
            }
            if (next instanceof Step.Trip<?> trip) {
                send(trip, ++step);
            } else if (next instanceof Step.Rest rest) {
                resting = !woken;
                if (woken || rest.nanos() < Long.MAX_VALUE) {
                    nextAfter(woken ? 0 : client.trueSpan(Math.max(0, rest.nanos())));
                }
            }
        }

        private <T> void send(Step.Trip<T> trip, int number) {
            long limit = world.now() + patience;
            if (client.throwing.exposed(client.throwing::strikes)) {
                end(world.now(), number, () -> trip.failed().accept(new Throwing.Thrown()));
                return;
            }
            long arrival = travel(client.requestsCutUntil);
            if (arrival < 0 || arrival > limit) {
                giveUp(trip, number, limit);
            }
            if (arrival >= 0) {
                world.scheduler.at(arrival, () -> arrive(trip, number, limit));
            }
        }

        private <T> void arrive(Step.Trip<T> trip, int number, long limit) {
            Runnable outcome;
            calls.blocks = 0;
            try {
                T result = trip.call().call();
                outcome = () -> answer(trip, result);
                if (calls.blocks == 0 && Connection.repeats(world)) {
                    world.scheduler.after(Connection.travel(world), () -> repeat(trip.call()));
                }
            } catch (Exception e) {
                outcome = () -> trip.failed().accept(e);
            }
            long arrival = travel(client.repliesCutUntil);
            if (arrival < 0 || arrival > limit) {
                giveUp(trip, number, limit);
            } else {
                end(arrival + calls.blocks, number, outcome);
            }
        }

        private void repeat(Callable<?> call) {
            try {
                call.call();
            } catch (Exception expected) {
                // Nobody waits for the answer to a repeat.
            }
        }

        private <T> void answer(Step.Trip<T> trip, T result) {
            try {
                trip.answered().accept(result);
            } catch (Throwing.Thrown e) {
                trip.failed().accept(e);
            }
        }

        /** Returns when a message that is sent now arrives, or -1. */
        private long travel(long cutUntil) {
            boolean held = world.now() < cutUntil && dice.percent(50);
            return held || Connection.arrives(world, cutUntil)
                    ? Math.max(world.now(), cutUntil) + Connection.travel(world)
                    : -1;
        }

        /** In a storm a call may also meet silence until its time is up. Otherwise its connection breaks at once. */
        private void giveUp(Step.Trip<?> trip, int number, long limit) {
            boolean silent = world.scenario.weather() == Scenario.Weather.STORM && dice.percent(50);
            long time = silent ? limit : world.now() + dice.upTo(10 * Connection.LATENCY);
            end(time, number, () -> trip.failed().accept(new IOException("the connection broke")));
        }

        private void end(long time, int number, Runnable outcome) {
            client.at(time, () -> {
                if (step == number) {
                    step++;
                    long before = client.throwing.lastAt;
                    client.throwing.around(outcome);
                    nextAfter(client.throwing.lastAt != before && dice.percent(50) ? AFTER_A_THROW : 0);
                }
            });
        }
    }
}
