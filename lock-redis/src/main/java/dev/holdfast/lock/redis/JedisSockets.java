package dev.holdfast.lock.redis;

import java.util.Objects;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;

/**
 * A Jedis factory with another's settings and no pool, so that each connection is a new socket. A pooled one may lead to
 * where the address pointed long ago.
 */
final class JedisSockets extends JedisConnectionFactory {

    private JedisSockets(JedisConnectionFactory original) {
        super(Objects.requireNonNull(original.getStandaloneConfiguration()), original.getClientConfiguration());
    }

    /** A subclass or a client customizer may connect to another server than the settings name. */
    static boolean canCopy(JedisConnectionFactory factory) {
        boolean customizable = ClassUtils.hasMethod(JedisClientConfiguration.class, "getClientCustomizer");
        return ClassUtils.getUserClass(factory) == JedisConnectionFactory.class
                && !(customizable
                        && factory.getClientConfiguration()
                                .getClientCustomizer()
                                .isPresent());
    }

    /** The result holds nothing that must be closed. */
    static RedisConnectionFactory like(JedisConnectionFactory original) {
        JedisSockets copy = new JedisSockets(original);
        copy.afterPropertiesSet();
        return copy;
    }

    @Override
    @SuppressWarnings("deprecation") // the factory still asks it
    public boolean getUsePool() {
        return false;
    }

    /** That client always has a pool. */
    @Override
    public boolean isUseUnifiedJedis() {
        return false;
    }
}
