package dev.holdfast.lock.redis;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.StatefulConnection;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** The open connections of one Lettuce connector. One that opens too late, or after {@link #close}, is closed. */
final class LettuceWires {
    private final Set<LettuceWire> open = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    LettuceWire open(RedisClient client, RedisURI server, Runnable onBreak) {
        return add(await(client.connectAsync(StringCodec.UTF8, LettuceClients.withBoundedHandshake(server))), onBreak);
    }

    static StatefulRedisPubSubConnection<String, String> connectPubSub(RedisClient client, RedisURI server) {
        return await(client.connectPubSubAsync(StringCodec.UTF8, LettuceClients.withBoundedHandshake(server)));
    }

    LettuceWire add(StatefulConnection<String, String> connection, Runnable onBreak) {
        try {
            LettuceWire wire = new LettuceWire(connection, onBreak);
            open.add(wire);
            wire.closed.whenComplete((unused, failure) -> open.remove(wire));
            if (closed) {
                wire.close();
            }
            return wire;
        } catch (Throwable e) {
            connection.closeAsync();
            throw e;
        }
    }

    /** Is {@link Connector#subscribe}. */
    Runnable subscribe(
            StatefulRedisPubSubConnection<String, String> connection,
            String channel,
            Consumer<String> onMessage,
            Runnable onBreak) {
        LettuceWire wire = add(connection, onBreak);
        try {
            connection.addListener(new RedisPubSubAdapter<>() {
                @Override
                public void message(String from, String message) {
                    onMessage.accept(message);
                }
            });
            await(connection.async().subscribe(channel), late -> {});
            return wire::close;
        } catch (RedisCommandExecutionException e) {
            wire.close();
            throw new ErrorReply(String.valueOf(e.getMessage()));
        } catch (Throwable e) {
            wire.close();
            throw e;
        }
    }

    /** Waits a second at most, so that the client's own shutdown does not find them half closed. */
    void close() {
        closed = true;
        List<LettuceWire> wires = List.copyOf(open);
        wires.forEach(LettuceWire::close);
        LettuceClients.awaitClosing(
                CompletableFuture.allOf(wires.stream().map(wire -> wire.closed).toArray(CompletableFuture<?>[]::new)));
    }

    static Throwable unwrap(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause != null && (failure instanceof CompletionException || failure instanceof ExecutionException)
                ? cause
                : failure;
    }

    private static <C extends StatefulConnection<String, String>> C await(CompletionStage<C> connecting) {
        return await(connecting, StatefulConnection::closeAsync);
    }

    private static <T> T await(CompletionStage<T> answer, Consumer<T> ifLate) {
        try {
            return answer.toCompletableFuture().get(Connector.CONNECT_LIMIT.toSeconds() + 1, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw unwrap(e) instanceof RuntimeException cause ? cause : new CompletionException(unwrap(e));
        } catch (InterruptedException | TimeoutException e) {
            answer.thenAccept(ifLate);
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            throw new RedisConnectionException("Redis did not accept a connection in time", e);
        }
    }
}
