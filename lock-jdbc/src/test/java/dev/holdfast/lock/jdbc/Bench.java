package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.awaitility.Awaitility;

/** The tables, pools and locks of one test. They are closed after it. */
final class Bench implements AutoCloseable {
    static final String KEY = "account:42";
    static final Duration WAIT = Duration.ofSeconds(30);
    static final Duration BRIEFLY = Duration.ofMillis(200);

    final TestDatabase database;
    /** The name of a lock table that no other test uses. */
    final String table = "t" + UUID.randomUUID().toString().replace("-", "");

    private final List<AutoCloseable> resources = new CopyOnWriteArrayList<>();
    private DataSource pool;

    /** A step of a test. */
    interface Task {
        void run(int index) throws Exception;
    }

    Bench(TestDatabase database) {
        this.database = database;
    }

    <T extends AutoCloseable> T closeLater(T resource) {
        resources.add(0, resource);
        return resource;
    }

    synchronized DataSource pool() {
        if (pool == null) {
            pool = pool(40, TestDatabase.Defaults.USUAL);
        }
        return pool;
    }

    HikariDataSource pool(int size, TestDatabase.Defaults defaults) {
        return closeLater(TestDatabase.pool(database.url(), size, defaults));
    }

    /** Starts a backend on this test's table. */
    JdbcBackend.Builder backend(boolean forUpdate) {
        return backend(pool(), forUpdate);
    }

    JdbcBackend.Builder backend(DataSource source, boolean forUpdate) {
        JdbcBackend.Builder builder = JdbcBackend.builder(source).table(table);
        return forUpdate ? builder.forUpdate() : builder;
    }

    DistributedLock lock(boolean forUpdate) {
        return lock(backend(forUpdate));
    }

    DistributedLock lock(JdbcBackend.Builder backend) {
        return lock(backend, Duration.ofSeconds(60));
    }

    DistributedLock lock(JdbcBackend.Builder backend, Duration lease) {
        return closeLater(DistributedLock.builder(backend.build())
                .lease(lease)
                .storeTimeout(WAIT)
                .build());
    }

    JdbcBackend.Builder ownPool(String url, boolean forUpdate) {
        JdbcBackend.Builder builder = JdbcBackend.builder(url, TestDatabase.USER, TestDatabase.PASSWORD)
                .table(table);
        return forUpdate ? builder.forUpdate() : builder;
    }

    /** Opens a store for a test to drive, with no engine. */
    LockStore open(JdbcBackend.Builder backend, Duration storeTimeout) {
        String client = "c" + Long.toString(System.nanoTime(), 36);
        Duration lease = Duration.ofMinutes(2);
        return closeLater(backend.build().open(new StoreSettings("", client, lease, lease, storeTimeout, false)));
    }

    StoreReport report(JdbcBackend.Builder backend) {
        return open(backend, WAIT).report().orElseThrow();
    }

    List<String> transactionLockWarnings(JdbcBackend.Builder builder) {
        JdbcBackend backend = builder.build();
        List<String> warnings = new CopyOnWriteArrayList<>();
        closeLater(backend.start(new StartCheck(backend.schema, Use.TRANSACTION, "", WAIT, WAIT), passed -> {
            warnings.addAll(passed.report().warnings());
            return passed.database();
        }));
        return warnings;
    }

    /** Makes this test's lock table from a changed copy of its DDL file. */
    void createTable(boolean forUpdate, UnaryOperator<String> change) throws IOException, SQLException {
        String product = switch (database) {
            case POSTGRES, PGBOUNCER -> "postgresql";
            case MARIADB -> "mariadb";
            case MYSQL -> "mysql";
            case H2 -> "h2";
        };
        try (InputStream in =
                JdbcBackend.class.getResourceAsStream((forUpdate ? "row-lock-" : "lock-") + product + ".sql")) {
            run(change.apply(new String(in.readAllBytes(), UTF_8).replaceAll("holdfast_(row_)?lock", table)));
        }
    }

    /** A refusal also fails a lazy start. */
    static void assertRefused(ThrowingCallable start, String... words) {
        assertThatThrownBy(start)
                .isInstanceOf(LockStoreException.class)
                .hasMessageContainingAll(words)
                .hasCauseInstanceOf(RefusedException.class);
    }

    /** Returns a connection with auto-commit off, and the server's own isolation level. */
    Connection transaction() throws SQLException {
        Connection connection = closeLater(pool().getConnection());
        connection.setAutoCommit(false);
        return connection;
    }

    /** Makes a table of accounts, in which number 1 has a balance of 100, and returns its name. */
    String accounts() throws SQLException {
        String name = table + "_account";
        run("CREATE TABLE " + name + " (id INT PRIMARY KEY, balance BIGINT, version BIGINT, fence BIGINT)");
        run("INSERT INTO " + name + " (id, balance) VALUES (1, 100)");
        return name;
    }

    void run(String sql) throws SQLException {
        try (Connection connection = pool().getConnection()) {
            Sql.run(connection, sql);
        }
    }

    long number(String sql) throws SQLException {
        try (Connection connection = pool().getConnection()) {
            return Sql.numbers(connection, sql).get(0);
        }
    }

    long rows() throws SQLException {
        return number("SELECT COUNT(*) FROM " + table);
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollInterval(Duration.ofMillis(10))
                .atMost(WAIT)
                .until(condition);
    }

    static <T> CompletableFuture<T> fork(Callable<T> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        new Thread(() -> {
                    try {
                        result.complete(task.call());
                    } catch (Throwable e) {
                        result.completeExceptionally(e);
                    }
                })
                .start();
        return result.orTimeout(2, TimeUnit.MINUTES);
    }

    /** Starts a task on each of {@code count} threads at one moment, and waits for them. */
    static void together(int count, Task task) {
        CyclicBarrier start = new CyclicBarrier(count);
        IntStream.range(0, count)
                .mapToObj(index -> fork(() -> {
                    start.await();
                    task.run(index);
                    return true;
                }))
                .toList()
                .forEach(CompletableFuture::join);
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }
}
