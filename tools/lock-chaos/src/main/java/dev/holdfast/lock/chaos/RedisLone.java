package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** One Redis server, which saves nothing. */
record RedisLone(RedisServer server) implements Servers {

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        return List.of("redis://127.0.0.1:" + route.applyAsInt(server.port()));
    }

    @Override
    public List<Fault> faults() {
        ServerFaults.LoneClock clock = new ServerFaults.LoneClock(Clock.REDIS, server);
        return List.of(
                ServerFaults.kill("kill Redis", Effect.EMPTY_RESTART, pick -> server, () -> {}),
                ServerFaults.freeze("freeze Redis", pick -> server, () -> {}),
                new Fault("flush scripts", Effect.NONE, pick -> {
                    server.call(RedisCommands::scriptFlush);
                    return () -> {};
                }),
                clock.ahead(),
                clock.back());
    }

    @Override
    public void close() {
        server.close();
    }
}
