package dev.holdfast.lock.benchmarks;

import io.lettuce.core.RedisClient;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.SetArgs;
import io.lettuce.core.api.sync.RedisCommands;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.integration.redis.util.RedisLockRegistry;

/** The other locks on Redis, but for {@link RedissonPeer}. */
final class RedisPeers {
    private static final String DELETE_IF_OURS =
            "if redis.call('GET', KEYS[1]) == ARGV[1] then return redis.call('DEL', KEYS[1]) end return 0";

    private RedisPeers() {}

    static Client spring(Address address, Parts parts) {
        LettuceConnectionFactory factory =
                new LettuceConnectionFactory(LettuceConnectionFactory.createRedisConfiguration(address.url()));
        factory.afterPropertiesSet();
        RedisLockRegistry registry = new RedisLockRegistry(factory, "locks");
        parts.atClose(factory::destroy);
        parts.atClose(registry::destroy);
        return key -> Client.take(registry.obtain(key));
    }

    static Client setNx(Address address, Parts parts) {
        RedisCommands<String, String> redis =
                parts.add(RedisClient.create(address.url())).connect().sync();
        String script = redis.scriptLoad(DELETE_IF_OURS);
        String client = UUID.randomUUID() + ":";
        AtomicLong calls = new AtomicLong();
        return key -> {
            String id = client + calls.incrementAndGet();
            while (redis.set(key, id, SetArgs.Builder.nx().px(30_000)) == null) {
                Thread.sleep(50);
            }
            return () -> redis.evalsha(script, ScriptOutputType.INTEGER, new String[] {key}, id);
        };
    }
}
