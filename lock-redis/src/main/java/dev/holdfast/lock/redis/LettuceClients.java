package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.resource.ClientResources;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes and ends the lock's own Lettuce clients, and reads the addresses of any. Lettuce has no getter for those, and its
 * own search waits for each dead sentinel or node in turn. Where they cannot be read, that search is what remains.
 */
final class LettuceClients {
    private static final Logger LOG = LoggerFactory.getLogger(LettuceClients.class);
    /** The least that Lettuce accepts. */
    private static final int THREADS = 2;

    private LettuceClients() {}

    static ClientResources newResources(Threads threads) {
        return ClientResources.builder()
                .threadFactoryProvider(threads::factory)
                .addressResolverGroup(NameLookups.unshared())
                .ioThreadPoolSize(THREADS)
                .computationThreadPoolSize(THREADS)
                .build();
    }

    /** Ends a client that was made on {@link #newResources}, in a bounded time even if its threads have died. */
    static void shutDown(AbstractRedisClient client) {
        try {
            awaitClosing(client.shutdownAsync(0, 1, TimeUnit.SECONDS));
        } finally {
            awaitClosing(client.getResources().shutdown(0, 1, TimeUnit.SECONDS));
        }
    }

    /** Waits a second at most. */
    static void awaitClosing(Future<?> closing) {
        try {
            closing.get(1, TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            LOG.debug("Lettuce did not close cleanly", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    static Optional<RedisURI> addressOf(RedisClient client) {
        return read(client, RedisClient.class, "redisURI")
                .map(RedisURI.class::cast)
                .filter(uri -> uri.getHost() != null
                        || uri.getSocket() != null
                        || !uri.getSentinels().isEmpty());
    }

    static List<RedisURI> seedsOf(RedisClusterClient client) {
        List<RedisURI> seeds = new ArrayList<>();
        read(client, RedisClusterClient.class, "initialUris")
                .ifPresent(uris -> ((Iterable<?>) uris).forEach(uri -> seeds.add((RedisURI) uri)));
        return seeds;
    }

    /** Returns another server's address with the credentials and other settings of {@code settings}. */
    static RedisURI at(RedisURI settings, String host, int port) {
        return RedisURI.builder(settings).withHost(host).withPort(port).build();
    }

    /** Lettuce gives a handshake the whole timeout of a command, which is a minute by default. */
    static RedisURI withBoundedHandshake(RedisURI uri) {
        Duration timeout = uri.getTimeout();
        return timeout.isZero() || timeout.compareTo(Connector.CONNECT_LIMIT) > 0
                ? RedisURI.builder(uri).withTimeout(Connector.CONNECT_LIMIT).build()
                : uri;
    }

    /** A subclass may find its servers in a way of its own. */
    private static Optional<Object> read(Object client, Class<?> type, String name) {
        try {
            Field field = type.getDeclaredField(name);
            return client.getClass() == type && field.trySetAccessible()
                    ? Optional.ofNullable(field.get(client))
                    : Optional.empty();
        } catch (ReflectiveOperationException e) {
            return Optional.empty();
        }
    }
}
