package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.codec.StringCodec;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One primary, with or without Sentinel, through Lettuce. */
final class LettuceConnector implements Connector {
    private final Supplier<RedisClient> client;
    private final Runnable onClose;
    private final LettuceWires wires = new LettuceWires();
    private final PrimaryLookup lookup;

    /** The client is asked for at each connection, since Spring makes a new one when its factory restarts. */
    LettuceConnector(Supplier<RedisClient> client, Threads threads, Runnable onClose) {
        this.client = client;
        this.onClose = onClose;
        this.lookup = new PrimaryLookup(new LettuceSurvey(threads, wires));
    }

    static LettuceConnector onOwnClient(RedisURI uri, Threads threads) {
        RedisClient client = RedisClient.create(LettuceClients.newResources(threads), uri);
        return new LettuceConnector(() -> client, threads, () -> LettuceClients.shutDown(client));
    }

    @Override
    public Wire open(String primary, Runnable onBreak) {
        RedisClient current = client.get();
        Optional<RedisURI> address = lookup.find(current);
        return address.isPresent()
                ? wires.open(current, address.get(), onBreak)
                : wires.add(current.connect(StringCodec.UTF8), onBreak);
    }

    @Override
    public Runnable subscribe(String channel, Consumer<String> onMessage, Runnable onBreak) {
        RedisClient current = client.get();
        var connection = lookup.find(current)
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
}
