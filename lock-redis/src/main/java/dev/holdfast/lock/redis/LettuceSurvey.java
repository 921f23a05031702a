package dev.holdfast.lock.redis;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Puts one question to several servers side by side, so that dead ones hold nothing up. Surveys that overlap share a young
 * unanswered question, which bounds the sockets that wait for a dead host.
 */
final class LettuceSurvey {
    /** How long the others are awaited once one server has answered, and how long a question counts as young. */
    private static final long GRACE = MILLISECONDS.toNanos(500);

    private final Threads threads;
    private final LettuceWires wires;
    private final Map<List<String>, Question> unanswered = new ConcurrentHashMap<>();

    record Answer(RedisURI server, List<?> reply) {}

    private record Question(CompletableFuture<List<?>> reply, long askedAt) {}

    private record Outcome(
            RedisURI server,
            @Nullable List<?> reply,
            @Nullable Throwable failure) {}

    LettuceSurvey(Threads threads, LettuceWires wires) {
        this.threads = threads;
        this.wires = wires;
    }

    /**
     * Asks the servers in order until the answers are enough. Each gets a head start on the next, which ends with its answer.
     *
     * @return at least one answer, in the order of their arrival
     */
    List<Answer> ask(
            RedisClient client,
            List<RedisURI> servers,
            List<String> command,
            Duration headStart,
            Predicate<List<Answer>> enough) {
        BlockingQueue<Outcome> outcomes = new LinkedBlockingQueue<>();
        List<Answer> answers = new ArrayList<>();
        List<Throwable> failures = new ArrayList<>();
        int asked = 0;
        while (answers.size() + failures.size() < servers.size()) {
            if (asked < servers.size()) {
                RedisURI server = servers.get(asked++);
                question(client, server, command)
                        .whenComplete((reply, failure) -> outcomes.add(new Outcome(server, reply, failure)));
            }
            long rest = answers.isEmpty() ? Connector.CONNECT_LIMIT.toNanos() : GRACE;
            Outcome outcome = next(outcomes, asked < servers.size() ? headStart.toNanos() : rest);
            if (outcome == null) {
                if (asked == servers.size()) {
                    break;
                }
            } else if (outcome.reply != null) {
                answers.add(new Answer(outcome.server, outcome.reply));
                if (enough.test(answers)) {
                    break;
                }
            } else if (outcome.failure != null) {
                failures.add(LettuceWires.unwrap(outcome.failure));
            }
        }
        if (answers.isEmpty()) {
            throw noAnswer(servers, failures);
        }
        return answers;
    }

    private static RuntimeException noAnswer(List<RedisURI> servers, List<Throwable> failures) {
        // One that refuses says more than one that is away.
        Throwable cause = failures.stream()
                .filter(failure -> Diagnosis.isRefusal(failure, true))
                .findFirst()
                .orElse(failures.isEmpty() ? null : failures.get(0));
        return new RedisConnectionException(
                "No answer from any of "
                        + servers.stream().map(LettuceSurvey::nameOf).toList(),
                cause);
    }

    private static String nameOf(RedisURI server) {
        return server.getSocket() != null ? server.getSocket() : server.getHost() + ':' + server.getPort();
    }

    private static @Nullable Outcome next(BlockingQueue<Outcome> outcomes, long nanos) {
        try {
            return outcomes.poll(nanos, NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CompletionException(e);
        }
    }

    private CompletableFuture<List<?>> question(RedisClient client, RedisURI server, List<String> command) {
        List<String> key = List.of(nameOf(server), command.toString());
        Question own = new Question(new CompletableFuture<>(), System.nanoTime());
        Question shared = unanswered.merge(
                key, own, (old, next) -> !old.reply.isDone() && next.askedAt - old.askedAt < GRACE ? old : next);
        if (shared.equals(own)) {
            own.reply.whenComplete((reply, failure) -> unanswered.remove(key, own));
            client.connectAsync(StringCodec.UTF8, LettuceClients.withBoundedHandshake(server))
                    .thenCompose(connection -> {
                        LettuceWire wire = wires.add(connection, () -> {});
                        threads.after(Connector.CONNECT_LIMIT, wire::close);
                        return wire.send(List.of(command)).whenComplete((replies, failure) -> wire.close());
                    })
                    .thenAccept(replies -> own.reply.complete(ErrorReply.orThrow(replies.get(0))))
                    .exceptionally(failure -> {
                        own.reply.completeExceptionally(failure);
                        return null;
                    });
        }
        return shared.reply;
    }
}
