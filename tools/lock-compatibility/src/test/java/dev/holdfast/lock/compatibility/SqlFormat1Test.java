package dev.holdfast.lock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.compatibility.Client.Hold;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Literal rows of format 1, and the grants and tokens that they must give. The first release reads them too, which shows
 * that they are its format. Never change a row or an answer here: a fleet has such rows.
 *
 * <p>Seals are from 2026-01-01 (1767225600000000). A lease of 3000000000000000 and the time 4102444800000000 are far ahead.
 */
class SqlFormat1Test {
    private static final String BASE = "\n#1 w.0 1767225599000000";
    private static final String WRITTEN_ID = "79ab301db326ceed382e8f86e2616ba826e0c2777eb74e87393208606321835b";

    private record Row(String rule, String claims, String journal, String line) {}

    private static final List<Row> ROWS = List.of(
            new Row(
                    "folded claims stand in their order",
                    """
                    T 1767225600000064
                    C a.1 S 2147483647 caf%C3%A9%20%2B1@host/main 1767225600000000 4102444800000000 1767225600000000 0
                    C b.1 S 2147483647 b@host/main 1767225600000000 4102444800000000 1767225600000064 0
                    C d.1 E 1 d@host/main 1767225600000000 4102444800000000 0 0
                    C c.1 P 3 c@host/main 1767225600000000 4102444800000000 0 0""",
                    "",
                    "held by [café +1 SHARED 1767225600000000, b SHARED 1767225600000064], awaited by [d EXCLUSIVE, c PERMIT]"),
            new Row(
                    "a leave grants the readers at the head, and no reader overtakes a writer",
                    "T 0",
                    """
                    J a.1 E 1 a@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000
                    J b.1 S 2147483647 b@h/t 1 3000000000000000 3000000000000000 0
                    J c.1 S 2147483647 c@h/t 1 3000000000000000 3000000000000000 0
                    J d.1 E 1 d@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.2 1767225600001000
                    L a.1 1
                    J e.1 S 2147483647 e@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.3 1767225600002000""",
                    "held by [b SHARED 1767225600002000, c SHARED 1767225600002064], awaited by [d EXCLUSIVE, e SHARED]"),
            new Row(
                    "each permit is judged by its own limit, in its turn",
                    "T 0",
                    """
                    J a.1 P 1 a@h/t 1 3000000000000000 3000000000000000 0
                    J b.1 P 2 b@h/t 1 3000000000000000 3000000000000000 0
                    J c.1 P 2 c@h/t 1 3000000000000000 3000000000000000 0
                    J d.1 P 9 d@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000""",
                    "held by [a PERMIT 1767225600000000, b PERMIT 1767225600000064], awaited by [c PERMIT, d PERMIT]"),
            new Row(
                    "readers and permits do not mix, and a join that does not wait leaves nothing",
                    "T 0",
                    """
                    J a.1 P 5 a@h/t 0 3000000000000000 3000000000000000 0
                    J b.1 S 2147483647 b@h/t 0 3000000000000000 3000000000000000 0
                    J c.1 S 2147483647 c@h/t 1 3000000000000000 3000000000000000 0
                    J c.1 S 2147483647 c@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000""",
                    "held by [a PERMIT 1767225600000000], awaited by [c SHARED]"),
            new Row(
                    "a claim ends at its expiry exactly, a dead waiter is skipped, and a renewal makes no claim",
                    "T 0",
                    """
                    J a.1 E 1 a@h/t 1 1000 1000 0
                    J b.1 E 1 b@h/t 1 3000000000000000 1000 0
                    J c.1 E 1 c@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000
                    R z.1 E 1 z@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.2 1767225600000999
                    R a.1 E 1 a@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.3 1767225600001000""",
                    "held by [c EXCLUSIVE 1767225600001000], awaited by []"),
            new Row(
                    "a hand-over keeps the waiter's expiry",
                    "T 0",
                    """
                    J a.1 E 1 a@h/t 1 3000000000000000 3000000 0
                    J b.1 E 1 b@h/t 1 3000000000000000 3000000 0
                    J c.1 E 1 c@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000
                    L a.1 1
                    #1 w.2 1767225601000000
                    L z.1 1
                    #1 w.3 1767225603000000""",
                    "held by [c EXCLUSIVE 1767225603000000], awaited by []"),
            new Row(
                    "a renewal gives a handed-over claim its lease, and an expiry only grows",
                    "T 0",
                    """
                    J a.1 E 1 a@h/t 1 3000000000000000 3000000 0
                    J b.1 E 1 b@h/t 1 3000000000000000 3000000 0
                    #1 w.1 1767225600000000
                    L a.1 1
                    R b.1 E 1 b@h/t 1 3000000000000000 3000000 0
                    R b.1 E 1 b@h/t 1 1000 1000 0
                    #1 w.2 1767225601000000""",
                    "held by [b EXCLUSIVE 1767225601000000], awaited by []"),
            new Row(
                    "a used minimum hold stays, and its claim's id no longer reaches it",
                    "T 0",
                    """
                    J a.1 E 1 a@h/t 1 1000000 1000000 3000000000000000
                    J b.1 E 1 b@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000
                    L a.1 1
                    L a.1 0
                    #1 w.2 1767225600001000""",
                    "held by [a EXCLUSIVE 1767225600000000], awaited by [b EXCLUSIVE]"),
            new Row(
                    "an unused minimum hold goes with its claim",
                    "T 0",
                    """
                    J a.1 E 1 a@h/t 1 1000000 1000000 3000000000000000
                    J b.1 E 1 b@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000
                    L a.1 0
                    #1 w.2 1767225600001000""",
                    "held by [b EXCLUSIVE 1767225600001000], awaited by []"),
            new Row(
                    "a join after its own withdrawal is refused for a minute",
                    """
                    T 0
                    X a.1 4102444800000000""",
                    """
                    L b.1 0
                    L c.1 0
                    #1 w.1 1767225600000000
                    J a.1 E 1 a@h/t 1 3000000000000000 3000000000000000 0
                    J b.1 E 1 b@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.2 1767225659999999
                    J c.1 E 1 c@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.3 1767225660000000""",
                    "held by [c EXCLUSIVE 1767225660000000], awaited by []"),
            new Row(
                    "a forced release names any of a grant's 64 tokens",
                    "T 0",
                    """
                    J a.1 E 1 a@h/t 1 3000000000000000 3000000000000000 0
                    J b.1 E 1 b@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000
                    F 1767225600000064
                    #1 w.2 1767225600001000
                    F 1767225600000063
                    #1 w.3 1767225600002000""",
                    "held by [b EXCLUSIVE 1767225600002000], awaited by []"),
            new Row(
                    "a token that is ahead of the clock rises by 64",
                    "T 4102444800000000",
                    """
                    J a.1 E 1 a@h/t 1 3000000000000000 3000000000000000 0
                    #1 w.1 1767225600000000""",
                    "held by [a EXCLUSIVE 4102444800000064], awaited by []"));

