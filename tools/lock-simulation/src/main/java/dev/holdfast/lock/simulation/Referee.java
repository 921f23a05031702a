package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MILLISECOND;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStats;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.simulation.Tally.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;

/** Sees both sides of the network on true time, and holds the lock to its guarantees. */
final class Referee {
    /** Covers the thread switches and preemptions between a cause and its effect. */
    private static final long SLACK = 4 * MILLISECOND;
    /** Covers the few round trips of a call on a healthy network. */
    private static final long ROUND_TRIPS = 20 * Connection.LATENCY;

    private static final long TURN = 10 * MILLISECOND;
    /** The most claims of one client that wait in a line, unless the order is strict. */
    private static final int PLACES = 32;

    private final World world;
    private final Scenario scenario;
    private final Map<String, Exclusion> exclusions = new HashMap<>();
    private final List<Attempt> waiting = new ArrayList<>();
    private final List<Attempt> holding = new ArrayList<>();
    private final Map<Client, List<Runnable>> onCrash = new HashMap<>();

    Referee(World world) {
        this.world = world;
        this.scenario = world.scenario;
    }

    void asking(Attempt attempt) {
        world.note(() -> attempt + " for " + attempt.timeout / 1e6 + " ms");
        attempt.alone = attempt.request.keys().stream()
                .noneMatch(key -> isWanted(attempt.client, key, waiting) || isWanted(attempt.client, key, holding));
        waiting.add(attempt);
    }

    void granted(Attempt attempt, LockHandle handle) {
        world.note(() -> attempt + " is granted");
        waiting.remove(attempt);
        attempt.grantedAt = world.now();
        watch(attempt, handle);
        checkBound(attempt);
        for (String key : attempt.request.keys()) {
            Grant grant = world.server.grantOf(key, handle.fencingToken(key));
            if (grant == null || grant.ticket.client != attempt.client) {
                world.check(false, "fencing", () -> attempt + " has a token that the store did not give its client");
                return;
            }
            attempt.grants.add(grant);
            checkGrant(attempt, grant);
        }
        world.check(handle.isHeld(), "the holder knows first", () -> attempt + " was handed out lost");
        holding.add(attempt);
        attempt.request.keys().forEach(key -> exclusion(key).granted(attempt));
        if (scenario.calm()) {
            checkOrder(attempt);
        }
        count(attempt.request);
        if (waiting.size() > PLACES) {
            world.tally.add(Kind.BACKLOG_GRANT);
        }
        awaitEnd(attempt);
    }

    /** Makes {@code handle} the one that speaks for a hold. */
    void watch(Attempt attempt, LockHandle handle) {
        attempt.handle = handle;
        handle.whenLost().thenRun(() -> attempt.toldOfLoss = true);
    }

    void failed(Attempt attempt, Throwable failure) {
        world.note(() -> attempt + " fails with " + failure);
        waiting.remove(attempt);
        checkBound(attempt);
        long took = world.now() - attempt.start;
        long timeout = attempt.client.trueSpan(attempt.timeout);
        if (failure instanceof LockTimeoutException) {
            world.tally.add(Kind.TIMEOUT);
            world.check(
                    took >= timeout - 3 && (!scenario.calm() || took <= timeout + ROUND_TRIPS),
                    "a busy key answers at its timeout",
                    () -> attempt + " timed out after " + took / 1e6 + " ms, not " + timeout / 1e6);
        } else if (failure instanceof LockStoreException) {
            world.tally.add(Kind.STORE_FAILURE);
            world.check(!scenario.calm(), "no false outage", () -> attempt + ": " + failure);
            world.check(
                    scenario.weather() != Scenario.Weather.ERRORS
                            || attempt.start < attempt.client.throwing.lastAt + scenario.lease(),
                    "a client comes back",
                    () -> attempt + " failed a lease after the last throw: " + failure);
        } else if (failure instanceof Throwing.Thrown) {
            world.tally.add(Kind.STORE_FAILURE);
        } else if (!(failure instanceof CancellationException
                || failure instanceof LockInterruptedException
                || (failure instanceof IllegalStateException && attempt.client.closing))) {
            world.violate("no surprises", failure);
        }
    }

    /** Asks a holder, even a paused one: this is what its first look on waking would tell it. */
    boolean believes(Attempt attempt) {
        boolean preempted = world.scheduler.preempted;
        world.scheduler.preempted = true; // no time may pass in the middle of a check
        boolean believes = !attempt.client.crashed && attempt.client.throwing.shieldedGet(attempt.handle()::isHeld);
        world.scheduler.preempted = preempted;
        return believes;
    }

