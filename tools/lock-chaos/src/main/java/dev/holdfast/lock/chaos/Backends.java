package dev.holdfast.lock.chaos;

import static java.util.stream.Collectors.toMap;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.redis.SpringDataRedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import io.lettuce.core.AbstractRedisClient;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.net.InetAddress;
import java.net.URI;
import java.util.List;
import java.util.Map;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;

/** Builds locks over a set-up's backend, as a user would, and owns the store's client where it needs one. */
final class Backends implements AutoCloseable {
    private final LockBackend backend;
    private Runnable closeClient = () -> {};

    /** Takes an address from {@link Servers}. A worker has its JVM to itself. */
    Backends(SetUp setUp, List<String> address, boolean inWorker) {
        String first = address.get(0);
        this.backend = switch (setUp) {
            case REDIS, REDIS_MOVING -> RedisBackend.of(first);
            case REDIS_MOVING_JEDIS -> SpringDataRedisBackend.of(jedis(URI.create(first)));
            case REDIS_SENTINEL -> RedisBackend.of(own(RedisClient.create(routing(address), first)));
            case REDIS_CLUSTER -> RedisBackend.of(own(RedisClusterClient.create(routing(address), seeds(address))));
            case ZOOKEEPER -> ZooKeeperBackend.of(first);
            case POSTGRES, POSTGRES_STANDBY, MARIADB, GALERA -> JdbcBackend.of(first, address.get(1), address.get(2));
            case FOR_UPDATE -> JdbcBackend.forUpdate(first, address.get(1), address.get(2));
            case MONGODB ->
                inWorker
                        ? onOwnClient(first, address.get(1))
                        : MongoBackend.of(mongo(first, address.get(1)).getDatabase("holdfast"));
        };
    }

    DistributedLock.Builder builder(String application) {
        return DistributedLock.builder(backend)
                .application(application)
                .lease(Rules.lease(application))
                .storeTimeout(Rules.STORE_TIMEOUT);
    }

    @Override
    public void close() {
        closeClient.run();
    }

    private <C extends AbstractRedisClient> C own(C client) {
        closeClient = () -> {
            client.shutdown();
            client.getResources().shutdown();
        };
        return client;
    }

    private JedisConnectionFactory jedis(URI server) {
        JedisConnectionFactory factory = new JedisConnectionFactory(
                new RedisStandaloneConfiguration(server.getHost(), server.getPort()),
                JedisClientConfiguration.builder().usePooling().build());
        factory.afterPropertiesSet();
        closeClient = factory::destroy;
        return factory;
    }

    /** A full heap can end a client's monitor thread for good, and the lock can replace only a client of its own. */
    private static MongoBackend onOwnClient(String url, String address) {
        System.setProperty(MongoRoute.ADDRESS, address);
        return MongoBackend.of(url);
    }

    private MongoClient mongo(String url, String address) {
        MongoClient client = MongoClients.create(MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(url))
                .inetAddressResolver(host -> List.of(InetAddress.getAllByName(address)))
                .build());
        closeClient = client::close;
        return client;
    }

    private static List<RedisURI> seeds(List<String> address) {
        return routes(address).keySet().stream()
                .map(port -> RedisURI.create("127.0.0.1", port))
                .toList();
    }

    private static ClientResources routing(List<String> address) {
        Map<Integer, Integer> routes = routes(address);
        return ClientResources.builder()
                .socketAddressResolver(MappingSocketAddressResolver.create((HostAndPort server) ->
                        HostAndPort.of("127.0.0.1", routes.getOrDefault(server.getPort(), server.getPort()))))
                .build();
    }

    private static Map<Integer, Integer> routes(List<String> address) {
        return address.stream()
                .skip(1)
                .map(route -> route.split("=", 2))
                .collect(toMap(ports -> Integer.valueOf(ports[0]), ports -> Integer.valueOf(ports[1])));
    }
}
