package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The version column's statement, with requests that are late or repeated, and folds that are stale. */
interface JournalCases {
    Bench bench();

    /** A claim that is driven by a test, and not by the engine. */
    record Plain(String id, LockMode mode, int limit, Duration minimumHold, boolean waits, String key, Owner owner)
            implements Claim {
        Plain(String id) {
            this(id, KEY);
        }

        Plain(String id, String key) {
            this(id, LockMode.EXCLUSIVE, 1, Duration.ZERO, true, key, new Owner("tré s+%", "host", "#1 pool \\ '"));
        }

        @Override
        public void handedOver(long token) {}

        @Override
        public void recheck() {}
    }

    private LockStore store(Duration lease) {
        String client = "c" + Long.toString(System.nanoTime(), 36);
        StoreSettings settings = new StoreSettings("", client, lease, lease, WAIT, false);
        return bench().closeLater(bench().backend(false).build().open(settings));
    }

    private static Standing renew(LockStore store, Claim claim) {
        return store.renew(List.of(claim)).get(0).join();
    }

    private Journal journal() {
        return journal(bench().backend(false).build());
    }

    default Journal journal(JdbcBackend backend) {
        StartCheck check = new StartCheck(backend.schema, Use.VERSION_COLUMN, "", WAIT, WAIT);
        return bench().closeLater(
                        backend.start(check, passed -> new SqlJournal(passed.database(), passed.report(), null)));
    }

    /** Appends with a snapshot taken at the last write of {@code taken}, or with none. */
    static Journal.Row write(Journal journal, Journal.Row taken, String claims, String records) throws Exception {
        String base = taken == null
                ? "\n#none"
                : taken.journal().substring(taken.journal().lastIndexOf('\n'));
        String text = records + "\n#1 w" + UUID.randomUUID() + " ";
        Journal.Append append = new Journal.Append(Journal.Key.of("", KEY), 0, false, base, claims, text);
        return journal.append(new Journal.Write(List.of(append), true, WAIT, WAIT.multipliedBy(3)))
                .get(0);
    }

    @Test
    default void repeatedJoinFindsItsClaim() {
        LockStore store = store(WAIT);
        Standing first = store.join(new Plain("a.1")).join();
        assertThat(first).isInstanceOf(Standing.Granted.class);
        assertThat(store.join(new Plain("a.1")).join()).isEqualTo(first);
        store.join(new Plain("b.1")).join();
        store.join(new Plain("b.1")).join();

        KeyStatus line = store.inspect(KEY).join();
        assertThat(line.holders()).hasSize(1);
        assertThat(line.waiters())
                .singleElement()
                .matches(waiter -> waiter.owner().equals(new Plain("").owner()));
    }

    @Test
    default void joinThatLandsAfterItsWithdrawalHasNoEffect() {
        LockStore store = store(WAIT);
        assertThat(store.leave(new Plain("a.1"), false).join()).isFalse();
        store.join(new Plain("b.1")).join();
        store.leave(new Plain("b.1"), true).join();
        assertThat(store.join(new Plain("a.1")).join()).isEqualTo(new Standing.Gone());
        assertThat(store.inspect(KEY).join().holders()).isEmpty();
    }

    @Test
    default void lateRenewalMakesNoClaimAndLateLeaveFreesNoOther() {
        LockStore brief = store(Duration.ofMillis(100));
        LockStore other = store(WAIT);
        brief.join(new Plain("a.1")).join();
        until(() -> other.inspect(KEY).join().holders().isEmpty());
        assertThat(renew(brief, new Plain("a.1"))).isEqualTo(new Standing.Gone());

        Standing next = other.join(new Plain("b.1")).join();
        assertThat(next).isInstanceOf(Standing.Granted.class);
        assertThat(renew(brief, new Plain("a.1"))).isEqualTo(new Standing.Gone());
        assertThat(brief.leave(new Plain("a.1"), true).join()).isFalse();
        assertThat(renew(other, new Plain("b.1"))).isEqualTo(next);
    }

    @Test
    default void repeatedLeaveDoesNotFreeTheNextHolder() {
        LockStore store = store(WAIT);
        long first = ((Standing.Granted) store.join(new Plain("a.1")).join()).token();
        store.join(new Plain("b.1")).join();
        store.join(new Plain("c.1")).join();
        assertThat(store.leave(new Plain("a.1"), true).join()).isTrue();
        long handedOver = store.inspect(KEY).join().holders().get(0).token();
        store.leave(new Plain("a.1"), true).join();

        assertThat(handedOver).isGreaterThanOrEqualTo(first + Claim.TOKEN_BLOCK);
        assertThat(renew(store, new Plain("b.1"))).isEqualTo(new Standing.Granted(handedOver, WAIT));
        assertThat(renew(store, new Plain("c.1"))).isInstanceOf(Standing.Waiting.class);
    }