    static Stream<Arguments> readers() {
        return versionsOn(Store.POSTGRES, Store.MARIADB);
    }

    static Stream<Arguments> rowLockers() {
        return versionsOn(Store.POSTGRES_FOR_UPDATE, Store.MARIADB_FOR_UPDATE);
    }

    @ParameterizedTest
    @MethodSource("readers")
    void rowsGiveTheirGrantsAndTokens(Version version, Store store) throws Exception {
        SoftAssertions softly = new SoftAssertions();
        try (Client client = version.jvm().open(store, "reader");
                Connection connection = store.connect()) {
            for (Row row : ROWS) {
                String journal = BASE + (row.journal.isEmpty() ? "" : '\n' + row.journal);
                putLine(connection, row.rule, '\n' + row.claims, journal);

                softly.assertThat(client.inspect(row.rule)).as(row.rule).isEqualTo(row.line);
                softly.assertThat(client.findsBusy("exclusive", row.rule))
                        .as(row.rule)
                        .isTrue();
                softly.assertThat(client.inspect(row.rule))
                        .as(row.rule + ", after a write")
                        .isEqualTo(row.line);
            }
        }
        softly.assertAll();
    }

    @ParameterizedTest
    @MethodSource("readers")
    void foldOfADeletedRowDoesNotCount(Version version, Store store) throws Exception {
        try (Client client = version.jvm().open(store, "reader");
                Connection connection = store.connect()) {
            putLine(
                    connection,
                    "remade",
                    "\nT 5\nC a.1 E 1 a@h/t 1767225600000000 4102444800000000 5 0",
                    "\nJ b.1 E 1 b@h/t 1 3000000000000000 3000000 0\n#1 w.1 1767225600000000");

            assertThat(client.inspect("remade")).isEqualTo("held by [b EXCLUSIVE 1767225600000000], awaited by []");
        }
    }

