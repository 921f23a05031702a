package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.SqlServer;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** One SQL server. */
record SqlLone(String name, SqlServer server) implements Servers {

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        return List.of(server.url(route.applyAsInt(server.port())), server.user(), server.password());
    }

    @Override
    public List<Fault> faults() {
        ServerFaults.LoneClock clock = new ServerFaults.LoneClock(Clock.SQL, server);
        return List.of(
                ServerFaults.kill("kill " + name, Effect.ENDED_CONNECTION, pick -> server, () -> {}),
                ServerFaults.freeze("freeze " + name, pick -> server, () -> {}),
                clock.ahead(),
                clock.back());
    }

    @Override
    public void close() {
        server.close();
    }
}