    void releasing(Attempt attempt) {
        attempt.heldToTheEnd = believes(attempt);
        attempt.releasing = true;
        world.note(() -> attempt + " releases, " + (attempt.heldToTheEnd ? "held" : "lost"));
        holding.remove(attempt);
        attempt.request.keys().forEach(key -> exclusion(key).ended(attempt));
        if (!attempt.heldToTheEnd) {
            world.tally.add(Kind.LOSS);
            boolean excused = scenario.weather() == Scenario.Weather.STORM
                    || world.now() >= limitOf(attempt) - 3
                    || attempt.client.wedged;
            world.check(
                    excused, "leases", () -> attempt + " was lost to no fault, or to one far shorter than its lease");
        }
    }

    void released(Attempt attempt, long start, boolean clean) {
        long bound = attempt.client.trueSpan(Math.max(storeTimeout(attempt.request), scenario.storeTimeout()));
        world.check(
                !attempt.client.ranSince(start) || world.now() - start <= bound + SLACK,
                "bounded calls",
                () -> "the release of " + attempt + " took " + (world.now() - start) / 1e6 + " ms");
        world.check(
                clean == attempt.heldToTheEnd || (!clean && attempt.isBetrayed()),
                "release",
                () -> attempt + (clean ? " was lost, but released cleanly" : " was held, but released as lost"));
        LockHandle handle = attempt.handle();
        world.check(handle.release() == clean && !handle.isHeld(), "release", () -> attempt + " changed its answer");
        attempt.client.at(
                world.now() + SLACK,
                () -> world.check(
                        attempt.toldOfLoss != clean || (!clean && !attempt.client.ranSince(attempt.start)),
                        "whenLost",
                        () -> attempt + (clean ? " was told of a loss that never was" : " was not told of its loss")));
    }

    /** Is called when the engine sends a join. */
    void joining(Ticket ticket) {
        if (scenario.crowded() && scenario.calm() && !scenario.strictOrder()) {
            long places = ticket.client.tickets.stream()
                    .filter(other -> other.claim.waits() && !other.knownOver && !other.granted)
                    .filter(other -> other.claim.key().equals(ticket.claim.key()))
                    .count();
            world.check(places <= PLACES, "waiting is free", () -> ticket + " is one of " + places + " that wait");
        }
    }

    /** Is called when the engine sends a renewal. */
    void renewing(Ticket ticket) {
        String key = ticket.claim.key();
        world.check(
                scenario.recipes() // whose calls it does not see
                        || isWanted(ticket.client, key, waiting)
                        || isWanted(ticket.client, key, holding)
                        || !ticket.client.throwing.isRepairedBy(world.now()),
                "no orphans",
                () -> ticket + " is renewed, and nobody wants it");
    }

    void shutDown(Client client, long start, long grace) {
        world.check(
                !client.ranSince(start)
                        || world.now() - start <= client.trueSpan(grace + scenario.storeTimeout()) + SLACK,
                "shutdown",
                () -> client.name + " took too long to close");
        for (Attempt attempt : List.copyOf(holding)) {
            world.check(
                    attempt.client != client || !believes(attempt), "shutdown", () -> attempt + " outlived its lock");
        }
    }

    void onCrash(Client client, Runnable task) {
        onCrash.computeIfAbsent(client, unused -> new ArrayList<>()).add(task);
    }

    void crashed(Client client) {
        onCrash.getOrDefault(client, List.of()).forEach(Runnable::run);
    }

    /** Is called once nothing is left to happen. */
    void atRest(Client client) {
        if (client.crashed) {
            return;
        }
        LockStats stats = client.lock.stats();
        world.check(stats.holds() + stats.waiters() == 0, "nothing piles up", () -> client.name + " has " + stats);
        boolean threw = client.throwing.hasStruck();
        world.check(client.unendedEvents == 0 || threw, "events", () -> client.name + "'s listener missed an end");
        for (Ticket ticket : client.tickets) {
            world.check(
                    ticket.settled || ticket.cutOff || ticket.wasOutwaited() || client.closing,
                    "no orphans",
                    () -> ticket + " was never withdrawn");
        }
    }

    /** Waits for what the dead left behind, and then has a new client take every key without waiting. */
    void expectFreeKeys() {
        world.scheduler.after(
                2 * scenario.lease() + 2 * MILLISECOND,
                () -> { // the longest minimum hold
                    world.keys.forEach(
                            key -> world.check(world.server.isFree(key), "leases", () -> key + " is never freed"));
                    if (world.faults.outageAt == Long.MAX_VALUE && world.dice.percent(10)) {
                        Client fresh = new Client(world, "fresh");
                        fresh.lock
                                .acquire(LockRequest.allOf(world.keys), Duration.ZERO)
                                .close();
                    }
                });
    }

