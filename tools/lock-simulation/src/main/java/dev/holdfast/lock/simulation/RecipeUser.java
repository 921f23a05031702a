package dev.holdfast.lock.simulation;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.recipes.Once;
import dev.holdfast.lock.recipes.Reservations;
import dev.holdfast.lock.recipes.ScheduledJob;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** A thread that calls the recipes over memos, on a few ids, ticks and one seat that all threads share. */
final class RecipeUser {
    private static final String SEAT = "seat";

    private final World world;
    private final Client client;
    private final Dice dice;
    private final long lease;
    private final RecipeReferee referee;
    private final Fiber fiber;
    private int tick;

    private static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    RecipeUser(World world, Client client, RecipeReferee referee) {
        this.world = world;
        this.client = client;
        this.dice = world.dice;
        this.lease = world.scenario.lease();
        this.referee = referee;
        this.fiber = new Fiber(world, this::run);
    }

    void start() {
        fiber.begin();
    }

    private void run() {
        try {
            for (int calls = 2 + dice.below(4); calls > 0 && !client.closing; calls--) {
                sleep(dice.anyScale(2 * lease));
                world.faults.tempt(client);
                try {
                    dice.<Runnable>oneOf(List.of(this::once, this::job, this::job, this::reserve, this::redeem))
                            .run();
                } catch (Failure | LockTimeoutException expected) {
                    // The work failed, or another caller was slow.
                } catch (LockStoreException | LockLostException | IllegalStateException e) {
                    world.check(!world.scenario.calm(), "no false outage", e::toString);
                    if (e instanceof IllegalStateException && !client.closing) {
                        throw e;
                    }
                }
            }
        } finally {
            world.actorFinished();
        }
    }

    private void once() {
        String id = "id" + dice.below(2);
        long askedAt = referee.now();
        String result = Once.of(client.lock, Duration.ofNanos(referee.keepFor)).run(id, waiting(), held -> {
            work(held);
            return referee.worked(id, askedAt);
        });
        referee.answered(id, Objects.requireNonNull(result));
    }

    private void job() {
        tick += dice.percent(40) ? 1 : 0;
        int mine = tick;
        long askedAt = referee.now();
        long standBy = 40 * lease;
        boolean ran = ScheduledJob.of(client.lock, "job")
                .attempts(referee.attempts)
                .runOnce(Instant.ofEpochMilli(mine), Duration.ofNanos(standBy), held -> {
                    referee.attempting(mine, askedAt);
                    work(held);
                });
        if (ran) {
            referee.succeeded(mine);
        } else if (referee.now() - askedAt < client.trueSpan(standBy) - lease) {
            referee.skipped(mine);
        }
    }

    private void reserve() {
        long askedAt = referee.now();
        Reservations.of(client.lock)
                .reserve(SEAT, Duration.ofNanos(referee.keepFor))
                .ifPresent(ticket -> referee.reserved(ticket, askedAt));
    }

    private void redeem() {
        if (referee.seats.isEmpty()) {
            reserve();
            return;
        }
        RecipeReferee.Seat seat =
                dice.percent(80) ? referee.seats.get(referee.seats.size() - 1) : dice.oneOf(referee.seats);
        seat.uses++;
        try {
            Reservations.of(client.lock).redeem(SEAT, seat.ticket, waiting(), held -> {
                work(held);
                return referee.sold(seat);
            });
        } catch (Reservations.InvalidTicketException e) {
            referee.refused(seat);
        }
    }

    private void work(LockHandle held) {
        world.note(() -> client.name + " works under " + held);
        world.faults.tempt(client);
        if (world.scenario.forgetful() && dice.percent(50)) { // which gives the key two holders, if another waits
            world.tally.add(Tally.Kind.DATA_LOSS);
            world.server.loseData();
        }
        sleep(dice.percent(50) ? dice.upTo(lease / 2) : dice.anyScale(2 * lease));
        if (dice.percent(35)) {
            throw new Failure();
        }
    }

    private Duration waiting() {
        return Duration.ofNanos(dice.upTo(8 * lease));
    }

    private void sleep(long nanos) {
        client.park(fiber, new CompletableFuture<>(), world.now() + nanos);
    }
}
