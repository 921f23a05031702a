package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.spi.RefusedException;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The table of memos: when it is made, what it holds, and how it is swept. */
interface MemoTableCases {
    Duration DAY = Duration.ofDays(1);

    Bench bench();

    private String memos() {
        return bench().table + "_memo";
    }

    /** Makes the table from the file that the error names. */
    private DistributedLock withTableMadeByHand(UnaryOperator<String> change) throws IOException, SQLException {
        bench().lock(false).close();
        DistributedLock lock = bench().lock(bench().backend(false).createTable(false));
        String error = catchThrowable(() -> lock.memo(KEY)).getMessage();
        assertThat(error).containsIgnoringCase(memos());
        try (InputStream ddl =
                JdbcBackend.class.getResourceAsStream(error.replaceFirst("(?s).* (dev/\\S+\\.sql).*", "/$1"))) {
            bench().run(change.apply(new String(ddl.readAllBytes(), UTF_8).replace("holdfast_lock_memo", memos())));
        }
        return lock;
    }

    @Test
    default void tableOfMemosIsMadeByTheFirstHolderThatUsesOne() throws SQLException {
        DistributedLock lock = bench().lock(false);
        LockHandle held = lock.acquire(KEY, WAIT);
        assertThat(lock.memo(KEY)).isEmpty();
        assertThatThrownBy(() -> bench().number("SELECT COUNT(*) FROM " + memos()))
                .isInstanceOf(SQLException.class);

        held.keepMemo("text", DAY);

        assertThat(bench().number("SELECT COUNT(*) FROM " + memos())).isEqualTo(1);
    }

    @Test
    default void clientsThatRaceToMakeTheTableOfMemosAllKeepTheirs() {
        List<DistributedLock> locks =
                Stream.generate(() -> bench().lock(false)).limit(6).toList();
        Bench.together(locks.size(), i -> locks.get(i).acquire("key" + i, WAIT).keepMemo("text" + i, DAY));
        assertThat(locks.get(0).memo("key5")).contains("text5");
    }

    @Test
    default void memoOfFormat1IsReadFromATableThatWasMadeByHand() throws Exception {
        DistributedLock lock = withTableMadeByHand(ddl -> ddl);
        try (Connection connection = bench().pool().getConnection()) {
            Sql.update(
                    connection,
                    "INSERT INTO " + memos() + " VALUES (?, ?, ?, '5-8', 4102444830000000, ?)",
                    "fdfbead1e1c84686142689e927fc27f05e5fb16279790552530e1a9228cf0d43",
                    new byte[0],
                    KEY.getBytes(UTF_8),
                    "1 cdd5a4fb 7 4102444800000000 paid".getBytes(UTF_8));
        }
        assertThat(lock.acquire(KEY, WAIT).memo()).contains("paid");
    }

    @Test
    default void tableOfMemosWithoutItsKeyIsRefused() throws Exception {
        LockHandle held =
                withTableMadeByHand(ddl -> ddl.replace("PRIMARY KEY", "")).acquire(KEY, WAIT);
        assertThatThrownBy(held::memo).hasMessageContaining("primary key").hasCauseInstanceOf(RefusedException.class);
    }

    @Test
    default void tableThatWouldCutAMemoIsRefused() throws Exception {
        LockHandle held = withTableMadeByHand(ddl -> ddl.replaceFirst(" memo  +\\S+", " memo VARCHAR(255)"))
                .acquire(KEY, WAIT);
        assertThatThrownBy(held::memo).hasMessageContaining("too small").hasCauseInstanceOf(RefusedException.class);
    }

    @Test
    default void memoThatAnotherSessionHasLockedHurtsOnlyItsKey() throws SQLException {
        DistributedLock lock = bench().lock(false);
        LockHandle blocked = lock.acquire(KEY, WAIT);
        blocked.keepMemo("before", DAY);
        Connection operator = bench().transaction();
        Sql.run(
                operator,
                "UPDATE " + memos()
                        + " SET busy_until = busy_until + 1 WHERE id = 'fdfbead1e1c84686142689e927fc27f05e5fb16279790552530e1a9228cf0d43'");
        List<CompletableFuture<Optional<String>>> reads =
                Stream.generate(() -> Bench.fork(blocked::memo)).limit(4).toList();

        lock.acquire("other", WAIT).keepMemo("text", DAY);

        assertThat(reads).noneMatch(CompletableFuture::isDone);
        operator.rollback();
        assertThat(reads).allSatisfy(read -> assertThat(read.join()).contains("before"));
    }

    @Test
    default void expiredMemosLeaveNothingBehind() throws SQLException {
        expire(10, WAIT);
    }

    @Test
    @Tag("scale")
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    default void millionExpiredMemosLeaveNothingBehind() throws SQLException {
        expire(20, Duration.ofMinutes(30));
    }

    /** They are copies of a real one, as it is a day after its time. */
    private void expire(int doublings, Duration patience) throws SQLException {
        try (DistributedLock first = bench().lock(false)) {
            first.acquire("old", WAIT).keepMemo("text", DAY);
        }
        bench().run("UPDATE " + memos() + " SET id = '-', busy_until = busy_until - " + 2 * DAY.toNanos() / 1_000);
        for (int i = 0; i < doublings; i++) {
            bench().run("INSERT INTO %s SELECT CONCAT(id, '%c'), namespace, lock_key, stamp, busy_until, memo FROM %1$s"
                    .formatted(memos(), 'a' + i));
        }
        assertThat(bench().number("SELECT COUNT(*) FROM " + memos())).isEqualTo(1 << doublings);
        DistributedLock lock = bench().lock(bench().backend(false).sweepAfter(Duration.ofSeconds(5)));
        lock.acquire(KEY, WAIT).keepMemo("stays", DAY);

        Awaitility.await()
                .atMost(patience)
                .pollInterval(patience.dividedBy(300))
                .until(() -> bench().number("SELECT COUNT(*) FROM " + memos()) == 1);
        assertThat(lock.memo(KEY)).contains("stays");
    }
}
