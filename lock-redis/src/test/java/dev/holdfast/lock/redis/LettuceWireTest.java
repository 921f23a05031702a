package dev.holdfast.lock.redis;

import static dev.holdfast.lock.redis.Bench.get;
import static dev.holdfast.lock.redis.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LettuceWireTest {
    @RegisterExtension
    final Bench bench = new Bench();

    /** An INFO that seems refused makes the lock forget its replicas, and a WAIT that does makes it go without them. */
    @Test
    void connectionThatEndsIsNotTheServersRefusal() {
        RedisServer server = bench.own(RedisServer.start());
        FaultRelay relay = bench.own(new FaultRelay());
        LettuceWire wire = new LettuceWire(
                bench.client("redis://127.0.0.1:" + relay.route(server.port())).connect(), () -> {});
        assertThat(get(wire.send(List.of(List.of("WAIT"))))).singleElement().isInstanceOf(ErrorReply.class);
        relay.holdReplies();
        CompletableFuture<List<Object>> replies = wire.send(List.of(List.of("INFO"), List.of("WAIT", "0", "0")));
        until(relay::hasUndelivered);

        relay.dropConnections();

        assertThatThrownBy(() -> get(replies)).rootCause().isNotInstanceOf(TimeoutException.class);
    }
}
