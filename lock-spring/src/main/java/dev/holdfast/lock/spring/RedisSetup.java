package dev.holdfast.lock.spring;

import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.redis.SpringDataRedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.RedisCredentialsProvider.ImmediateRedisCredentialsProvider;
import io.lettuce.core.RedisURI;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Finds the lock's own Redis, or else the application's. */
final class RedisSetup {
    static final String CONNECTION_FACTORY = "org.springframework.data.redis.connection.RedisConnectionFactory";

    private static final Logger LOG = LoggerFactory.getLogger(RedisSetup.class);
    private static final String SPRING = "spring.data.redis";

    private RedisSetup() {}

    static LockBackend backend(LockSettings settings, ApplicationContext context) {
        HoldfastProperties.Redis values = settings.values().redis();
        RedisBackend.Builder builder = connect(settings, context);
        settings.apply("redis.key-prefix", values.keyPrefix(), builder::keyPrefix);
        settings.apply("redis.replica-acks", values.replicaAcks(), builder::replicaAcks);
        if (values.sharedWithRedisson()) {
            builder.sharedWithRedisson();
        }
        settings.apply(
                "redis.shared-with-spring-integration",
                values.sharedWithSpringIntegration(),
                builder::sharedWithSpringIntegration);
        settings.apply("redis.shared-with-plain-keys", values.sharedWithPlainKeys(), builder::sharedWithPlainKeys);
        return builder.build();
    }

    private static RedisBackend.Builder connect(LockSettings settings, ApplicationContext context) {
        String url = settings.values().redis().url();
        RedisCredentialsProvider login = login(settings, context);
        if (login != null) {
            String names = settings.name("redis.username") + ", password and credentials-provider";
            if (url == null) {
                throw new IllegalStateException(names + " are for the Redis of " + settings.name("redis.url")
                        + ", which is not set. The application's Redis has the login of " + SPRING);
            }
            if (url.contains("@")) {
                throw new IllegalStateException(
                        settings.name("redis.url") + " has a login in it. Give either that, or " + names);
            }
            return settings.checked("redis.url", () -> loggedIn(url, login));
        }
        if (url != null) {
            return settings.checked("redis.url", () -> RedisBackend.builder(url));
        }
        if (ClassUtils.isPresent(CONNECTION_FACTORY, context.getClassLoader()) && SpringData.hasFactory(context)) {
            return SpringData.builder(settings, context);
        }
        return withoutFactory(context.getEnvironment());
    }

    private static @Nullable RedisCredentialsProvider login(LockSettings settings, ApplicationContext context) {
        HoldfastProperties.Redis values = settings.values().redis();
        boolean hasUser = StringUtils.hasText(values.username());
        boolean hasPassword = StringUtils.hasLength(values.password());
        if (StringUtils.hasText(values.credentialsProvider())) {
            String bean = values.credentialsProvider().strip();
            String property = settings.name("redis.credentials-provider");
            if (hasUser || hasPassword) {
                throw new IllegalStateException(
                        property + " gives the login, so username and password must not be set");
            }
            if (!context.containsBean(bean) || !context.isTypeMatch(bean, RedisCredentialsProvider.class)) {
                throw new IllegalStateException(property + " must name a bean of type RedisCredentialsProvider");
            }
            return context.getBean(bean, RedisCredentialsProvider.class);
        }
        if (hasUser && !hasPassword) { // Lettuce would log in as the default user
            throw new IllegalStateException(
                    settings.name("redis.username") + " is set, but " + settings.name("redis.password") + " is not");
        }
        return hasPassword ? rotating(part -> settings.current("redis." + part)) : null;
    }

    private static RedisBackend.Builder loggedIn(String url, RedisCredentialsProvider login) {
        RedisBackend.builder(url); // refuses a bad URL without quoting it, as Lettuce would
        String[] parts = url.strip().split("://", 2);
        RedisURI address = RedisURI.create(parts[0].toLowerCase(Locale.ROOT) + "://" + parts[1]);
        address.setCredentialsProvider(login);
        return RedisBackend.builder(address);
    }

    /**
     * Reads the login for each new connection. With a provider that is not immediate, Lettuce shakes hands on another
     * thread, where a refused login can be reported as a closed connection.
     */
    private static ImmediateRedisCredentialsProvider rotating(UnaryOperator<@Nullable String> property) {
        return () -> {
            String user = property.apply("username");
            return RedisCredentials.just(StringUtils.hasText(user) ? user.strip() : null, property.apply("password"));
        };
    }

    /** Reads a single server's settings as Boot does, for an application without Boot's Redis starter. */
    private static RedisBackend.Builder withoutFactory(Environment environment) {
        Binder binder = Binder.get(environment);
        for (String part : List.of(".sentinel.nodes", ".cluster.nodes", ".masterreplica.nodes", ".ssl.bundle")) {
            if (binder.bind(SPRING + part, Bindable.listOf(String.class)).isBound()) {
                throw new IllegalStateException(
                        SPRING + part + " is set, but there is no RedisConnectionFactory to follow it."
                                + " Add spring-boot-starter-data-redis, or set holdfast.redis.url");
            }
        }
        if (environment.containsProperty("spring.redis.host") || environment.containsProperty("spring.redis.url")) {
            LOG.warn("spring.redis.* is Boot 2's name, and is not read. The lock's Redis is that of {}.*", SPRING);
        }
        Server server = binder.bindOrCreate(SPRING, Server.class);
        boolean tls = binder.bind(SPRING + ".ssl.enabled", Boolean.class).orElse(false);
        if (server.url() != null) {
            String url =
                    tls ? server.url().strip().replaceFirst("(?i)^redis(?=(-sentinel)?://)", "rediss") : server.url();
            if (url.matches("(?i).*[?&](database|db)=.*")) {
                LOG.warn(
                        "{}.url names its database in the query, which Boot's Redis starter does not read: an instance"
                                + " with that starter would lock in another database. Write it as a path, as in /2",
                        SPRING);
            }
            return LockSettings.naming(SPRING + ".url", () -> RedisBackend.builder(url));
        }
        RedisCredentialsProvider login = rotating(part ->
                Binder.get(environment).bind(SPRING + '.' + part, String.class).orElse(null));
        return LockSettings.naming(SPRING + ".host, port or database", () -> loggedIn(server.address(tls), login));
    }

    record Server(
            @Nullable String url,
            @DefaultValue("localhost") String host,
            @DefaultValue("6379") int port,
            @DefaultValue("0") int database) {

        String address(boolean tls) {
            String name = host.strip();
            String address = name.contains(":") && !name.startsWith("[") ? '[' + name + ']' : name;
            return (tls ? "rediss://" : "redis://") + address + ':' + port + '/' + database;
        }

        @Override
        public String toString() {
            return SPRING; // the URL may hold a password
        }
    }

    /** Is loaded only where Spring Data Redis is present. */
    private static final class SpringData {
        static boolean hasFactory(ApplicationContext context) {
            return context.getBeanProvider(RedisConnectionFactory.class).stream()
                    .findAny()
                    .isPresent();
        }

        static RedisBackend.Builder builder(LockSettings settings, ApplicationContext context) {
            RedisConnectionFactory factory =
                    context.getBeanProvider(RedisConnectionFactory.class).getIfUnique();
            if (factory == null) {
                throw new IllegalStateException(
                        "There are several RedisConnectionFactory beans. Make one @Primary, or set "
                                + settings.name("redis.url"));
            }
            return SpringDataRedisBackend.builder(factory);
        }
    }
}