    private void checkGrant(Attempt attempt, Grant grant) {
        world.check(
                grant.keptUntil - world.now() >= scenario.lease() * 0.47,
                "a hold has its lease",
                () -> attempt + " was handed out with " + (grant.keptUntil - world.now()) / 1e6 + " ms left");
        world.check(!grant.ticket.knownOver, "loss is final", () -> attempt + " got a claim known to be over");
        if (grant.handedOutAt < 0) {
            grant.handedOutAt = world.now();
            return;
        }
        world.tally.add(Kind.LOCAL_PASS);
        world.check(!scenario.strictOrder(), "strict order", () -> attempt + " got a local pass");
        world.check(
                !scenario.calm()
                        || attempt.request.keys().size() > 1
                        || world.now() - grant.handedOutAt <= TURN + SLACK,
                "nobody starves",
                () -> attempt + " got a local pass after its client's turn");
    }

    private void checkOrder(Attempt granted) {
        if (granted.request.keys().size() > 1) {
            return;
        }
        for (Attempt other : waiting) {
            boolean stillWaits = world.now() + SLACK < other.start + other.client.trueSpan(other.timeout);
            if (!stillWaits || !other.request.keys().equals(granted.request.keys()) || !granted.conflictsWith(other)) {
                continue;
            }
            // A call that waits behind others of its client has no place in the store's line yet.
            boolean sameLine = other.client == granted.client && granted.waitsInLine() && other.waitsInLine();
            boolean ownPlace = scenario.strictOrder() ? !scenario.crowded() : other.alone;
            long lead = granted.grants.get(0).ticket.joinedAt - other.start;
            world.check(
                    sameLine ? granted.start <= other.start : !ownPlace || lead <= ROUND_TRIPS,
                    "nobody starves",
                    () -> granted + " overtook " + other);
        }
    }

    private void checkBound(Attempt attempt) {
        long bound = attempt.client.trueSpan(Math.max(attempt.timeout, storeTimeout(attempt.request)));
        long took = world.now() - attempt.start;
        world.check(
                !attempt.client.ranSince(attempt.start) || took <= bound + SLACK,
                "bounded calls",
                () -> attempt + " took " + took / 1e6 + " ms, over " + bound / 1e6);
    }

    /** Looks at a hold just when the store's promise, or its own limit, runs out. */
    private void awaitEnd(Attempt attempt) {
        long expiry = Long.MAX_VALUE;
        for (Grant grant : attempt.grants) {
            expiry = Math.min(expiry, grant.keptUntil);
        }
        long end = Math.min(expiry, limitOf(attempt));
        if (end > world.now()) {
            world.scheduler.at(end, () -> {
                if (!attempt.releasing) {
                    awaitEnd(attempt);
                }
            });
            return;
        }
        boolean told = attempt.toldOfLoss || end < expiry || !attempt.client.ranSince(attempt.start);
        world.check(!believes(attempt), "the holder knows first", () -> attempt + " outlived its grant");
        world.check(
                told || world.now() - attempt.grantedAt < SLACK,
                "the holder knows first",
                () -> attempt + " was not told before its grant ran out");
    }

    private long limitOf(Attempt attempt) {
        return attempt.request
                .maximumHold()
                .map(limit -> attempt.grantedAt + attempt.client.trueSpan(limit.toNanos()) + 3)
                .orElse(Long.MAX_VALUE);
    }

    private static boolean isWanted(Client client, String key, List<Attempt> attempts) {
        for (Attempt attempt : attempts) {
            if (attempt.client == client && attempt.request.keys().contains(key)) {
                return true;
            }
        }
        return false;
    }

    private long storeTimeout(LockRequest request) {
        return request.storeTimeout().map(Duration::toNanos).orElse(scenario.storeTimeout());
    }

    private Exclusion exclusion(String key) {
        return exclusions.computeIfAbsent(key, unused -> new Exclusion(world, key));
    }

    private void count(LockRequest request) {
        world.tally.add(Kind.GRANT);
        if (request.mode() != LockMode.EXCLUSIVE) {
            world.tally.add(request.mode() == LockMode.SHARED ? Kind.SHARED_GRANT : Kind.PERMIT_GRANT);
        }
        if (request.keys().size() > 1) {
            world.tally.add(Kind.ALL_OF_GRANT);
        }
        if (!request.minimumHold().isZero()) {
            world.tally.add(Kind.AT_LEAST_GRANT);
        }
        if (request.maximumHold().isPresent()) {
            world.tally.add(Kind.AT_MOST_GRANT);
        }
    }
}
