package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.BRIEFLY;
import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PostgresTest extends ServerCases {
    PostgresTest() {
        super(TestDatabase.POSTGRES);
    }

    @Override
    void createUser(String name, String password) throws SQLException {
        bench().run("CREATE USER " + name + " PASSWORD '" + password + "'");
    }

    /** The database's clock is set back, which to the clients is the same as their own being ten minutes fast. */
    @Test
    void databasesClockDecides() throws SQLException {
        String schema = bench().table;
        bench().run("CREATE SCHEMA " + schema);
        bench().run("CREATE FUNCTION " + schema + ".clock_timestamp() RETURNS timestamptz LANGUAGE sql"
                + " AS $$ SELECT pg_catalog.clock_timestamp() - interval '10 minutes' $$");
        DataSource behind = with("search_path=" + schema + ",pg_catalog");

        DistributedLock other = bench().lock(bench().backend(behind, false).sweepAfter(Duration.ofMillis(1)));
        LockHandle hold = bench().lock(bench().backend(behind, false)).acquire(KEY, WAIT);
        assertThat(hold.fencingToken() / 1_000).isLessThan(System.currentTimeMillis() - 9 * 60_000);
        assertThat(other.tryAcquire(KEY, BRIEFLY)).isEmpty();
        assertThat(other.inspect(KEY).holders().get(0).timeLeft()).isBetween(WAIT, Duration.ofSeconds(60));
        assertThat(hold.release()).isTrue();
    }

    @Test
    void grantWaitsForTheDiskWhateverTheDefaultAndAReleaseDoesNot() throws SQLException {
        DistributedLock lock = bench().lock(bench().backend(with("synchronous_commit=off"), false));
        DistributedLock usual = bench().lock(false);
        String seen = bench().table + "_seen";
        bench().run("CREATE TABLE " + seen + " (n serial, setting text)");
        bench().run("CREATE FUNCTION " + seen + "() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO " + seen
                + " (setting) VALUES (current_setting('synchronous_commit')); RETURN NULL; END $$");
        bench().run("CREATE TRIGGER seen AFTER INSERT OR UPDATE ON " + bench().table
                + " FOR EACH ROW EXECUTE PROCEDURE " + seen + "()");
        lock.acquire(KEY, WAIT).close();
        usual.acquire(KEY, WAIT).close();
        assertThat(Sql.query(
                        bench().transaction(), "SELECT setting FROM " + seen + " ORDER BY n", row -> row.getString(1)))
                .containsExactly("on", "off", "on", "off");
    }

    @Test
    void transactionLockReportsAStaleSnapshotAsAFailureAndNeverAsBusy() throws SQLException {
        TransactionLock lock =
                bench().closeLater(TransactionLock.over(bench().backend(true).build()));
        Connection stale = bench().transaction();
        Sql.run(stale, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1");
        bench().lock(true).acquire(KEY, WAIT).close();
        assertThatThrownBy(() -> lock.tryAcquire(stale, KEY, WAIT))
                .isInstanceOf(LockStoreException.class)
                .cause()
                .matches(cause -> Dialect.isCollisionOnAny((SQLException) cause));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "autosave=always&cleanupSavepoints=true",
                "preferQueryMode=simple",
                "prepareThreshold=-1&defaultRowFetchSize=1&reWriteBatchedInserts=true",
                "binaryTransfer=false&stringtype=unspecified",
                "options=-c%20standard_conforming_strings=off%20-c%20bytea_output=escape"
            })
    void optionChangesNothing(String option) {
        assertExcludes(option);
    }

    @Test
    void roleWithASchemaOfItsOwnIsToldOfAnotherRolesTable() throws SQLException {
        List<String> roles = List.of("a" + bench().table, "b" + bench().table);
        List<List<String>> warnings = new ArrayList<>();
        for (String role : roles) {
            createUser(role, "secret");
            bench().run("CREATE SCHEMA AUTHORIZATION " + role);
            warnings.add(bench().report(JdbcBackend.builder(TestDatabase.POSTGRES.url(), role, "secret")
                            .table(bench().table))
                    .warnings());
        }
        assertThat(warnings.get(0)).isEmpty();
        assertThat(warnings.get(1)).singleElement().asString().contains(roles);
    }

    @Test
    void unloggedTableGetsAWarning() throws Exception {
        bench().createTable(false, ddl -> ddl.replace("CREATE TABLE", "CREATE UNLOGGED TABLE"));
        assertThat(bench().report(bench().backend(false)).warnings())
                .singleElement()
                .asString()
                .contains("UNLOGGED");
    }

    /** The padding hides the folded claims from every reader. */
    @Test
    void tableThatPadsItsTextIsRefused() throws Exception {
        bench().createTable(false, ddl -> ddl.replace("VARCHAR(128)", "CHAR(128)"));
        assertRefused(() -> bench().lock(false), "did not keep the first holder");
    }

    @Test
    void triggerThatDropsRowsIsRefused() throws Exception {
        bench().createTable(true, ddl -> ddl);
        bench().run("CREATE FUNCTION f" + bench().table
                + "() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NULL; END $$");
        bench().run("CREATE TRIGGER t BEFORE INSERT ON " + bench().table + " FOR EACH ROW EXECUTE PROCEDURE f"
                + bench().table + "()");
        assertRefused(() -> bench().lock(true), "cannot be found");
    }

    @Test
    void warningThatIsNotAboutTheStandbyIsNoFailure() throws Exception {
        bench().createTable(false, ddl -> ddl);
        bench().run("CREATE FUNCTION f" + bench().table
                + "() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'seen'; RETURN NEW; END $$");
        bench().run("CREATE TRIGGER t BEFORE INSERT ON " + bench().table + " FOR EACH ROW EXECUTE PROCEDURE f"
                + bench().table + "()");
        assertThat(bench().lock(false).acquire(KEY, WAIT).release()).isTrue();
    }

    @Test
    void driversQueryTimeoutDoesNotShortenATransactionsWait() throws SQLException {
        DataSource pool = bench().closeLater(TestDatabase.pool(
                TestDatabase.POSTGRES.url() + "?queryTimeout=1", 2, TestDatabase.Defaults.AWKWARD));
        TransactionLock lock =
                bench().closeLater(TransactionLock.over(bench().backend(true).build()));
        bench().lock(true).acquire(KEY, WAIT);
        Connection caller = bench().closeLater(pool.getConnection());
        long start = System.nanoTime();
        assertThatThrownBy(() -> lock.acquire(caller, KEY, Duration.ofSeconds(2)))
                .isInstanceOf(LockTimeoutException.class);
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    }

    @Test
    void druidsWallIsFoundAtTheStart() throws SQLException {
        DataSource walled = behindDruidsWall();
        assertRefused(
                () -> bench().lock(bench().backend(walled, false)), "sql injection violation", "a pool of its own");
    }

    /** With -1 the driver has a statement described before it runs, which already takes the transaction's snapshot. */
    @ParameterizedTest
    @ValueSource(strings = {"prepareThreshold=-1", "prepareThreshold=1", "preferQueryMode=simple"})
    void rowLockIsTakenUnderASerializableDefaultHoweverTheDriverPrepares(String option) {
        DataSource pool = bench().closeLater(
                        TestDatabase.pool(bench().database.url() + "?" + option, 1, TestDatabase.Defaults.AWKWARD));
        DistributedLock lock = bench().lock(bench().backend(pool, true));
        DistributedLock other = bench().lock(true);
        for (int round = 0; round < 3; round++) {
            LockHandle hold = lock.acquire(KEY, WAIT);
            assertThat(other.tryAcquire(KEY)).isEmpty();
            assertThat(hold.release()).isTrue();
        }
    }

    private DataSource with(String setting) {
        String url = TestDatabase.POSTGRES.url() + "?options=-c%20" + setting;
        return bench().closeLater(TestDatabase.pool(url, 8, TestDatabase.Defaults.USUAL));
    }
}
