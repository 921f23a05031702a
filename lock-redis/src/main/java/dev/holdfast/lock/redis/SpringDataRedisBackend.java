package dev.holdfast.lock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.ReturnType;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/**
 * Makes a {@link RedisBackend} from a Spring Data Redis connection factory, which must have been started. It never uses
 * the application's shared connection, and never joins its Redis transactions.
 */
public final class SpringDataRedisBackend {

    private SpringDataRedisBackend() {}

    /** Is {@link #builder} with the default settings. */
    public static RedisBackend of(RedisConnectionFactory factory) {
        return builder(factory).build();
    }

    /**
     * Returns a builder. With Lettuce, the lock opens connections on the factory's client. With Jedis it opens them
     * with the factory's settings, outside its pool, and through Lettuce for Sentinel or a cluster. From any other factory,
     * a subclass or wrapper included, it borrows them, and warns that those may lead to a deposed primary.
     */
    public static RedisBackend.Builder builder(RedisConnectionFactory factory) {
        Arguments.present("factory", factory);
        KnownCluster known = new KnownCluster();
        return new RedisBackend.Builder(
                (threads, lease, warnings) -> connector(factory, known, threads, lease, warnings));
    }

    /** Returns a fence for values on the factory's server. */
    public static RedisFence fence(RedisConnectionFactory factory) {
        Arguments.present("factory", factory);
        return new RedisFence((script, keys, arguments) -> {
            byte[][] all = Stream.concat(keys.stream(), arguments.stream())
                    .map(text -> text.getBytes(UTF_8))
                    .toArray(byte[][]::new);
            try (RedisConnection connection = factory.getConnection()) {
                List<byte[]> reply =
                        connection.scriptingCommands().eval(script.getBytes(UTF_8), ReturnType.MULTI, keys.size(), all);
                return Objects.requireNonNull(reply).stream()
                        .map(bytes -> new String(bytes, UTF_8))
                        .toList();
            }
        });
    }

    private static Connector connector(
            RedisConnectionFactory factory, KnownCluster known, Threads threads, Duration lease, Warnings warnings) {
        if (factory instanceof LettuceConnectionFactory lettuce) {
            return lettuce.isClusterAware()
                    ? new LettuceClusterConnector(
                            () -> (RedisClusterClient) lettuce.getRequiredNativeClient(),
                            known,
                            threads,
                            lease,
                            () -> {})
                    : new LettuceConnector(() -> (RedisClient) lettuce.getRequiredNativeClient(), threads, () -> {});
        }
        if (factory instanceof JedisConnectionFactory jedis) {
            if (jedis.isRedisClusterAware() || jedis.isRedisSentinelAware()) {
                return JedisTopologies.throughLettuce(jedis, known, threads, lease);
            }
            if (JedisSockets.canCopy(jedis)) {
                return new SpringConnector(JedisSockets.like(jedis), true, threads);
            }
        }
        warnings.add(
                "The lock borrows its connections from " + factory.getClass().getName() + ", which may hand out"
                        + " old ones to a deposed primary, so a failover can give a key two holders. Give it a plain"
                        + " JedisConnectionFactory with no client customizer, a LettuceConnectionFactory, or the server's URI");
        return new SpringConnector(factory, false, threads);
    }
}
