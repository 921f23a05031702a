package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.together;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.TransactionStatus;

/** Optimistic updates of a user's rows. */
interface OptimisticCases {
    OptimisticUpdate.Change ADD_ONE = row -> Map.of("balance", row.getLong("balance") + 1);

    Bench bench();

    @ParameterizedTest
    @EnumSource(TestDatabase.Defaults.class)
    default void concurrentOptimisticUpdatesLoseNothing(TestDatabase.Defaults defaults) throws SQLException {
        String accounts = bench().accounts();
        DataSource pool = bench().pool(6, defaults);
        OptimisticUpdate update = OptimisticUpdate.of(accounts, "id", "version").attempts(200);
        Set<Long> versions = ConcurrentHashMap.newKeySet();
        together(6, thread -> {
            for (int i = 0; i < 10; i++) {
                versions.add(update.apply(pool, 1, ADD_ONE));
            }
        });
        assertThat(versions).hasSize(60).contains(1L, 60L);
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(160);
    }

    @Test
    default void optimisticUpdateGivesUpAtItsLimit() throws SQLException {
        String accounts = bench().accounts();
        OptimisticUpdate update = OptimisticUpdate.of(accounts, "id", "version").attempts(3);
        assertThatThrownBy(() -> update.apply(bench().pool(), 1, row -> {
                    update.apply(bench().pool(), 1, ADD_ONE);
                    return Map.of("balance", 0);
                }))
                .isInstanceOf(UpdateConflictException.class)
                .hasMessageContainingAll(accounts, "3 attempts");
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(103);
    }

    @Test
    default void optimisticUpdateJoinsATransactionAndDoesNotRetryOnAStaleSnapshot() throws SQLException {
        String accounts = bench().accounts();
        OptimisticUpdate update = OptimisticUpdate.of(accounts, "id", "version");
        Connection connection = bench().closeLater(bench().pool().getConnection());
        connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        connection.setAutoCommit(false);
        assertThat(update.apply(connection, 1, ADD_ONE)).isEqualTo(1);
        connection.rollback();

        assertThatThrownBy(() -> update.apply(connection, 1, row -> {
                    update.apply(bench().pool(), 1, ADD_ONE);
                    return Map.of("balance", 0);
                }))
                .isInstanceOf(UpdateConflictException.class)
                .hasMessageContaining("run the transaction again");
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(101);
    }

    @Test
    default void optimisticUpdateWritesNothingUnlessItsChangeIsSound() throws SQLException {
        String accounts = bench().accounts();
        DataSource pool = bench().pool();
        OptimisticUpdate update = OptimisticUpdate.of(accounts, "id", "version");
        assertThat(update.apply(pool, 1, row -> Map.of())).isZero();
        assertThatThrownBy(() -> update.apply(pool, 2, ADD_ONE)).isInstanceOf(MissingRowException.class);
        assertThatThrownBy(() -> update.apply(pool, 1, row -> {
                    throw new ArithmeticException();
                }))
                .isInstanceOf(ArithmeticException.class);
        assertThatIllegalArgumentException().isThrownBy(() -> update.apply(pool, 1, row -> Map.of("VERSION", 7)));
        assertThatIllegalArgumentException().isThrownBy(() -> update.apply(pool, 1, row -> Map.of("a = 1, b", 7)));

        assertThat(update.apply(pool, 1, row -> Collections.singletonMap("balance", null)))
                .isEqualTo(1);
        assertThat(bench().number("SELECT COUNT(balance) FROM " + accounts)).isZero();
    }

    @ParameterizedTest
    @EnumSource(TestDatabase.Defaults.class)
    default void optimisticUpdateIsPartOfSpringsTransactionAndCommitsOnlyOutsideOne(TestDatabase.Defaults defaults)
            throws SQLException {
        String accounts = bench().accounts();
        OptimisticUpdate update = OptimisticUpdate.of(accounts, "id", "version");
        TransactionLock lock =
                bench().closeLater(TransactionLock.over(bench().backend(true).build()));
        DataSource pool = bench().pool(1, defaults);
        DataSource proxy = new TransactionAwareDataSourceProxy(pool);
        DataSourceTransactionManager manager = new DataSourceTransactionManager(pool);

        TransactionStatus transaction = manager.getTransaction(null);
        try {
            update.apply(proxy, 1, ADD_ONE);
            lock.acquire(proxy.getConnection(), Bench.KEY, Duration.ZERO);
            update.apply(proxy, 1, ADD_ONE);
            assertThat(bench().lock(true).tryAcquire(Bench.KEY)).isEmpty();
        } finally {
            manager.rollback(transaction);
        }
        update.apply(proxy, 1, ADD_ONE);
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(101);
    }

    @Test
    default void optimisticUpdateRefusesToCommitWorkThatItFindsOnAConnection() throws SQLException {
        String accounts = bench().accounts();
        Connection caller = bench().transaction();
        Sql.run(caller, "UPDATE " + accounts + " SET balance = 0");
        assertThatIllegalStateException()
                .isThrownBy(() ->
                        OptimisticUpdate.of(accounts, "id", "version").apply(CountingPool.lending(caller), 1, ADD_ONE))
                .withMessageContaining("pass its Connection");
        assertThat(Sql.numbers(caller, "SELECT balance FROM " + accounts)).containsExactly(0L);
        caller.rollback();
        assertThat(bench().number("SELECT balance FROM " + accounts)).isEqualTo(100);
    }
}
