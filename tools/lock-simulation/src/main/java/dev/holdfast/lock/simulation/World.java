package dev.holdfast.lock.simulation;

import dev.holdfast.lock.LockRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run: a store, a few clients with a few threads each, and the referee, all decided by one seed. */
final class World {
    final Scheduler scheduler = new Scheduler();
    final List<Client> clients = new ArrayList<>();
    final List<String> keys;
    final Dice dice;
    final Scenario scenario;
    final Tally tally;
    final Server server;
    final Referee referee;
    final Faults faults;

    private final @Nullable Consumer<String> trace;
    private @Nullable String violation;
    private int working;

    World(long seed, Tally tally, @Nullable Consumer<String> trace) {
        this.dice = new Dice(seed);
        this.scenario = Scenario.draw(dice);
        this.keys = List.of("a", "b", "c").subList(0, scenario.keys());
        this.tally = tally;
        this.trace = trace;
        this.server = new Server(this);
        this.referee = new Referee(this);
        this.faults = new Faults(this);
    }

    /** Runs until nothing is left to happen, and returns the first violation, if any. */
    @Nullable
    String run() {
        note(scenario::toString);
        try {
            RecipeReferee ofRecipes = new RecipeReferee(this);
            for (int i = 2 + dice.below(3); i > 0; i--) {
                Client client = new Client(this, "c" + clients.size());
                clients.add(client);
                for (int thread = dice.below(3); thread >= 0; thread--) {
                    working++;
                    if (scenario.recipes()) {
                        new RecipeUser(this, client, ofRecipes).start();
                    } else {
                        new Actor(this, client, thread == 0).start();
                    }
                }
            }
            if (scenario.crowded()) {
                crowd(clients.get(0));
            }
            runToRest();
            check(working == 0, "bounded calls", () -> "a call or a release never ended");
            clients.forEach(referee::atRest);
            referee.expectFreeKeys();
            runToRest();
        } catch (RuntimeException e) {
            violate("no surprises", e);
        }
        return violation;
    }

    long now() {
        return scheduler.now();
    }

    /** Returns whether faults may still begin. They stop with the work, so that what is left can be checked. */
    boolean isWorking() {
        return working > 0;
    }

    void actorFinished() {
        working--;
    }

    void check(boolean holds, String guarantee, Supplier<String> detail) {
        if (!holds && violation == null) {
            violation = guarantee + ": " + detail.get();
            note(() -> "VIOLATION " + violation);
        }
    }

    void violate(String guarantee, Throwable thrown) {
        check(false, guarantee, () -> {
            StackTraceElement[] stack = thrown.getStackTrace();
            return thrown + (stack.length == 0 ? "" : " at " + stack[0]);
        });
    }

    void note(Supplier<String> line) {
        if (trace != null) {
            trace.accept(String.format(Locale.ROOT, "%12.3f ms  %s", now() / 1e6, line.get()));
        }
    }

    /** Adds many threads that each make one call, most of them on the same terms. */
    private void crowd(Client client) {
        LockRequest usual = Actor.request(this);
        int alike = dice.percent(50) ? 97 : 30;
        for (int i = 40 + dice.below(160); i > 0; i--) {
            working++;
            new Actor(this, client, false).startOnce(dice.percent(alike) ? usual : Actor.request(this));
        }
    }

    private void runToRest() {
        boolean more = true;
        while (more && violation == null) {
            more = scheduler.step();
        }
    }
}
