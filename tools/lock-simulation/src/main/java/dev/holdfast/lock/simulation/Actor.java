package dev.holdfast.lock.simulation;

import static dev.holdfast.lock.simulation.Scheduler.MILLISECOND;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.simulation.Tally.Kind;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A thread of a user's program: it asks for something, holds it for a while, lets go, and starts again. To the engine
 * all actors are one thread, so only one in each client makes blocking calls, or they would re-enter each other's holds.
 */
final class Actor {
    private final World world;
    private final Client client;
    private final Dice dice;
    private final Referee referee;
    private final boolean blocks;
    private final long lease;
    private int rounds;
    private boolean finished;
    private @Nullable Attempt blockedIn;

    Actor(World world, Client client, boolean blocks) {
        this.world = world;
        this.client = client;
        this.dice = world.dice;
        this.referee = world.referee;
        this.blocks = blocks;
        this.lease = world.scenario.lease();
        this.rounds = 2 + dice.below(5);
    }

    void start() {
        referee.onCrash(client, this::finish);
        next();
    }

    /** Makes one patient call, soon. */
    void startOnce(LockRequest request) {
        rounds = 0;
        referee.onCrash(client, this::finish);
        client.at(dice.upTo(20 * MILLISECOND), () -> ask(request, dice.between(lease / 2, 6 * lease)));
    }

    private void finish() {
        if (!finished) {
            finished = true;
            world.actorFinished();
        }
    }

    private void next() {
        if (rounds-- == 0) {
            finish();
        } else {
            client.at(world.now() + dice.anyScale(dice.percent(80) ? 5 * MILLISECOND : lease), this::ask);
        }
    }

    private void ask() {
        long timeout = dice.percent(15) ? 0 : dice.percent(65) ? dice.upTo(3 * lease) : dice.anyScale(lease);
        ask(request(world), timeout);
    }

    private void ask(LockRequest request, long timeout) {
        Attempt attempt = new Attempt(client, request, timeout, world.now());
        referee.asking(attempt);
        world.faults.tempt(client);
        if (blocks && world.scheduler.mayBlock()) {
            askBlocking(attempt);
            return;
        }
        CompletableFuture<LockHandle> future;
        try {
            future = client.throwing.exposed(() -> client.lock.acquireAsync(request, Duration.ofNanos(timeout)));
        } catch (Throwing.Thrown e) {
            referee.failed(attempt, e);
            next();
            return;
        }
        future.whenComplete((handle, failure) -> guarded(() -> {
            if (failure == null) {
                hold(attempt, handle, false);
            } else {
                referee.failed(attempt, failure);
                next();
            }
        }));
        if (dice.percent(10)) {
            client.at(world.now() + giveUpAfter(), () -> {
                if (client.throwing.exposed(() -> future.cancel(false))) {
                    world.tally.add(Kind.CANCELLATION);
                }
            });
        }
    }

    private void askBlocking(Attempt attempt) {
        if (dice.percent(15)) {
            world.scheduler.after(giveUpAfter(), () -> client.interrupted |= attempt.equals(blockedIn));
        }
        blockedIn = attempt;
        blocking(() -> {
            LockHandle handle;
            try {
                handle = client.throwing.exposed(
                        () -> client.lock.acquire(attempt.request, Duration.ofNanos(attempt.timeout)));
            } catch (RuntimeException | Throwing.Thrown e) {
                if (e instanceof LockInterruptedException) {
                    world.tally.add(Kind.INTERRUPT);
                    world.check(Thread.interrupted(), "interrupts", () -> attempt + " cleared the flag");
                }
                referee.failed(attempt, e);
                next();
                return;
            }
            hold(attempt, handle, attempt.request.isReentrant());
        });
    }

    private void hold(Attempt attempt, LockHandle handle, boolean reentrant) {
        referee.granted(attempt, handle);
        world.faults.tempt(client);
        long time = dice.percent(75) ? dice.anyScale(8 * MILLISECOND) : dice.anyScale(4 * lease);
        boolean reenter = reentrant && dice.percent(40);
        client.at(world.now() + time, () -> {
            if (reenter) {
                reenter(attempt);
            }
            release(attempt);
        });
    }

