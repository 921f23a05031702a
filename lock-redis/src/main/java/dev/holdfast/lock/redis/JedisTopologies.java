package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/**
 * Reaches a Jedis factory's cluster or Sentinel group through Lettuce. Spring Data offers no WAIT on a Jedis cluster, and
 * Jedis's Sentinel pool hands out connections to a deposed primary without asking a sentinel.
 */
final class JedisTopologies {

    private JedisTopologies() {}

    static Connector throughLettuce(
            JedisConnectionFactory factory, KnownCluster known, Threads threads, Duration lease) {
        if (factory.getClientConfiguration().getSslSocketFactory().isPresent()) {
            throw new UnsupportedOperationException("With Sentinel or a cluster, Jedis's own SSLSocketFactory cannot be"
                    + " carried over. Give RedisBackend a Lettuce client, or use a LettuceConnectionFactory");
        }
        if (factory.isRedisSentinelAware()) {
            return LettuceConnector.onOwnClient(
                    sentinel(Objects.requireNonNull(factory.getSentinelConfiguration()), factory.isUseSsl()), threads);
        }
        List<RedisURI> seeds = seeds(Objects.requireNonNull(factory.getClusterConfiguration()), factory.isUseSsl());
        RedisClusterClient client = RedisClusterClient.create(LettuceClients.newResources(threads), seeds);
        return new LettuceClusterConnector(() -> client, known, threads, lease, () -> LettuceClients.shutDown(client));
    }

    private static List<RedisURI> seeds(RedisClusterConfiguration cluster, boolean tls) {
        return cluster.getClusterNodes().stream()
                .map(node -> login(at(node), cluster.getUsername(), cluster.getPassword(), tls))
                .toList();
    }

    private static RedisURI sentinel(RedisSentinelConfiguration group, boolean tls) {
        RedisURI.Builder primary = RedisURI.builder()
                .withSentinelMasterId(Objects.requireNonNull(group.getMaster()).getName())
                .withDatabase(group.getDatabase());
        for (RedisNode node : group.getSentinels()) {
            primary.withSentinel(login(at(node), group.getSentinelUsername(), group.getSentinelPassword(), tls));
        }
        return login(primary, group.getUsername(), group.getPassword(), tls);
    }

    private static RedisURI.Builder at(RedisNode node) {
        return RedisURI.Builder.redis(node.getHost(), Objects.requireNonNull(node.getPort()));
    }

    private static RedisURI login(RedisURI.Builder uri, @Nullable String user, RedisPassword password, boolean tls) {
        password.toOptional().ifPresent(secret -> {
            if (user == null) {
                uri.withPassword(secret);
            } else {
                uri.withAuthentication(user, secret);
            }
        });
        return uri.withSsl(tls).build();
    }
}
