package dev.holdfast.lock.redis;

import dev.holdfast.lock.testkit.contract.Wiring;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.internal.HostAndPort;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Lettuce clients that reach every server, even one that they discover, by way of a relay. They share their threads. */
final class Clients {
    /** A full heap can end each I/O thread that has work, and nothing revives a client that has lost them all. */
    private static final ClientResources SHARED =
            ClientResources.builder().ioThreadPoolSize(16).build();

    private Clients() {}

    static ClientResources routed(IntUnaryOperator route) {
        return ClientResources.builder()
                .eventLoopGroupProvider(SHARED.eventLoopGroupProvider())
                .eventExecutorGroup(SHARED.eventExecutorGroup())
                .timer(SHARED.timer())
                .socketAddressResolver(MappingSocketAddressResolver.create(
                        (HostAndPort server) -> HostAndPort.of("127.0.0.1", route.applyAsInt(server.getPort()))))
                .build();
    }

    static RedisClient lettuce(Wiring wiring) {
        return wiring.closeLater(RedisClient.create(routed(wiring::route), wiring.address()));
    }

    static RedisClusterClient cluster(Wiring wiring) {
        RedisClusterClient client = RedisClusterClient.create(routed(wiring::route), wiring.address());
        wiring.closeLater(() -> client.shutdown(0, 2, TimeUnit.SECONDS));
        return client;
    }

    static LettuceConnectionFactory spring(Wiring wiring, RedisConfiguration servers) {
        LettuceConnectionFactory factory = new LettuceConnectionFactory(
                servers,
                LettuceClientConfiguration.builder()
                        .clientResources(routed(wiring::route))
                        .build());
        factory.afterPropertiesSet();
        wiring.closeLater(factory::destroy);
        return factory;
    }

    static String addresses(List<RedisServer> servers) {
        return servers.stream().map(server -> "127.0.0.1:" + server.port()).collect(Collectors.joining(","));
    }
}
