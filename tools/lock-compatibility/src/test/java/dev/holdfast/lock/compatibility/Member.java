package dev.holdfast.lock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.jdbc.TransactionLock;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import io.lettuce.core.RedisClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * One service of a fleet. It runs on the first release's jars as well as on today's, so it may use only released API.
 *
 * <p>A request is a line of an id, a verb and arguments, with tabs between them. Each is served on a thread of its own,
 * and answered with its id, {@code ok} or {@code failed}, and a text. A client or a hold is named by the id that made it.
 */
final class Member {
    static final String BUSY = "busy";
    static final String NAMESPACE = "eu shop";

    private static boolean lettuceIsLoaded;

    private final Map<String, DistributedLock> locks = new ConcurrentHashMap<>();
    private final Map<String, List<String>> logins = new ConcurrentHashMap<>();
    private final Map<String, TransactionLock> transactionLocks = new ConcurrentHashMap<>();
    private final Map<String, Callable<Boolean>> releases = new ConcurrentHashMap<>();

    public static void main(String[] arguments) throws IOException {
        Member member = new Member();
        ExecutorService threads = Executors.newCachedThreadPool();
        PrintStream answers = new PrintStream(System.out, true, UTF_8);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            List<String> words = List.of(line.split("\t", -1));
            threads.execute(() -> answers.println(words.get(0) + '\t' + member.answer(words)));
        }
        System.exit(0);
    }

    private String answer(List<String> words) {
        try {
            return "ok\t" + serve(words.get(0), words.get(1), words.subList(2, words.size()));
        } catch (Exception | LinkageError e) {
            return "failed\t" + e.toString().replace('\n', ' ');
        }
    }

    private Object serve(String id, String verb, List<String> with) throws Exception {
        return switch (verb) {
            case "origin" ->
                DistributedLock.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI();
            case "open" -> open(id, with.get(0), with.get(1), Duration.parse(with.get(2)), with.subList(3, 6));
            case "close" -> close(with.get(0));
            case "acquire" ->
                with.get(1).equals("transaction")
                        ? transact(id, with.get(0), with.get(2), Duration.parse(with.get(3)))
                        : acquire(id, with.get(0), request(with.get(1), with.get(2)), Duration.parse(with.get(3)));
            case "release" -> releases.remove(with.get(0)).call();
            case "force" -> locks.get(with.get(0)).forceRelease(with.get(1), Long.parseLong(with.get(2)));
            case "inspect" -> describe(locks.get(with.get(0)).inspect(with.get(1)));
            case "list" ->
                locks.get(with.get(0)).list(with.get(1), 100).stream()
                        .map(KeyStatus::key)
                        .toList();
            default -> throw new IllegalArgumentException(verb);
        };
    }

    private String open(String id, String kind, String application, Duration lease, List<String> login)
            throws ReflectiveOperationException {
        DistributedLock.Builder builder = DistributedLock.builder(backend(kind, login))
                .namespace(NAMESPACE)
                .application(application)
                .lease(lease)
                .storeTimeout(Duration.ofSeconds(20));
        locks.put(id, (application.endsWith("strict") ? builder.strictOrder() : builder).build());
        logins.put(id, login);
        return id;
    }

    private static LockBackend backend(String kind, List<String> login) throws ReflectiveOperationException {
        return switch (kind) {
            case "redis" -> redis(login.get(0));
            case "zookeeper" -> ZooKeeperBackend.of(login.get(0));
            case "sql" -> sql(login).build();
            case "for-update" -> sql(login).forUpdate().build();
            case "sql, swept" -> sql(login).table("swept_sql").build();
            case "sql, sweeping" -> sweeping(sql(login).table("swept_sql"));
            case "for-update, swept" ->
                sql(login).forUpdate().table("swept_for_update").build();
            case "for-update, sweeping" -> sweeping(sql(login).forUpdate().table("swept_for_update"));
            default -> throw new IllegalArgumentException(kind);
        };
    }

    /** Has Lettuce's classes loaded first, since the time limit on a lock's start is not what these tests judge. */
    private static synchronized RedisBackend redis(String uri) {
        if (!lettuceIsLoaded) {
            try (RedisClient client = RedisClient.create(uri)) {
                client.connect().sync().ping();
            }
            lettuceIsLoaded = true;
        }
        return RedisBackend.of(uri);
    }

    private static JdbcBackend.Builder sql(List<String> login) {
        return JdbcBackend.builder(login.get(0), login.get(1), login.get(2));
    }

    /** Is for the first release alone, whose internals cannot change. Its sweeper would wait for ten minutes. */
    private static JdbcBackend sweeping(JdbcBackend.Builder builder) throws ReflectiveOperationException {
        Method sweepAfter = JdbcBackend.Builder.class.getDeclaredMethod("sweepAfter", Duration.class);
        sweepAfter.setAccessible(true);
        sweepAfter.invoke(builder, Duration.ofSeconds(2));
        return builder.build();
    }

    private String close(String client) {
        locks.remove(client).close();
        Optional.ofNullable(transactionLocks.remove(client)).ifPresent(TransactionLock::close);
        return "";
    }

    private static LockRequest request(String mode, String key) {
        LockRequest request = switch (mode) {
            case "exclusive" -> LockRequest.exclusive(key);
            case "shared" -> LockRequest.shared(key);
            case "permit" -> LockRequest.permit(key, 2);
            case "both" -> LockRequest.allOf(List.of(key, key + "/other"));
            case "minimum" -> LockRequest.exclusive(key).holdAtLeast(Duration.ofHours(1));
            default -> throw new IllegalArgumentException(mode);
        };
        return request.nonReentrant(); // a pooled thread serves unrelated requests
    }

    private String acquire(String id, String client, LockRequest request, Duration timeout) {
        Optional<LockHandle> held = locks.get(client).tryAcquire(request, timeout);
        held.ifPresent(handle -> releases.put(id, handle::release));
        return held.map(handle -> id + ' ' + handle.fencingToken(request.keys().get(0)))
                .orElse(BUSY);
    }

    private String transact(String id, String client, String key, Duration timeout) throws SQLException {
        List<String> login = logins.get(client);
        TransactionLock lock = transactionLocks.computeIfAbsent(
                client, it -> TransactionLock.over(sql(login).forUpdate().build(), NAMESPACE));
        Connection connection = DriverManager.getConnection(login.get(0), login.get(1), login.get(2));
        connection.setAutoCommit(false);
        OptionalLong token = lock.tryAcquire(connection, key, timeout);
        if (token.isEmpty()) {
            connection.close();
            return BUSY;
        }
        releases.put(id, () -> {
            try (connection) {
                connection.commit();
                return true;
            }
        });
        return id + ' ' + token.getAsLong();
    }

    private static String describe(KeyStatus status) {
        return "held by [" + describe(status.holders()) + "], awaited by [" + describe(status.waiters()) + "]";
    }

    private static String describe(List<ClaimInfo> claims) {
        return claims.stream()
                .sorted(Comparator.comparingLong(ClaimInfo::token)) // waiters have none, and keep their order
                .map(claim -> claim.owner().application()
                        + ' '
                        + claim.mode()
                        + (claim.token() == 0 ? "" : " " + claim.token()))
                .collect(joining(", "));
    }
}
