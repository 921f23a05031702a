package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.FaultRelay;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What MySQL and MariaDB share. */
abstract class MySqlFamilyCases extends ServerCases {
    MySqlFamilyCases(TestDatabase database) {
        super(database);
    }

    @Override
    void createUser(String name, String password) throws SQLException {
        bench().run("CREATE USER " + name + " IDENTIFIED BY '" + password + "'");
        bench().run("GRANT SELECT ON holdfast.* TO " + name);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eitherDriverWorksAlsoWhenItCountsOnlyChangedRows(boolean forUpdate) throws SQLException {
        Fence fence = Fence.of(bench().accounts(), "id", "fence");
        for (TestDatabase driver : List.of(TestDatabase.MARIADB, TestDatabase.MYSQL)) {
            String url = driver.url(bench().database.port()).replaceAll("\\?.*", "")
                    + "?useAffectedRows=true&allowPublicKeyRetrieval=true&sslMode="
                    + (driver == TestDatabase.MYSQL ? "DISABLED" : "disable");
            DataSource pool = bench().closeLater(TestDatabase.pool(url, 4, TestDatabase.Defaults.AWKWARD));
            try (LockHandle hold =
                            bench().lock(bench().backend(pool, forUpdate)).acquire("key", WAIT);
                    Connection connection = pool.getConnection()) {
                assertThat(bench().lock(forUpdate).tryAcquire("key")).isEmpty();
                fence.stamp(connection, 1, hold.fencingToken());
                fence.stamp(connection, 1, hold.fencingToken());
                connection.commit();
            }
        }
    }

    @Test
    void holdIsInReadCommittedAndItsSessionIsNot() throws SQLException {
        bench().lock(true).acquire(KEY, WAIT).close();
        Connection only = bench().closeLater(
                        DriverManager.getConnection(bench().database.url(), TestDatabase.USER, TestDatabase.PASSWORD));
        bench().lock(bench().backend(CountingPool.lending(only), true)).acquire(KEY, WAIT);
        String level = "SELECT trx_isolation_level FROM information_schema.innodb_trx"
                + " WHERE trx_mysql_thread_id = CONNECTION_ID()";
        assertThat(Sql.texts(only, level)).containsExactly("READ COMMITTED");
        assertThat(only.getTransactionIsolation()).isEqualTo(Connection.TRANSACTION_REPEATABLE_READ);
    }

    /** MariaDB's driver sends no rollback while no statement has opened a transaction. */
    @Test
    void claimThatLeavesBeforeItsFirstAttemptLeavesNoIsolationLevel() throws SQLException {
        String accounts = bench().accounts();
        String url = TestDatabase.MARIADB.url(bench().database.port()) + "?allowPublicKeyRetrieval=true";
        Connection only =
                bench().closeLater(DriverManager.getConnection(url, TestDatabase.USER, TestDatabase.PASSWORD));
        ForUpdateStore store = (ForUpdateStore) bench().open(bench().backend(CountingPool.lending(only), true), WAIT);
        only.setAutoCommit(false);

        new ForUpdateSession(store.database, WAIT, WAIT.toMillis()).close();

        assertThat(Sql.numbers(only, "SELECT balance FROM " + accounts)).containsExactly(100L);
        bench().run("UPDATE " + accounts + " SET balance = 7");
        assertThat(Sql.numbers(only, "SELECT balance FROM " + accounts)).containsExactly(100L);
    }

    @Test
    void rowLockNeedsNoDefaultDatabase() {
        String url = bench().database.url().replace("/holdfast", "/");
        LockHandle hold = bench().lock(bench().ownPool(url, true).table("holdfast." + bench().table))
                .acquire(KEY, WAIT);
        assertThat(bench().lock(true).tryAcquire(KEY)).isEmpty();
        assertThat(hold.release()).isTrue();
    }

    @Test
    void tableWithoutRowLocksIsRefused() throws Exception {
        bench().createTable(true, ddl -> ddl.replace("InnoDB", "MyISAM"));
        assertRefused(() -> bench().lock(true), "InnoDB");
        assertRefused(() -> TransactionLock.over(bench().backend(true).build()), "InnoDB");
    }

    @Test
    void versionColumnOutsideInnoDbGetsAWarning() throws Exception {
        bench().createTable(false, ddl -> ddl.replace("InnoDB", "MyISAM"));
        assertThat(bench().report(bench().backend(false)).warnings())
                .singleElement()
                .asString()
                .contains("InnoDB");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sessionVariables=sql_safe_updates=1",
                "sessionVariables=sql_mode=ANSI",
                "sessionVariables=sql_mode=NO_BACKSLASH_ESCAPES",
                "sessionVariables=sql_mode=TRADITIONAL",
                "sessionVariables=sql_select_limit=1",
                "useServerPrepStmts=true&rewriteBatchedStatements=true&useLocalSessionState=true",
                "allowMultiQueries=true&defaultFetchSize=1",
                "databaseTerm=SCHEMA&useCatalogTerm=SCHEMA"
            })
    void optionChangesNothing(String option) {
        assertExcludes(option);
    }

    @Test
    void driverThatChangesSessionsAtACommitGetsAWarningForRowLocks() {
        String url = TestDatabase.MYSQL.url(bench().database.port()).replace("mysql:", "mysql:loadbalance:");
        assertThat(bench().report(bench().ownPool(url, true)).warnings())
                .singleElement()
                .asString()
                .contains("loadbalance", "lease");
    }

    @Test
    void driverThatReconnectsInSilenceDoesNotKeepALostHold() {
        FaultRelay relay = bench().closeLater(new FaultRelay());
        String url = TestDatabase.MYSQL.url(relay.route(bench().database.port())) + "&autoReconnect=true";
        LockHandle renewed =
                bench().lock(bench().ownPool(url, true), Duration.ofSeconds(3)).acquire(KEY, WAIT);
        LockHandle released = bench().lock(bench().ownPool(url, true)).acquire("other", WAIT);

        relay.dropConnections();

        assertThat(renewed.whenLost()).succeedsWithin(WAIT);
        assertThat(released.release()).isFalse();
    }
}
