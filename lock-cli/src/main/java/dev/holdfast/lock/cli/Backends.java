package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.net.URLEncoder;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryOneTime;

/** Makes the backend that the options name. A login in the URL comes before one beside it. */
final class Backends {
    private final StoreOptions options;
    private final StoreUrl url;
    private final Optional<String> user;
    private final Optional<String> password;
    private final Consumer<Runnable> atClose;

    /** Whatever must be closed after the lock is given to {@code atClose}. */
    Backends(StoreOptions options, Consumer<Runnable> atClose) {
        this.options = options;
        this.url = options.url();
        this.user = url.user().or(options::user);
        this.password = url.password().or(options::password);
        this.atClose = atClose;
    }

    LockBackend make() {
        refuseIf(options.forUpdate() && !url.scheme().equals("jdbc"), "--for-update", "SQL");
        refuseIf(options.replicaAcks().isPresent() && !url.scheme().startsWith("redis"), "--replica-acks", "Redis");
        refuseIf(
                options.sentinelUser().isPresent() && !url.scheme().endsWith("-sentinel"),
                "--sentinel-user",
                "Sentinel");
        return switch (url.scheme()) {
            case "redis", "rediss", "redis-sentinel", "rediss-sentinel", "redis-cluster", "rediss-cluster" -> redis();
            case "zookeeper" -> zooKeeper();
            case "jdbc" -> sql();
            case "mongodb", "mongodb+srv" -> mongo();
            default ->
                throw Exit.badInput("The store's URL starts with " + url.scheme() + "://, but must with redis://,"
                        + " rediss://, redis-sentinel://, redis-cluster://, zookeeper://, jdbc: or mongodb://");
        };
    }

    private LockBackend redis() {
        refuseIf(options.table().isPresent(), "--table", "SQL and MongoDB");
        RedisBackend.Builder builder;
        if (url.scheme().endsWith("-cluster")) {
            String hosts = url.address().replaceFirst("(?s)[/?].*", "");
            List<RedisURI> seeds = Arrays.stream(hosts.split(",", -1))
                    .map(host -> redisUri(
                            url.scheme().replace("-cluster", ""),
                            host.strip() + url.address().substring(hosts.length())))
                    .toList();
            RedisClusterClient client = RedisClusterClient.create(seeds);
            atClose.accept(client::shutdownAsync);
            builder = RedisBackend.builder(client);
        } else {
            builder = RedisBackend.builder(redisUri(url.scheme(), url.address()));
        }
        options.prefix().ifPresent(builder::keyPrefix);
        options.replicaAcks().ifPresent(builder::replicaAcks);
        return builder.build();
    }

    /** As for a service, {@code redis://secret@host} has a password and no user, unless there is a password beside it. */
    @SuppressWarnings("UnusedException")
    private RedisURI redisUri(String scheme, String address) {
        RedisURI uri;
        try {
            uri = RedisURI.create(scheme + "://" + address);
        } catch (IllegalArgumentException e) {
            throw Exit.badInput("The store's URL must be like redis://host:6379/0 or redis-sentinel://host:26379#name: "
                    + e.getMessage());
        }
        if (uri.getSentinels().isEmpty() && !uri.getHost().matches("[^:,]+|\\[.*]")) {
            throw Exit.badInput(
                    "The store's URL must have one host and a port number. For several, use redis-cluster:// or redis-sentinel://");
        }
        Optional<String> name = password.isPresent() ? user : options.user();
        password.or(url::user).ifPresent(secret -> logIn(uri, name, secret));
        if (!uri.getSentinels().isEmpty()) {
            options.sentinelPassword()
                    .ifPresent(secret ->
                            uri.getSentinels().forEach(sentinel -> logIn(sentinel, options.sentinelUser(), secret)));
        }
        return uri;
    }

    private static void logIn(RedisURI uri, Optional<String> name, String secret) {
        name.ifPresentOrElse(known -> uri.setAuthentication(known, secret), () -> uri.setAuthentication(secret));
    }

    private LockBackend zooKeeper() {
        refuseIf(options.table().isPresent(), "--table", "SQL and MongoDB");
        ZooKeeperBackend.Builder builder = ZooKeeperBackend.builder(url.address()); // which checks the address
        if (password.isPresent()) {
            CuratorFramework client = CuratorFrameworkFactory.builder()
                    .connectString(url.address())
                    .authorization("digest", (requiredUser() + ':' + password.get()).getBytes(UTF_8))
                    .sessionTimeoutMs((int) options.lease().toMillis())
                    .retryPolicy(new RetryOneTime(100))
                    .ensembleTracker(false)
                    .build();
            client.start();
            atClose.accept(client::close);
            builder = ZooKeeperBackend.builder(client);
        }
        options.prefix().ifPresent(builder::basePath);
        return builder.build();
    }

    @SuppressWarnings("UnusedException")
    private LockBackend sql() {
        refuseIf(options.prefix().isPresent(), "--prefix", "Redis and ZooKeeper");
        String address = "jdbc:" + url.address();
        if (address.matches("(?s)[^?]*@.*")) {
            throw Exit.badInput(
                    "A jdbc: URL cannot have a login before its host. Give it by --user and HOLDFAST_PASSWORD");
        }
        try {
            DriverManager.getDriver(address).getPropertyInfo(address, new Properties()); // which parses it
        } catch (SQLException e) {
            throw Exit.badInput("No driver takes this URL. Write jdbc:postgresql://host:port/database or"
                    + " jdbc:mariadb://host:port/database");
        }
        JdbcBackend.Builder builder = JdbcBackend.builder(address, user.orElse(null), password.orElse(null));
        options.table().ifPresent(builder::table);
        return (options.forUpdate() ? builder.forUpdate() : builder).build();
    }

    private LockBackend mongo() {
        refuseIf(options.prefix().isPresent(), "--prefix", "Redis and ZooKeeper");
        String login = password.isPresent()
                ? encoded(requiredUser()) + ':' + encoded(password.get()) + '@'
                : url.user().map(name -> encoded(name) + '@').orElse("");
        MongoBackend.Builder builder = MongoBackend.builder(url.scheme() + "://" + login + url.address());
        options.table().ifPresent(builder::collection);
        return builder.build();
    }

    private String requiredUser() {
        return user.orElseThrow(() -> Exit.badInput("A password for " + url.scheme() + ":// needs --user"));
    }

    /** To ignore such an option would be to lock elsewhere than the user believes. */
    private void refuseIf(boolean given, String option, String stores) {
        if (given) {
            throw Exit.badInput(option + " is for " + stores + ", not for a " + url.scheme() + " URL");
        }
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }
}