    @Test
    default void lateRequestNeverShortensAnExpiry() {
        LockStore store = store(Duration.ofHours(1));
        store.join(new Plain("a.1")).join();
        renew(store(Duration.ofSeconds(1)), new Plain("a.1"));
        assertThat(store.inspect(KEY).join().holders().get(0).timeLeft()).isGreaterThan(Duration.ofMinutes(50));
    }

    @Test
    default void snapshotKeepsWhatWasWrittenSinceAndAStaleOneIsIgnored() throws Exception {
        Journal journal = journal();
        Journal.Row early = write(journal, null, "", "\nL a.1 1");
        Journal.Row later = write(journal, null, "", "\nL b.1 1");
        write(journal, null, "", "\nL c.1 1");

        Journal.Row folded = write(journal, later, "\nT 2", "");
        assertThat(folded.claims()).isEqualTo("\nT 2");
        assertThat(folded.journal())
                .startsWith(folded.base())
                .doesNotContain("b.1")
                .contains("c.1");
        Journal.Row afterStale = write(journal, early, "\nT 1", "");
        assertThat(afterStale.claims()).isEqualTo("\nT 2");
        assertThat(afterStale.base()).isEqualTo(folded.base());
        assertThat(afterStale.journal()).startsWith(folded.journal());
        assertThat(afterStale.version()).isGreaterThan(folded.version());
    }

    @Test
    default void snapshotOfADeletedRowBringsNoClaimBack() throws SQLException {
        LockStore store = store(WAIT);
        store.join(new Plain("a.1")).join();
        bench().run("DELETE FROM " + bench().table);
        assertThat(renew(store, new Plain("a.1"))).isEqualTo(new Standing.Gone());
        assertThat(store.inspect(KEY).join().holders()).isEmpty();
    }

    @Test
    default void longJournalIsFoldedByAClientThatHasNeverSeenTheRow() throws Exception {
        Journal journal = journal();
        for (int i = 0; i < 30; i++) {
            write(journal, null, "", "\nL gone." + i + " 1");
        }
        LockStore store = store(WAIT);
        store.join(new Plain("a.1")).join();
        until(() -> bench().number("SELECT LENGTH(journal) FROM " + bench().table) < 200);
        assertThat(renew(store, new Plain("a.1"))).isInstanceOf(Standing.Granted.class);
    }

    @Test
    default void expiredClaimsLeaveNothingInTheRow() throws SQLException {
        LockStore brief = store(Duration.ofMillis(100));
        List<Claim> claims =
                IntStream.range(0, 50).<Claim>mapToObj(i -> new Plain("a." + i)).toList();
        claims.stream().map(brief::join).toList().forEach(CompletableFuture::join);
        until(() -> brief.inspect(KEY).join().holders().isEmpty());
        brief.renew(claims).forEach(answer -> assertThat(answer.join()).isEqualTo(new Standing.Gone()));

        claims.forEach(claim -> brief.leave(claim, false).join());

        assertThat(bench().number("SELECT LENGTH(claims) FROM " + bench().table))
                .isLessThan(100);
    }

    @Test
    default void journalOfACrowdIsFoldedAsItsHeartbeatsAddUp() {
        LockStore store = store(WAIT);
        List<Claim> claims =
                IntStream.range(0, 60).<Claim>mapToObj(i -> new Plain("a." + i)).toList();
        claims.forEach(claim -> store.join(claim).join());

        claims.forEach(claim -> renew(store, claim));

        until(() -> bench().number("SELECT LENGTH(claims) - LENGTH(journal) FROM " + bench().table) > 0);
        assertThat(store.inspect(KEY).join().waiters()).hasSize(59);
    }

    @Test
    default void rowInANewerFormatIsAnErrorForItsKeyAlone() throws Exception {
        write(journal(), null, "", "\n#2 w 1");
        assertThatThrownBy(() -> store(WAIT).join(new Plain("a.1")).join()).hasMessageContaining("newer format");
        assertThat(bench().lock(false).acquire("other", WAIT).release()).isTrue();
    }
}
