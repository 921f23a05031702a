package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.Server;
import java.time.Duration;
import java.util.function.IntFunction;

/** The faults of any server process. Each ends with {@code settle}, which waits until the store is whole again. */
final class ServerFaults {
    /** Is more than the short lease. */
    private static final Duration STEP = Duration.ofSeconds(5);
    /** Until a server has seen a step back, and its clock has passed the times that it gave out before. */
    private static final long CATCH_UP_MILLIS = STEP.plusSeconds(2).toMillis();

    /** Each process of a server reads its offset once a second. */
    private static final long SPREAD_MILLIS = 1_000;

    private ServerFaults() {}

    static Fault kill(String name, Effect effect, IntFunction<Server> victim, Runnable settle) {
        return new Fault(name, effect, pick -> {
            Server server = victim.apply(pick);
            server.kill();
            return () -> {
                server.restart();
                settle.run();
            };
        });
    }

    static Fault freeze(String name, IntFunction<Server> victim, Runnable settle) {
        return new Fault(name, Effect.OUTAGE, pick -> {
            Server server = victim.apply(pick);
            server.freeze();
            return () -> {
                server.thaw();
                settle.run();
            };
        });
    }

    /** The server is killed and started again before any other has missed it. */
    static Fault restartEmpty(IntFunction<Server> victim, Runnable settle) {
        return new Fault("restart primary empty", Effect.EMPTY_RESTART, pick -> {
            victim.apply(pick).restart();
            return settle;
        });
    }

    /** The clock steps ahead, and back again at the end. */
    static Fault clockAhead(Clock clock, IntFunction<Server> victim, Runnable settle) {
        return new Fault("step clock ahead", Effect.CLOCK_AHEAD, pick -> {
            Server server = victim.apply(pick);
            clock.step(server, STEP);
            Waits.millis(SPREAD_MILLIS);
            return () -> {
                server.setClock(Duration.ZERO);
                Waits.millis(CATCH_UP_MILLIS);
                settle.run();
            };
        });
    }

    /** The steps of a lone server's clock. None is undone, so a step back brings no step ahead with it. */
    static final class LoneClock {
        private final Clock clock;
        private final Server server;
        private Duration offset = Duration.ZERO;

        LoneClock(Clock clock, Server server) {
            this.clock = clock;
            this.server = server;
        }

        Fault ahead() {
            return new Fault("step clock ahead", Effect.CLOCK_AHEAD, pick -> step(STEP, SPREAD_MILLIS));
        }

        Fault back() {
            return new Fault("step clock back", Effect.CLOCK_BACK, pick -> step(STEP.negated(), CATCH_UP_MILLIS));
        }

        private Runnable step(Duration by, long leastMillis) {
            offset = offset.plus(by);
            clock.step(server, offset);
            Waits.millis(leastMillis);
            return () -> {};
        }
    }
}
