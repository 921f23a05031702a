package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MICROSECOND;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.simulation.Tally.Kind;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The network between one client and the store. Each message travels alone, so any two may change places, and it may be
 * lost, repeated or very late. Only in calm weather do requests keep their order, as on one healthy connection. A request without an answer either fails later or stays silent for ever.
 */
final class Connection implements LockStore {
    /** The longest that a message takes when nothing goes wrong. */
    static final long LATENCY = 500 * MICROSECOND;

    private final World world;
    private final Scenario scenario;
    private final Dice dice;
    private final Client client;
    private final StoreSettings settings;
    private final Map<String, Ticket> tickets = new HashMap<>();
    private long lastArrival;
    private boolean closed;
    /** An Error has left the backend itself half changed, so that it fails every request or answers none. */
    private boolean wedged;

    Connection(World world, Client client, StoreSettings settings) {
        this.world = world;
        this.scenario = world.scenario;
        this.dice = world.dice;
        this.client = client;
        this.settings = settings;
    }

    /** Tells a waiting claim of its grant, in the way of this run's store. */
    static void wake(World world, Ticket ticket, long token, boolean withLease) {
        if (world.scenario.wake() == Scenario.Wake.POLL || world.scenario.wake() == Scenario.Wake.JOURNAL) {
            return;
        }
        for (int copies = repeats(world) ? 2 : 1; copies > 0; copies--) {
            long cutFor = ticket.client.repliesCutUntil - world.now();
            boolean outlastsCut = cutFor > 0 && world.scenario.delayed() > 0;
            if (outlastsCut || arrives(world, ticket.client.repliesCutUntil)) {
                long travel = outlastsCut ? cutFor + world.dice.upTo(world.scenario.lease()) : travel(world);
                ticket.client.at(world.now() + travel, () -> {
                    world.note(() -> ticket + " hears of grant " + token);
                    ticket.client.throwing.around(() -> {
                        if (world.scenario.wake() == Scenario.Wake.RECHECK) {
                            ticket.claim.recheck();
                        } else if (withLease) {
                            ticket.claim.handedOver(token, ticket.settings.lease());
                        } else {
                            ticket.claim.handedOver(token);
                        }
                    });
                });
            }
        }
    }

    @Override
    public String name() {
        return "the simulated store";
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        Ticket ticket = new Ticket(client, claim, settings, world.now());
        world.check(tickets.put(claim.id(), ticket) == null, "the seam", () -> ticket + " joined twice");
        client.tickets.add(ticket);
        world.referee.joining(ticket);
        mayPreempt();
        if (world.isWorking() && dice.percent(scenario.faults()) && dice.percent(10)) {
            world.tally.add(Kind.REFUSAL);
            ticket.settled = true;
            return CompletableFuture.failedFuture(new RefusedException("not allowed", null));
        }
        ticket.sent = true;
        return ask("join", ticket, repeats(world), () -> world.server.join(ticket));
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        List<CompletableFuture<Standing>> answers = new ArrayList<>(claims.size());
        claims.forEach(claim -> world.referee.renewing(ticket(claim)));
        mayPreempt();
        for (Claim claim : claims) {
            Ticket ticket = ticket(claim);
            answers.add(ask("renew", ticket, repeats(world), () -> world.server.renew(ticket)));
        }
        return answers;
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        Ticket ticket = ticket(claim);
        ticket.knownOver = true;
        ticket.leaving(world.now());
        mayPreempt();
        boolean twice = repeats(world);
        return send("leave", ticket, twice, () -> world.server.leave(ticket, used) || twice, found -> {});
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return sendAbout("inspect", key, () -> world.server.inspect(key));
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        throw new UnsupportedOperationException("No simulated thread lists keys");
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        throw new UnsupportedOperationException("A forced release is a fault of the server here");
    }

    @Override
    public MemoStore memos() {
        MemoStore memos = world.server.memos;
        return new MemoStore() {
            @Override
            public CompletableFuture<Reading> read(String key) {
                return sendAbout("read", key, () -> memos.read(key).join());
            }

            @Override
            public CompletableFuture<Boolean> swap(String key, Swap swap) {
                return sendAbout("swap", key, () -> memos.swap(key, swap).join());
            }
        };
    }

    @Override
    public void close() {
        closed = true;
        tickets.values().forEach(ticket -> ticket.cutOff = true);
    }

    private Ticket ticket(Claim claim) {
        return Objects.requireNonNull(tickets.get(claim.id()), "a request overtook the call of its claim's join");
    }

    /** A trace leaves out the answer, whose text has random tickets and the real time of day. */
    private <T> CompletableFuture<T> sendAbout(String verb, String key, Supplier<T> operation) {
        record Unshown<T>(T answer) {
            @Override
            public String toString() {
                return answer instanceof Boolean ? answer.toString() : "its record";
            }
        }
        mayPreempt();
        return send(verb, client.name + "'s " + key, repeats(world), () -> new Unshown<>(operation.get()), unused -> {})
                .thenApply(Unshown::answer);
    }

