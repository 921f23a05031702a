package dev.holdfast.lock.simulation;

import dev.holdfast.lock.simulation.Tally.Kind;
import java.time.Duration;
import java.util.List;

/** Faults of processes, links and the store. Calls and grants set them off, so they strike when it hurts. */
final class Faults {
    /** When the one outage of {@link Scenario.Weather#BRIEF_OUTAGE} began. */
    long outageAt = Long.MAX_VALUE;

    private final World world;
    private final Dice dice;
    private final long lease;

    Faults(World world) {
        this.world = world;
        this.dice = world.dice;
        this.lease = world.scenario.lease();
    }

    /** Is called when {@code client} begins a call or gets a grant. */
    void tempt(Client client) {
        if (world.scenario.weather() == Scenario.Weather.BRIEF_OUTAGE && dice.percent(15)) {
            world.scheduler.after(dice.percent(50) ? dice.upTo(lease) : dice.anyScale(lease / 200), this::briefOutage);
        } else if (world.scenario.weather() == Scenario.Weather.ERRORS || world.scenario.throwing()) {
            if (dice.percent(15)) {
                client.throwing.begin(
                        world.now() + dice.anyScale(lease / 10), 1 + dice.below(dice.percent(80) ? 15 : 100));
            }
        }
        if (dice.percent(world.scenario.faults())) {
            Client victim = dice.percent(70) ? client : dice.oneOf(world.clients);
            world.scheduler.after(dice.anyScale(dice.percent(50) ? lease : lease / 200), () -> strike(victim));
        }
    }

    private void briefOutage() {
        if (outageAt == Long.MAX_VALUE && world.isWorking()) {
            outageAt = world.now();
            long end = outageAt + (dice.percent(50) ? lease / 4 - 1 : dice.upTo(lease / 4));
            boolean pause = dice.percent(40);
            for (Client client : world.clients) {
                client.pausedUntil = pause ? end : -1;
                client.requestsCutUntil = pause ? -1 : end;
                client.repliesCutUntil = pause ? -1 : end;
                record(pause ? Kind.PAUSE : Kind.CUT, client, end);
            }
        }
    }

    private void strike(Client victim) {
        if (!world.isWorking()) {
            return;
        }
        long now = world.now();
        long end = now + (dice.percent(50) ? dice.upTo(2 * lease) : dice.anyScale(lease));
        int choice = dice.below(world.scenario.forgetful() ? 16 : 10);
        if (choice < 4) {
            victim.pausedUntil = Math.max(victim.pausedUntil, end);
            record(Kind.PAUSE, victim, end);
        } else if (choice < 8) {
            int ways = dice.below(3);
            victim.requestsCutUntil = Math.max(victim.requestsCutUntil, ways == 0 ? now : end);
            victim.repliesCutUntil = Math.max(victim.repliesCutUntil, ways == 1 ? now : end);
            record(Kind.CUT, victim, end);
            if (world.scenario.repeated() > 0) {
                world.scheduler.at(end, () -> repeatJoins(victim));
            }
        } else if (choice == 8) {
            victim.crashed = true;
            record(Kind.CRASH, victim, now);
            world.referee.crashed(victim);
        } else if (choice == 9) {
            victim.soon(() -> shutDown(victim, dice.percent(40) ? 0 : end - now));
        } else if (choice < 14) {
            record(Kind.FORCED_RELEASE, victim, now);
            List<String> keys = world.scenario.recipes() ? world.server.keys() : world.keys;
            if (!keys.isEmpty()) {
                world.server.forceRelease(dice.oneOf(keys));
            }
        } else {
            record(Kind.DATA_LOSS, victim, now);
            world.server.loseData();
        }
    }

    /** A client library sends its commands again when it has reconnected. */
    private void repeatJoins(Client victim) {
        for (Ticket ticket : victim.tickets) {
            if (ticket.sent && !ticket.knownOver && !ticket.settled) {
                world.tally.add(Kind.REPEATED_MESSAGE);
                world.note(() -> "store: the join of " + ticket + " arrives again");
                world.server.join(ticket);
            }
        }
    }

    private void shutDown(Client victim, long grace) {
        if (!world.scheduler.mayBlock()) {
            return;
        }
        long start = world.now();
        record(Kind.SHUTDOWN, victim, start + grace);
        victim.closing = true;
        world.scheduler.blocked = true;
        try {
            victim.lock.close(Duration.ofNanos(grace));
            world.referee.shutDown(victim, start, grace);
        } catch (Client.Died died) {
            world.note(() -> victim.name + " died while closing");
        } finally {
            world.scheduler.blocked = false;
        }
    }

    private void record(Kind fault, Client victim, long end) {
        world.tally.add(fault);
        world.note(() -> "FAULT " + fault + " at " + victim.name + " until " + end / 1e6 + " ms");
    }
}