    /** Takes a held key again, and keeps either of the two handles. */
    private void reenter(Attempt attempt) {
        LockHandle outer = attempt.handle();
        List<String> keys = attempt.request.keys();
        boolean held = outer.isHeld();
        boolean asReader = keys.size() == 1 && dice.percent(40);
        LockHandle inner;
        try {
            LockRequest again = asReader ? LockRequest.shared(keys.get(0)) : attempt.request;
            inner = client.throwing.exposed(() -> client.lock.acquire(again, Duration.ZERO));
        } catch (Throwing.Thrown e) {
            return;
        } catch (LockLostException e) {
            world.check(!held, "re-entry", () -> attempt + " is held, but " + e);
            return;
        } catch (IllegalStateException e) {
            world.check(client.closing, "re-entry", () -> attempt + ": " + e);
            return;
        }
        world.tally.add(Kind.REENTRY);
        world.check(
                held && inner.fencingToken(keys.get(0)) == outer.fencingToken(keys.get(0)),
                "re-entry",
                () -> attempt + " was re-entered when lost, or with another token");
        boolean keepInner = dice.percent(50);
        if (keepInner) {
            referee.watch(attempt, inner);
        }
        boolean clean = (keepInner ? outer : inner).release();
        world.check(clean && attempt.handle().isHeld(), "re-entry", () -> attempt + " ended with its first handle");
    }

    private void release(Attempt attempt) {
        LockHandle handle = attempt.handle();
        long start = world.now();
        referee.releasing(attempt);
        try {
            if (blocks && world.scheduler.mayBlock()) {
                client.interrupted = dice.percent(15);
                blocking(() -> released(attempt, start, client.throwing.exposed(handle::release)));
            } else {
                client.throwing
                        .exposed(handle::releaseAsync)
                        .thenAccept(clean -> guarded(() -> released(attempt, start, clean)));
            }
        } catch (Throwing.Thrown e) {
            world.check(!handle.isHeld(), "release", () -> attempt + " is held after a release that threw");
            next();
        }
    }

    private void released(Attempt attempt, long start, boolean clean) {
        referee.released(attempt, start, clean);
        next();
    }

    static LockRequest request(World world) {
        Dice dice = world.dice;
        long lease = world.scenario.lease();
        String key = dice.oneOf(world.keys);
        if (dice.percent(world.scenario.plain())) {
            return LockRequest.exclusive(key);
        }
        LockRequest request = switch (dice.below(7)) {
            case 0, 1 -> LockRequest.shared(key);
            case 2, 3 -> LockRequest.permit(key, 1 + dice.below(3));
            case 4 -> LockRequest.allOf(List.of(dice.oneOf(world.keys), dice.oneOf(world.keys), key));
            default -> LockRequest.exclusive(key);
        };
        long minimum = dice.percent(15) ? MILLISECOND + dice.anyScale(2 * lease) : 0;
        request = request.holdAtLeast(Duration.ofNanos(minimum));
        if (dice.percent(15)) {
            request = request.holdAtMost(Duration.ofNanos(minimum + MILLISECOND + dice.anyScale(lease)));
        }
        if (dice.percent(10)) {
            request = request.storeTimeout(Duration.ofNanos(dice.between(lease / 10, 2 * lease)));
        }
        return dice.percent(15) ? request.nonReentrant() : request;
    }

    private long giveUpAfter() {
        return dice.percent(50) ? dice.upTo(4 * Connection.LATENCY) : dice.anyScale(lease);
    }

    private void blocking(Runnable call) {
        world.scheduler.blocked = true;
        try {
            call.run();
        } catch (Client.Died died) {
            finish();
        } finally {
            world.scheduler.blocked = false;
            blockedIn = null;
            client.interrupted = false;
            Thread.interrupted();
        }
    }

    /** Reports what a future would swallow. */
    private void guarded(Runnable callback) {
        try {
            client.throwing.shielded(callback);
        } catch (RuntimeException e) {
            world.violate("no surprises", e);
        }
    }
}
