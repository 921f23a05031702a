package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockListener;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.LockBackend;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringUtils;

/** Makes a backend and a lock from their settings. */
final class LockFactory {

    private LockFactory() {}

    /** Each backend's types stay in a class of its own, which is loaded only if it is chosen. */
    static LockBackend backend(LockSettings settings, ApplicationContext context) {
        return switch (Backend.choose(settings, context.getClassLoader())) {
            case REDIS -> RedisSetup.backend(settings, context);
            case ZOOKEEPER -> ZooKeeperSetup.backend(settings, context);
            case JDBC -> JdbcSetup.backend(settings, context);
            case MONGODB -> MongoSetup.backend(settings, context);
            case MEMORY -> LockBackend.inMemory();
            case FAKE ->
                throw new IllegalStateException(
                        settings.name("backend") + " cannot be fake alone. holdfast.backend=fake is for every lock");
        };
    }

    static DistributedLock lock(LockSettings settings, LockBackend backend, ApplicationContext context) {
        DistributedLock.Builder builder = configure(DistributedLock.builder(backend), settings, context);
        return new RestartableLock(() -> {
            try {
                return builder.build();
            } catch (LockStoreException e) {
                throw new LockStoreException("", e.getMessage() + ". " + origin(settings, context), e);
            }
        });
    }

    static DistributedLock.Builder configure(
            DistributedLock.Builder builder, LockSettings settings, ApplicationContext context) {
        HoldfastProperties values = settings.values();
        settings.apply("lease", values.lease(), builder::lease);
        settings.apply("store-timeout", values.storeTimeout(), builder::storeTimeout);
        settings.apply("token-offset", values.tokenOffset(), builder::tokenOffset);
        if (StringUtils.hasLength(values.namespace())) {
            settings.apply("namespace", values.namespace(), builder::namespace);
        }
        String springName = settings.environment().getProperty("spring.application.name", "");
        if (StringUtils.hasText(values.application())) {
            settings.apply("application", values.application(), builder::application);
        } else if (!springName.isBlank()) {
            builder.application(fitted(springName));
        }
        if (values.strictOrder()) {
            builder.strictOrder();
        }
        if (values.startLazily()) {
            builder.startLazily();
        }
        context.getBeanProvider(LockListener.class).orderedStream().forEach(builder::listener);
        return builder;
    }

    /** Says where to look when the store cannot be used. */
    private static String origin(LockSettings settings, ApplicationContext context) {
        HoldfastProperties values = settings.values();
        if (settings.isDefault() && !context.containsLocalBean(LockConfiguration.BACKEND_BEAN)) {
            return "The store is that of the application's LockBackend bean";
        }
        Backend backend = Backend.choose(settings, context.getClassLoader());
        String applications = switch (backend) {
            case REDIS -> values.redis().url() == null ? " and the application's spring.data.redis.*" : "";
            case JDBC -> values.jdbc().url() == null ? " and the application's spring.datasource.*" : "";
            case ZOOKEEPER -> values.zookeeper().connectString() == null ? " and the CuratorFramework bean" : "";
            case MONGODB -> values.mongodb().url() == null ? " and the MongoClient bean" : "";
            case MEMORY, FAKE -> "";
        };
        return "The store's settings are " + settings.name(backend + ".*") + applications;
    }

    /** Cuts a name that was chosen for another purpose to the 64 bytes that a claim has room for. */
    private static String fitted(String name) {
        CharBuffer text = CharBuffer.wrap(name);
        StandardCharsets.UTF_8.newEncoder().encode(text, ByteBuffer.allocate(64), true);
        return name.substring(0, text.position());
    }
}
