package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.testkit.contract.Rig.get;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.MemoStore;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** A memo is a fenced register: it stays right under late, repeated and lost writes, and where a key has two holders. */
interface MemoFaultCases extends Cases {
    Duration KEEP = Duration.ofDays(1);

    @SideBySide
    default void lateOrRepeatedWriteReplacesNoNewerOne() {
        DistributedLock other = rig().clientWithMemos();
        Tap tap = new Tap();
        DistributedLock lock = rig().tapped(tap, Rig.LONG_LEASE, unused -> {});
        List<Supplier<CompletableFuture<Boolean>>> sent = new CopyOnWriteArrayList<>();
        AtomicBoolean late = new AtomicBoolean();
        tap.carrier = (swap, send) -> {
            sent.add(send);
            return late.getAndSet(false) ? failedFuture(new IOException("it is still on its way")) : send.get();
        };
        try (LockHandle held = lock.acquire(KEY, WAIT)) {
            for (String text : List.of("one", "two", "three")) {
                late.set(true);
                held.keepMemo(text, KEEP);
            }
            sent.forEach(again -> assertThat(get(again.get())).isFalse());
            assertThat(held.memo()).contains("three");
        }
        try (LockHandle held = other.acquire(KEY, WAIT)) {
            held.clearMemo();
        }
        sent.forEach(again -> assertThat(get(again.get())).isFalse());
        assertThat(other.memo(KEY)).isEmpty();
    }

    @SideBySide
    default void writeWhoseReplyWasLostIsNotRepeatedOverALaterOneOfItsHold() {
        rig().clientWithMemos();
        Tap tap = new Tap();
        LockHandle held = rig().tapped(tap, Rig.LONG_LEASE, unused -> {}).acquire(KEY, WAIT);
        held.keepMemo("before", KEEP);
        AtomicBoolean first = new AtomicBoolean(true);
        tap.carrier = (swap, send) -> {
            if (!first.getAndSet(false)) {
                return send.get();
            }
            assertThat(get(send.get())).isTrue();
            held.keepMemo("later", KEEP);
            return failedFuture(new IOException("the reply was lost"));
        };

        held.keepMemo("earlier", KEEP);

        assertThat(held.memo()).contains("later");
    }

    @SideBySide
    default void writeThatNeverArrivesIsAnOutageAndNoSuccess() {
        DistributedLock other = rig().clientWithMemos();
        Tap tap = new Tap();
        LockHandle held = rig().tapped(tap, Rig.LONG_LEASE, unused -> {})
                .acquire(exclusive(KEY).storeTimeout(BRIEFLY), WAIT);
        tap.carrier = (swap, send) -> new CompletableFuture<>();

        assertThatThrownBy(() -> held.keepMemo("lost", KEEP)).isInstanceOf(LockStoreException.class);
        assertThatThrownBy(held::memo).isInstanceOf(LockStoreException.class);

        assertThat(held.isHeld()).isTrue();
        assertThat(other.memo(KEY)).isEmpty();
    }

    @SideBySide
    default void ofTwoHoldersAtOnceTheOlderIsRefusedOnceTheNewerHasUsedTheMemo() {
        DistributedLock other = rig().clientWithMemos();
        DistributedLock lock = rig().client();
        List<Consumer<LockHandle>> uses = List.of(
                LockHandle::memo,
                held -> held.keepMemo("written", KEEP),
                LockHandle::clearMemo,
                held -> held.rewriteMemo("x"));
        for (Consumer<LockHandle> ofNewer : uses) {
            for (Consumer<LockHandle> ofOlder : uses) {
                LockHandle older = lock.acquire(exclusive(KEY).nonReentrant(), WAIT);
                older.keepMemo("older", KEEP);
                try (LockHandle newer = takeOver(other, older)) {
                    ofNewer.accept(newer);
                    Optional<String> left = other.memo(KEY);

                    assertThatThrownBy(() -> ofOlder.accept(older)).isInstanceOf(LockLostException.class);

                    assertThat(older.isHeld()).isFalse();
                    assertThat(other.memo(KEY)).isEqualTo(left);
                }
                older.release();
            }
        }
    }

    @SideBySide
    default void staleHolderIsRefusedAfterTheNewerMemoHasExpired() {
        DistributedLock other = rig().clientWithMemos();
        LockHandle stale = rig().client().acquire(KEY, WAIT);
        takeOver(other, stale).keepMemo("brief", Duration.ofMillis(1));
        until(() -> other.memo(KEY).isEmpty());

        assertThatThrownBy(stale::memo).isInstanceOf(LockLostException.class);
    }

    /** No record is what is left once a newer holder's has been swept. */
    @SideBySide
    default void staleHolderThatFindsNoRecordWritesNothing() {
        DistributedLock other = rig().clientWithMemos();
        LockHandle stale = rig().client().acquire(KEY, WAIT);
        takeOver(other, stale).close();

        assertThatThrownBy(() -> {
                    stale.memo(); // which must not vouch for the write
                    stale.keepMemo("stale", KEEP);
                })
                .isInstanceOf(LockLostException.class);

        assertThat(other.memo(KEY)).isEmpty();
    }

    @SideBySide
    default void damagedOrNewerMemoIsAnErrorForItsKeyAlone() {
        DistributedLock lock = rig().clientWithMemos();
        Tap tap = new Tap();
        rig().tapped(tap, Rig.LONG_LEASE, unused -> {});
        List<UnaryOperator<String>> damages =
                List.of(text -> text.substring(0, text.length() - 1), text -> "2" + text.substring(1), text -> "?");
        for (int i = 0; i < damages.size(); i++) {
            String key = KEY + i;
            try (LockHandle held = lock.acquire(key, WAIT)) {
                held.keepMemo("done", KEEP);
                MemoStore.Reading found = get(tap.memos().read(key));
                MemoStore.Entry sound = Objects.requireNonNull(found.entry());
                MemoStore.Entry damaged =
                        new MemoStore.Entry(sound.stamp() + "0", damages.get(i).apply(sound.content()));
                long later = found.now() + KEEP.toNanos() / 1_000;
                assertThat(get(tap.memos().swap(key, new MemoStore.Swap(sound.stamp(), later, damaged, later))))
                        .isTrue();

                assertThatThrownBy(() -> lock.memo(key))
                        .isInstanceOf(LockStoreException.class)
                        .hasMessageContaining("damaged");
                assertThatThrownBy(held::memo).isInstanceOf(LockStoreException.class);
                assertThatThrownBy(() -> held.keepMemo("over it", KEEP)).isInstanceOf(LockStoreException.class);
                assertThat(get(tap.memos().read(key)).entry()).isEqualTo(damaged);
            }
        }
        try (LockHandle held = lock.acquire("another", WAIT)) {
            held.keepMemo("fine", KEEP);
        }
    }

    /** Gives the key a second holder, of whom the first knows nothing until its renewal. */
    private static LockHandle takeOver(DistributedLock other, LockHandle first) {
        assertThat(other.forceRelease(KEY, first.fencingToken())).isTrue();
        return other.acquire(KEY, WAIT);
    }
}