    private CompletableFuture<Standing> ask(String verb, Ticket ticket, boolean twice, Supplier<Standing> operation) {
        return send(verb, ticket, twice, () -> withPolling(operation.get()), standing -> {
            ticket.knownOver |= standing instanceof Standing.Gone;
            ticket.settled |= standing instanceof Standing.Busy;
        });
    }

    private Standing withPolling(Standing standing) {
        return scenario.wake() == Scenario.Wake.POLL && standing instanceof Standing.Waiting waiting
                ? new Standing.Waiting(
                        waiting.remaining(),
                        waiting.lastToken(),
                        Duration.ofNanos(scenario.lease() / 6),
                        waiting.ahead(),
                        waiting.holder())
                : standing;
    }

    private <T> CompletableFuture<T> send(
            String verb, Object ticket, boolean twice, Supplier<T> operation, Consumer<T> onAnswer) {
        CompletableFuture<T> answer = new Watched<>();
        mayThrow();
        if (wedged) {
            mayFail(answer);
            return answer;
        }
        world.note(() -> ticket + " sends " + verb);
        for (int copies = twice ? 2 : 1; copies > 0; copies--) {
            if (closed || client.crashed || !arrives(world, client.requestsCutUntil)) {
                mayFail(answer);
                continue;
            }
            long arrival = Math.max(world.now(), client.pausedUntil) + travel(world);
            lastArrival = scenario.calm() ? Math.max(lastArrival, arrival) : arrival;
            world.scheduler.at(lastArrival, () -> {
                T result = operation.get();
                world.note(() -> "store: " + verb + " " + ticket + " gives " + result);
                if (!arrives(world, client.repliesCutUntil)) {
                    mayFail(answer);
                    return;
                }
                client.at(world.now() + travel(world), () -> {
                    if (!answer.isDone()) {
                        world.note(() -> ticket + " hears " + result);
                        onAnswer.accept(result);
                        client.throwing.around(() -> complete(answer, result));
                    }
                });
            });
        }
        mayThrow();
        return answer;
    }

    private <T> void complete(CompletableFuture<T> answer, T result) {
        if (client.throwing.strikes()) {
            answer.completeExceptionally(new Throwing.Thrown());
        } else {
            answer.complete(result);
        }
    }

    private void mayThrow() {
        if (client.throwing.strikes()) {
            if (!wedged && dice.percent(30)) {
                world.tally.add(Kind.WEDGE);
                world.note(() -> "FAULT WEDGE in " + settings.clientId());
                wedged = true;
                client.wedged = true;
            }
            throw new Throwing.Thrown();
        }
    }

    private void mayFail(CompletableFuture<?> answer) {
        if (dice.percent(70)) {
            client.at(
                    world.now() + dice.anyScale(scenario.lease()),
                    () -> client.throwing.around(
                            () -> answer.completeExceptionally(new IOException("the connection broke"))));
        }
    }

    /** Lets other threads run between the engine's decision to send and the send. */
    private void mayPreempt() {
        Scheduler scheduler = world.scheduler;
        if (!scheduler.preempted && world.isWorking() && dice.percent(scenario.faults())) {
            world.tally.add(Kind.PREEMPTION);
            scheduler.preempted = true;
            boolean interrupted = Thread.interrupted(); // the flag is this simulated thread's alone
            try {
                scheduler.runFor(dice.upTo(2 * LATENCY));
            } catch (RuntimeException e) {
                world.violate("no surprises", e); // the engine would take it for the store's failure
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
            scheduler.preempted = false;
        }
    }

    static boolean arrives(World world, long cutUntil) {
        return world.now() >= cutUntil && !strikes(world, world.scenario.lost(), Kind.LOST_MESSAGE);
    }

    static boolean repeats(World world) {
        return strikes(world, world.scenario.repeated(), Kind.REPEATED_MESSAGE);
    }

    static long travel(World world) {
        return strikes(world, world.scenario.delayed(), Kind.DELAYED_MESSAGE)
                ? world.dice.anyScale(3 * world.scenario.lease())
                : world.dice.between(LATENCY / 10, LATENCY);
    }

    private static boolean strikes(World world, int percent, Kind fault) {
        boolean strikes = world.isWorking() && world.dice.percent(percent);
        if (strikes) {
            world.tally.add(fault);
        }
        return strikes;
    }

    /** Reports what the engine's reaction to an answer throws, which a plain future would swallow. */
    private final class Watched<T> extends CompletableFuture<T> {
        @Override
        public CompletableFuture<T> whenComplete(BiConsumer<? super T, ? super Throwable> reaction) {
            client.throwing.maybe();
            return super.whenComplete((value, failure) -> {
                try {
                    reaction.accept(value, failure);
                } catch (RuntimeException e) {
                    world.violate("no surprises", e);
                }
            });
        }
    }
}
