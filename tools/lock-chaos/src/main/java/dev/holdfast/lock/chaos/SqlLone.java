package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.SqlServer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * One SQL server.
 *
 * @param timesOutHolds whether PostgreSQL's idle timer is the lease. That timer reads the clock in a signal handler, to
 *     which faketime shows the machine's time. A clock left behind the machine's would end live sessions, as no real
 *     step back does, so such a server's clock only steps ahead and returns
 */
record SqlLone(String name, SqlServer server, boolean timesOutHolds) implements Servers {

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        return List.of(server.url(route.applyAsInt(server.port())), server.user(), server.password());
    }

    @Override
    public List<Fault> faults() {
        List<Fault> faults = new ArrayList<>(List.of(
                ServerFaults.kill("kill " + name, Effect.ENDED_CONNECTION, pick -> server, () -> {}),
                ServerFaults.freeze("freeze " + name, pick -> server, () -> {})));
        if (timesOutHolds) {
            faults.add(ServerFaults.clockAhead(Clock.SQL, pick -> server, () -> {}));
        } else {
            ServerFaults.LoneClock clock = new ServerFaults.LoneClock(Clock.SQL, server);
            faults.addAll(List.of(clock.ahead(), clock.back()));
        }
        return faults;
    }

    @Override
    public void close() {
        server.close();
    }
}
