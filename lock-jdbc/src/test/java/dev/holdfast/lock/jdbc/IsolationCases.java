package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.together;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each way to lock, on a pool whose default is each isolation level. */
interface IsolationCases {
    Bench bench();

    private DataSource pool(String level) {
        HikariDataSource pool = bench().pool(4, TestDatabase.Defaults.USUAL);
        pool.setTransactionIsolation("TRANSACTION_" + level);
        return pool;
    }

    @ParameterizedTest
    @ValueSource(strings = {"READ_UNCOMMITTED", "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE"})
    default void clientsTakeTurnsAtAnyIsolationLevel(String level) {
        DataSource pool = pool(level);
        for (boolean forUpdate : List.of(false, true)) {
            AtomicInteger inside = new AtomicInteger();
            List<Long> tokens = new CopyOnWriteArrayList<>();
            together(3, client -> {
                DistributedLock lock =
                        bench().lock(bench().backend(pool, forUpdate).table(bench().table + forUpdate));
                for (int i = 0; i < 5; i++) {
                    try (LockHandle hold = lock.acquire(KEY, WAIT)) {
                        assertThat(inside.incrementAndGet()).isOne();
                        tokens.add(hold.fencingToken());
                        hold.confirm();
                        inside.decrementAndGet();
                    }
                }
            });
            assertThat(tokens).hasSize(15).isSorted().doesNotHaveDuplicates();
        }
    }

    /** A stale snapshot must be an error that says so, and never an old balance. */
    @ParameterizedTest
    @ValueSource(strings = {"READ_UNCOMMITTED", "READ_COMMITTED", "REPEATABLE_READ", "SERIALIZABLE"})
    default void transactionsThatRetryCollisionsLoseNothingAtAnyIsolationLevel(String level) throws SQLException {
        DataSource pool = pool(level);
        TransactionLock lock = bench().closeLater(
                        TransactionLock.over(bench().backend(pool, true).build()));
        String accounts = bench().accounts();
        together(3, thread -> {
            try (Connection connection = pool.getConnection()) {
                connection.setAutoCommit(false);
                for (int added = 0; added < 5; ) {
                    try {
                        lock.acquire(connection, KEY, WAIT);
                    } catch (LockStoreException e) {
                        assertThat(Dialect.isCollisionOnAny((SQLException) e.getCause()))
                                .as("%s", e)
                                .isTrue();
                        connection.rollback();
                        continue;
                    }
                    long balance = Sql.numbers(connection, "SELECT balance FROM " + accounts)
                            .get(0);
                    Sql.update(connection, "UPDATE " + accounts + " SET balance = ?", balance + 1);
                    connection.commit();
                    added++;
                }
            }
        });
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(115);
    }

    @Test
    default void optimisticUpdateNeverBuildsOnAWriteThatIsRolledBack() throws SQLException {
        String accounts = bench().accounts();
        Connection undone = bench().transaction();
        Sql.run(undone, "UPDATE " + accounts + " SET balance = 0, version = 1 WHERE id = 1");
        DataSource dirty = pool("READ_UNCOMMITTED");
        dirty.getConnection().close();

        CompletableFuture<Long> read = new CompletableFuture<>();
        CompletableFuture<Long> update =
                Bench.fork(() -> OptimisticUpdate.of(accounts, "id", "version").apply(dirty, 1, row -> {
                    read.complete(row.getLong("balance"));
                    return Map.of("balance", row.getLong("balance") + 1);
                }));
        read.copy().completeOnTimeout(0L, 500, TimeUnit.MILLISECONDS).join();
        undone.rollback();

        assertThat(update.join()).isOne();
        assertThat(read.join()).isEqualTo(100);
    }
}
