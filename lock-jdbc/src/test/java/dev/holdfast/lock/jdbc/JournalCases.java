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
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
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

    private LineStore store(Duration lease) {
        String client = "c" + Long.toString(System.nanoTime(), 36);
        StoreSettings settings = new StoreSettings("", client, lease, lease, WAIT, false);
        return (LineStore) bench().closeLater(bench().backend(false).build().open(settings));
    }

    private static Standing renew(LockStore store, Claim claim) {
        return store.renew(List.of(claim)).get(0).join();
    }

    private static LineRow write(LineStore store, Fold fold, String records) throws SQLException {
        Append append = new Append(new RowKey("", KEY), 0, fold, records + Records.seal("w" + UUID.randomUUID()));
        return store.database
                .call(30_000, connection -> store.database.dialect.append(connection, List.of(append), true, 30_000))
                .get(0);
    }

    private static List<String> ids(LineRow row) {
        return Replay.of(row).line.entries().stream().map(Line.Entry::id).toList();
    }

    @Test
    default void repeatedJoinFindsItsClaim() {
        LineStore store = store(WAIT);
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
        LineStore store = store(WAIT);
        assertThat(store.leave(new Plain("a.1"), false).join()).isFalse();
        store.join(new Plain("b.1")).join();
        store.leave(new Plain("b.1"), true).join();
        assertThat(store.join(new Plain("a.1")).join()).isEqualTo(new Standing.Gone());
        assertThat(store.inspect(KEY).join().holders()).isEmpty();
    }

    @Test
    default void lateRenewalMakesNoClaimAndLateLeaveFreesNoOther() {
        LineStore brief = store(Duration.ofMillis(100));
        LineStore other = store(WAIT);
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
        LineStore store = store(WAIT);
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
        LineStore store = store(Duration.ofHours(1));
        store.join(new Plain("a.1")).join();
        renew(store(Duration.ofSeconds(1)), new Plain("a.1"));
        assertThat(store.inspect(KEY).join().holders().get(0).timeLeft()).isGreaterThan(Duration.ofMinutes(50));
    }

    @Test
    default void foldKeepsWhatWasWrittenSinceAndAStaleOneIsIgnored() throws SQLException {
        LineStore store = store(WAIT);
        Fold early = Replay.of(write(store, Fold.NONE, Records.join(new Plain("a.1"), store.settings)))
                .fold();
        Fold later = Replay.of(write(store, Fold.NONE, Records.join(new Plain("b.1"), store.settings)))
                .fold();
        write(store, Fold.NONE, Records.join(new Plain("c.1"), store.settings));

        LineRow folded = write(store, later, "");
        assertThat(folded.claims()).isEqualTo(later.claims());
        assertThat(folded.journal()).doesNotContain("b.1").contains("c.1");
        LineRow afterStale = write(store, early, "");
        assertThat(afterStale.claims()).isEqualTo(later.claims());
        assertThat(afterStale.version()).isGreaterThan(folded.version());
        assertThat(ids(afterStale)).containsExactly("a.1", "b.1", "c.1");
    }

    @Test
    default void foldOfADeletedRowBringsNoClaimBack() throws SQLException {
        LineStore store = store(WAIT);
        Fold held = Replay.of(write(store, Fold.NONE, Records.join(new Plain("a.1"), store.settings)))
                .fold();
        bench().run("DELETE FROM " + bench().table);
        assertThat(ids(write(store, held, Records.renew(new Plain("a.1"), store.settings))))
                .isEmpty();
        assertThat(ids(write(store, held, ""))).isEmpty();
    }

    @Test
    default void longJournalIsFoldedByAClientThatHasNeverSeenTheRow() throws SQLException {
        LineStore store = store(WAIT);
        for (int i = 0; i < 30; i++) {
            write(store, Fold.NONE, Records.renew(new Plain("gone." + i), store.settings));
        }
        store.join(new Plain("a.1")).join();
        until(() -> bench().number("SELECT LENGTH(journal) FROM " + bench().table) < 200);
        assertThat(renew(store, new Plain("a.1"))).isInstanceOf(Standing.Granted.class);
    }

    @Test
    default void rowInANewerFormatIsAnErrorForItsKeyAlone() throws SQLException {
        LineStore store = store(WAIT);
        write(store, Fold.NONE, "\n#2 w 1");
        assertThatThrownBy(() -> store.join(new Plain("a.1")).join()).hasMessageContaining("newer format");
        assertThat(bench().lock(false).acquire("other", WAIT).release()).isTrue();
    }
}
