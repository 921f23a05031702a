package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.PostgresPair;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** PostgreSQL with a synchronous standby, behind a URL that names both. No failover may lose a hold. */
record SqlStandby(PostgresPair pair) implements Servers {

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        return List.of(pair.url(route), pair.primary().user(), pair.primary().password());
    }

    @Override
    public List<Fault> faults() {
        return List.of(
                new Fault("crash primary and promote", Effect.ENDED_CONNECTION, pick -> {
                    pair.primary().kill();
                    pair.promote();
                    return pair::rejoin;
                }),
                new Fault("switch over", Effect.OUTAGE, pick -> {
                    pair.switchOver();
                    return () -> {
                        Waits.millis(4_000);
                        pair.rejoin();
                    };
                }),
                new Fault("freeze primary and promote", Effect.OUTAGE, pick -> {
                    pair.primary().freeze();
                    pair.promote();
                    return () -> {
                        Waits.millis(4_000);
                        pair.standby().thaw(); // it still takes itself for the primary
                        Waits.millis(2_000);
                        pair.rejoin();
                    };
                }),
                new Fault("partition and promote", Effect.OUTAGE, pick -> {
                    pair.partition();
                    pair.awaitStuckCommit();
                    pair.promote();
                    return pair::rejoin;
                }),
                new Fault("partition standby", Effect.OUTAGE, pick -> {
                    pair.partition();
                    pair.awaitStuckCommit();
                    return () -> {
                        pair.heal();
                        pair.awaitHealthy();
                    };
                }),
                ServerFaults.kill("kill standby", Effect.OUTAGE, pick -> pair.standby(), pair::awaitHealthy),
                ServerFaults.freeze("freeze primary", pick -> pair.primary(), () -> {}),
                ServerFaults.clockAhead(Clock.SQL, pick -> pair.primary(), () -> {}));
    }

    @Override
    public void close() {
        pair.close();
    }
}
