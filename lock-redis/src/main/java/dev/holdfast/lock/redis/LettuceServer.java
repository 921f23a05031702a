package dev.holdfast.lock.redis;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * One primary, with or without Sentinel, through Lettuce. All sentinels are asked at once, and the primary is the one that
 * most of them name, since a sentinel that is cut off goes on naming the deposed one.
 */
final class LettuceServer implements Connector {
    private final Supplier<RedisClient> client;
    private final Runnable onClose;
    private final LettuceWires wires = new LettuceWires();
    private final LettuceSurvey survey;

    /** The client is asked for at each connection, since Spring makes a new one when its factory restarts. */
    LettuceServer(Supplier<RedisClient> client, Threads threads, Runnable onClose) {
        this.client = client;
        this.onClose = onClose;
        this.survey = new LettuceSurvey(threads, wires);
    }

    static LettuceServer onOwnClient(RedisURI uri, Threads threads) {
        RedisClient client = RedisClient.create(LettuceClients.newResources(threads), uri);
        return new LettuceServer(() -> client, threads, () -> LettuceClients.shutDown(client));
    }

    @Override
    public Wire open(String primary, Runnable onBreak) {
        RedisClient current = client.get();
        Optional<RedisURI> address = lookUp(current);
        return address.isPresent()
                ? wires.open(current, address.get(), onBreak)
                : wires.add(current.connect(StringCodec.UTF8), onBreak);
    }

    @Override
    public Runnable subscribe(String channel, Consumer<String> onMessage, Runnable onBreak) {
        RedisClient current = client.get();
        var connection = lookUp(current)
                .map(address -> LettuceWires.connectPubSub(current, address))
                .orElseGet(() -> current.connectPubSub(StringCodec.UTF8));
        return wires.subscribe(connection, channel, onMessage, onBreak);
    }

    @Override
    public void close() {
        try {
            wires.close();
        } finally {
            onClose.run();
        }
    }

    private Optional<RedisURI> lookUp(RedisClient client) {
        return LettuceClients.addressOf(client)
                .map(uri -> uri.getSentinels().isEmpty() ? uri : askSentinels(client, uri));
    }

    private RedisURI askSentinels(RedisClient client, RedisURI group) {
        List<RedisURI> sentinels = List.copyOf(group.getSentinels());
        String name = group.getSentinelMasterId();
        if (name == null) {
            throw new RefusedException("A Sentinel URI needs the primary's name, as in host:26379#name", null);
        }
        List<LettuceSurvey.Answer> answers = survey.ask(
                client,
                sentinels,
                List.of("SENTINEL", "get-master-addr-by-name", name),
                Duration.ZERO,
                told -> winner(told)
                        .filter(votes -> 2 * votes.getValue() > sentinels.size())
                        .isPresent());
        String unknown = "No sentinel that answered knows a primary named \"" + name + '"';
        List<?> address = winner(answers)
                .orElseThrow(() -> answers.size() == sentinels.size()
                        ? new RefusedException(unknown, null)
                        : new RedisConnectionException(unknown))
                .getKey();
        return LettuceClients.at(group, (String) address.get(0), Integer.parseInt((String) address.get(1)));
    }

    private static Optional<Map.Entry<List<?>, Long>> winner(List<LettuceSurvey.Answer> answers) {
        Map<List<?>, Long> votes = answers.stream()
                .filter(answer -> answer.reply().size() == 2)
                .collect(groupingBy(LettuceSurvey.Answer::reply, LinkedHashMap::new, counting()));
        return votes.entrySet().stream().max(Comparator.comparing(Map.Entry::getValue));
    }
}
