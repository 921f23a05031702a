package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.StoreReport;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What the start check finds out about the table, and that the lock then stays with that table. */
interface StartCases {
    Bench bench();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void startReportsTheServerAndTheTableInFullAndLeavesNoRow(boolean forUpdate) throws SQLException {
        StoreReport report = bench().report(bench().backend(forUpdate));
        assertThat(report.server()).matches("(PostgreSQL|MariaDB|MySQL|H2) \\d+\\.\\d+.*");
        assertThat(report.place()).matches("(?i)table (public|holdfast)\\." + bench().table);
        assertThat(report.survives()).isNotBlank();
        assertThat(report.warnings()).hasSize(forUpdate && bench().database == TestDatabase.H2 ? 1 : 0);
        assertThat(bench().rows()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"false,''", "true,''", "false,', PRIMARY KEY (id, busy_until)'", "true,', PRIMARY KEY (id, busy_until)'"
    })
    default void tableWithoutAKeyOnItsIdIsRefused(boolean forUpdate, String otherKey) throws Exception {
        bench().createTable(forUpdate, ddl -> ddl.replace(" PRIMARY KEY", "").replace("\n)", otherKey + ")"));
        assertRefused(() -> bench().lock(forUpdate), "primary key");
        if (forUpdate) {
            assertRefused(() -> TransactionLock.over(bench().backend(true).build()), "primary key");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void tableWhoseTimesDoNotFitIsRefused(boolean forUpdate) throws Exception {
        bench().createTable(forUpdate, ddl -> ddl.replace("busy_until BIGINT", "busy_until INT"));
        assertRefused(() -> bench().lock(forUpdate), "busy_until", "BIGINT");
    }

    @Test
    default void shortJournalColumnGetsAWarning() throws Exception {
        bench().createTable(false, ddl -> ddl.replaceAll("journal +\\w+", "journal VARCHAR(2000)"));
        assertThat(bench().report(bench().backend(false)).warnings())
                .singleElement()
                .asString()
                .contains("journal");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void lockStaysWithItsTableWhenTheApplicationChangesTheSchema(boolean forUpdate) throws SQLException {
        DataSource shared = bench().pool(1, TestDatabase.Defaults.USUAL);
        JdbcBackend backend = bench().backend(shared, forUpdate).build();
        DistributedLock lock = bench().closeLater(
                        DistributedLock.builder(backend).storeTimeout(WAIT).build());
        bench().lock(forUpdate).acquire(KEY, WAIT);
        String tenant = tenant(forUpdate);
        try (Connection connection = shared.getConnection()) {
            enter(connection, tenant);
        }
        assertThat(lock.tryAcquire(KEY)).isEmpty();
        DistributedLock reopened = bench().closeLater(
                        DistributedLock.builder(backend).storeTimeout(WAIT).build());
        assertThat(reopened.tryAcquire(KEY)).isEmpty();
    }

    @Test
    default void tableOfTheSameNameInAnotherSchemaGetsAWarningUnlessTheSchemaIsNamed() throws SQLException {
        String tenant = tenant(false);
        assertThat(bench().report(bench().backend(false)).warnings())
                .singleElement()
                .asString()
                .containsIgnoringCase(tenant + "." + bench().table);
        assertThat(bench().report(bench().backend(false).table(tenant + "." + bench().table))
                        .warnings())
                .isEmpty();
    }

    @Test
    default void transactionInAnotherSchemaExcludesTheHoldersOfBothTables() throws SQLException {
        TransactionLock lock =
                bench().closeLater(TransactionLock.over(bench().backend(true).build()));
        String tenant = tenant(true);
        Connection caller =
                bench().closeLater(bench().pool(1, TestDatabase.Defaults.USUAL).getConnection());
        enter(caller, tenant);
        caller.setAutoCommit(false);
        lock.acquire(caller, KEY, Duration.ZERO);
        assertThat(bench().lock(true).tryAcquire(KEY)).isEmpty();
        assertThat(bench().lock(bench().backend(true).table(tenant + "." + bench().table))
                        .tryAcquire(KEY))
                .isEmpty();
    }

    @Test
    default void transactionInASchemaWithoutTheTableLocksTheBackends() throws SQLException {
        TransactionLock lock =
                bench().closeLater(TransactionLock.over(bench().backend(true).build()));
        Connection caller =
                bench().closeLater(bench().pool(1, TestDatabase.Defaults.USUAL).getConnection());
        enter(caller, TestDatabase.OTHER_SCHEMA);
        caller.setAutoCommit(false);
        lock.acquire(caller, KEY, Duration.ZERO);
        assertThat(bench().lock(true).tryAcquire(KEY)).isEmpty();
    }

    /** Makes a lock table of this test's name in another schema, and returns that. */
    private String tenant(boolean forUpdate) throws SQLException {
        String tenant = TestDatabase.OTHER_SCHEMA;
        bench().lock(bench().backend(forUpdate).table(tenant + "." + bench().table))
                .close();
        return tenant;
    }

    private void enter(Connection connection, String schema) throws SQLException {
        switch (bench().database) {
            case MARIADB, MYSQL -> connection.setCatalog(schema);
            case H2 -> Sql.run(connection, "SET SCHEMA " + schema);
            default -> connection.setSchema(schema);
        }
    }
}