    @ParameterizedTest
    @MethodSource("readers")
    void grantIsWrittenInFormat1(Version version, Store store) throws Exception {
        try (Client client = version.jvm().open(store, "a b");
                Connection connection = store.connect()) {
            putLine(connection, "written:é", "\nT 4102444800000000", BASE);

            Hold hold = client.acquire("exclusive", "written:é");

            assertThat(hold.token()).isEqualTo(4102444800000064L);
            assertThat(Sql.row(connection, "SELECT journal FROM holdfast_lock WHERE id = '" + WRITTEN_ID + "'")
                            .get(0))
                    .containsPattern("\nJ \\S+ E 1 a%20b@\\S+ 1 30000000 \\d+ 0\n#1 \\S+ \\d{16}");
            hold.release();
        }
    }

    @ParameterizedTest
    @MethodSource("rowLockers")
    void forUpdateLocksItsRowAndContinuesItsTokens(Version version, Store store) throws Exception {
        String row = " FROM holdfast_row_lock WHERE id = '" + WRITTEN_ID + "'";
        try (Client client = version.jvm().open(store, "reader");
                Connection connection = store.connect()) {
            Sql.execute(connection, "DELETE" + row);
            Sql.execute(
                    connection,
                    "INSERT INTO holdfast_row_lock (id, namespace, lock_key, token, previous, busy_until)"
                            + " VALUES (?, ?, ?, 4102444800000000, 1767225600000000, 4102444800000000)",
                    WRITTEN_ID,
                    "eu shop".getBytes(UTF_8),
                    "written:é".getBytes(UTF_8));
            connection.setAutoCommit(false);
            Sql.row(connection, "SELECT token" + row + " FOR UPDATE");
            assertThat(client.findsBusy("exclusive", "written:é")).isTrue();
            connection.setAutoCommit(true);

            assertThat(client.takeAndRelease("written:é")).isEqualTo(4102444800000064L);
            assertThat(Sql.row(connection, "SELECT token, previous" + row))
                    .containsExactly("4102444800000064", "4102444800000000");
        }
    }

    private static Stream<Arguments> versionsOn(Store... stores) {
        return Stream.of(Version.values())
                .flatMap(version -> Stream.of(stores).map(store -> Arguments.of(version, store)));
    }

    private static void putLine(Connection connection, String key, String claims, String journal)
            throws SQLException, NoSuchAlgorithmException {
        String id = HexFormat.of()
                .formatHex(MessageDigest.getInstance("SHA-256").digest(("7:eu shop" + key).getBytes(UTF_8)));
        Sql.execute(connection, "DELETE FROM holdfast_lock WHERE id = ?", id);
        Sql.execute(
                connection,
                "INSERT INTO holdfast_lock (id, namespace, lock_key, version, busy_until, base, claims, journal)"
                        + " VALUES (?, ?, ?, 7, 4102444800000000, ?, ?, ?)",
                id,
                "eu shop".getBytes(UTF_8),
                key.getBytes(UTF_8),
                BASE,
                claims,
                journal);
    }
}
