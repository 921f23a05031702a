package dev.holdfast.lock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.testkit.servers.RedisCluster;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.SlotHash;
import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.NestedMultiOutput;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandType;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** What one test opens, closed in reverse order after it. */
final class Bench implements AfterEachCallback {
    static final Duration WAIT = Duration.ofSeconds(40);

    private static final AtomicInteger STORES = new AtomicInteger();

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    <T extends AutoCloseable> T own(T resource) {
        opened.push(resource);
        return resource;
    }

    RedisClient client(String uri) {
        return own(RedisClient.create(Clients.routed(port -> port), uri));
    }

    RedisClusterClient client(RedisCluster cluster) {
        List<RedisURI> seeds = cluster.nodes().stream()
                .map(node -> RedisURI.create(node.uri()))
                .toList();
        return own(RedisClusterClient.create(Clients.routed(port -> port), seeds));
    }

    JedisConnectionFactory started(JedisConnectionFactory factory) {
        factory.afterPropertiesSet();
        own(factory::destroy);
        return factory;
    }

    LettuceConnectionFactory started(LettuceConnectionFactory factory) {
        factory.afterPropertiesSet();
        own(factory::destroy);
        return factory;
    }

    DistributedLock lock(RedisServer server) {
        return lock(RedisBackend.of(client(server.uri())));
    }

    DistributedLock lock(LockBackend backend) {
        return lock(backend, Duration.ofSeconds(30));
    }

    DistributedLock lock(LockBackend backend, Duration lease) {
        return own(DistributedLock.builder(backend)
                .lease(lease)
                .storeTimeout(Duration.ofSeconds(5))
                .build());
    }

    /** Opens a store with no engine above it. */
    LockStore store(LockBackend backend) {
        Duration lease = Duration.ofSeconds(30);
        return own(backend.open(new StoreSettings("", "c" + STORES.incrementAndGet(), lease, lease, WAIT, false)));
    }

    StoreReport report(LockBackend backend) {
        return store(backend).report().orElseThrow();
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .dontCatchUncaughtExceptions()
                .pollInterval(Duration.ofMillis(10))
                .atMost(WAIT)
                .until(condition);
    }

    static <T> T get(CompletionStage<T> stage) {
        return stage.toCompletableFuture()
                .copy()
                .orTimeout(WAIT.toSeconds(), TimeUnit.SECONDS)
                .join();
    }

    /** Lets time pass, for a client that must be idle. */
    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** A setting keeps it out of a container, where it could reach no other server on loopback. */
    static RedisServer localServer() {
        return RedisServer.start("replica-read-only yes");
    }

    static int slotOf(String key) {
        return SlotHash.getSlot(new KeyNames("holdfast:", "").of(key).get(0));
    }

    /** Sends any command, also to a sentinel. */
    static List<Object> command(RedisServer server, String name, String... arguments) {
        CommandArgs<String, String> words = new CommandArgs<>(StringCodec.UTF8);
        Stream.of(arguments).forEach(words::add);
        return server.call(
                redis -> redis.dispatch(CommandType.valueOf(name), new NestedMultiOutput<>(StringCodec.UTF8), words));
    }

    static void acl(RedisServer server, String user, String... rules) {
        command(
                server,
                "ACL",
                Stream.concat(Stream.of("SETUSER", user), Stream.of(rules)).toArray(String[]::new));
    }

    static void replicate(RedisServer primary, RedisServer replica) {
        replicate(primary, replica, primary.port());
    }

    /** Waits until the replica has acknowledged a write. */
    static void replicate(RedisServer primary, RedisServer replica, int primaryPort) {
        replica.call(redis -> redis.replicaof("127.0.0.1", primaryPort));
        until(() -> primary.call(redis -> redis.incr("replicated") > 0
                && redis.info("replication").matches("(?s).*port=" + replica.port() + ",state=online,offset=[1-9].*")));
    }

    /** Returns what the backend logs as a warning while {@code work} runs. Only for classes whose tests run one at a time. */
    static List<String> warnings(Runnable work) {
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            work.run();
        } finally {
            System.setErr(original);
        }
        return log.toString(UTF_8)
                .lines()
                .filter(line -> line.contains("WARN dev.holdfast.lock.redis"))
                .toList();
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
    }
}
