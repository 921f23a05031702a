package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.testkit.FaultRelay;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MariaDbTest extends MySqlFamilyCases {
    MariaDbTest() {
        super(TestDatabase.MARIADB);
    }

    @Test
    void emptyStringIsNullIsFoundAtTheStart() {
        String url = bench().database.url() + "?sessionVariables=sql_mode='EMPTY_STRING_IS_NULL,STRICT_TRANS_TABLES'";
        assertRefused(() -> bench().lock(bench().ownPool(url, false)), "EMPTY_STRING_IS_NULL");
    }

    @ParameterizedTest
    @ValueSource(strings = {"ORACLE", "SIMULTANEOUS_ASSIGNMENT", "MSSQL"})
    void modeOfItsOwnChangesNothing(String mode) {
        assertExcludes("sessionVariables=sql_mode=" + mode);
    }

    @Test
    void hundredsOfWritersOnARowThatHasOutgrownItsPageAllGetThrough() throws Exception {
        int writers = 300;
        Journal journal = journal(bench().backend(bench().pool(writers, TestDatabase.Defaults.USUAL), false)
                .build());
        JournalCases.write(journal, JournalCases.write(journal, null, "", ""), "x".repeat(35_000), "");

        Bench.together(writers, writer -> {
            for (int i = 0; i < 5; i++) {
                JournalCases.write(journal, null, "", "\nF 0");
            }
        });

        assertThat(bench().number("SELECT LENGTH(journal) - LENGTH(REPLACE(journal, 'F', '')) FROM " + bench().table))
                .isEqualTo(5L * writers);
    }

    @Test
    void writeThatGivesUpOnALockedRowLeavesItsQueue() throws Exception {
        DataSource one = bench().pool(1, TestDatabase.Defaults.USUAL);
        Journal journal = journal(bench().backend(one, false).build());
        Journal.Key key = Journal.Key.of("", KEY);
        JournalCases.write(journal, null, "", "");
        Sql.texts(bench().transaction(), "SELECT id FROM " + bench().table + " FOR UPDATE");
        Journal.Append append = new Journal.Append(key, 0, false, "\n#none", "", "\n#1 w ");

        assertThatThrownBy(() -> journal.append(new Journal.Write(List.of(append), true, Duration.ofSeconds(1), WAIT)))
                .isInstanceOf(Journal.Contended.class);

        try (Connection connection = one.getConnection()) {
            assertThat(Sql.numbers(connection, "SELECT RELEASE_ALL_LOCKS()")).containsExactly(0L);
        }
    }

    @Test
    void queuesThatAnotherSessionNeverLeftFailNoWrite() throws Exception {
        JdbcBackend backend = bench().backend(false).build();
        StartCheck check = new StartCheck(backend.schema, Use.VERSION_COLUMN, "", WAIT, WAIT);
        Database database = bench().closeLater(backend.start(check, passed -> passed.database()));
        Journal journal = journal(backend);
        List<Journal.Append> appends = IntStream.range(0, 8)
                .mapToObj(i -> new Journal.Append(Journal.Key.of("", "k" + i), 0, false, "\n#none", "", "\n#1 w "))
                .toList();
        try (Connection stuck = bench().pool(1, TestDatabase.Defaults.USUAL).getConnection()) {
            String take = "SELECT GET_LOCK(" + ((MariaDbDialect) database.dialect).queue("?") + ", 0)";
            for (Journal.Append append : appends) {
                assertThat(Sql.numbers(stuck, take, append.key().id())).containsExactly(1L);
            }

            assertThat(journal.append(new Journal.Write(appends, true, Duration.ofSeconds(1), Duration.ofSeconds(7))))
                    .hasSize(8);
        }
    }

    @Test
    void queueIsLeftOnAConnectionInUtf16() throws Exception {
        DataSource one = bench().pool(1, TestDatabase.Defaults.USUAL);
        try (Connection connection = one.getConnection()) {
            Sql.run(connection, "SET character_set_connection = utf16");
        }

        JournalCases.write(journal(bench().backend(one, false).build()), null, "", "");

        try (Connection connection = one.getConnection()) {
            assertThat(Sql.numbers(connection, "SELECT RELEASE_ALL_LOCKS()")).containsExactly(0L);
        }
    }

    @Test
    void druidsWallIsFoundAtTheStart() throws SQLException {
        DataSource walled = behindDruidsWall();
        assertRefused(
                () -> bench().lock(bench().backend(walled, false)), "sql injection violation", "a pool of its own");
        assertRefused(
                () -> bench().lock(bench().backend(walled, true).table(bench().table + "_rows")),
                "sql injection violation",
                "a pool of its own");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void driverThatReconnectsAtTheReleaseDoesNotHideALostHold(boolean replay) {
        FaultRelay relay = bench().closeLater(new FaultRelay());
        String url =
                bench().database.url(relay.route(bench().database.port())).replace("mariadb:", "mariadb:sequential:")
                        + "?transactionReplay=" + replay;
        LockHandle hold = bench().lock(bench().ownPool(url, true)).acquire(KEY, WAIT);
        relay.dropConnections();
        bench().lock(true).acquire(KEY, WAIT).close();
        assertThat(hold.release()).isFalse();
        assertThat(bench().lock(true).tryAcquire(KEY)).isPresent();
    }

    @Test
    void driverThatReplaysATransactionDoesNotKeepALostHold() {
        FaultRelay relay = bench().closeLater(new FaultRelay());
        String url =
                bench().database.url(relay.route(bench().database.port())).replace("mariadb:", "mariadb:sequential:")
                        + "?transactionReplay=true";
        LockHandle hold =
                bench().lock(bench().ownPool(url, true), Duration.ofSeconds(3)).acquire(KEY, WAIT);
        relay.dropConnections();
        assertThat(hold.whenLost()).succeedsWithin(WAIT);
        assertThat(bench().lock(true).acquire(KEY, WAIT).fencingToken()).isGreaterThan(hold.fencingToken());
        assertThat(bench().transactionLockWarnings(bench().ownPool(url, true)))
                .singleElement()
                .asString()
                .contains("transactionReplay");
    }
}
