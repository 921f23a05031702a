package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.LockRequest.allOf;
import static dev.holdfast.lock.LockRequest.permit;
import static dev.holdfast.lock.LockRequest.shared;
import static dev.holdfast.lock.testkit.contract.Rig.inParallel;
import static dev.holdfast.lock.testkit.contract.Rig.since;
import static dev.holdfast.lock.testkit.contract.Rig.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;
import java.util.List;

/** A memo is a text that stays with its key, until its time has passed. */
interface MemoCases extends Cases {
    Duration DAY = Duration.ofDays(1);

    @SideBySide
    default void memoOutlastsItsHolderAndIsNoClaim() {
        DistributedLock other = rig().clientWithMemos();
        DistributedLock lock = rig().client(builder -> builder.tokenOffset(1L << 61));
        try (LockHandle held = lock.acquire(KEY, WAIT)) {
            assertThat(held.memo()).isEmpty();
            assertThat(held.rewriteMemo("nothing")).isFalse();
            held.keepMemo("first", DAY);
            held.keepMemo("second", Duration.ofDays(365));
        }
        lock.close();

        assertThat(other.memo(KEY)).contains("second");
        assertThat(other.memo(KEY + " ")).isEmpty();
        assertThat(rig().client(builder -> builder.namespace(rig().namespace() + "2"))
                        .memo(KEY))
                .isEmpty();
        if (!rig().has(Exemption.NO_INSPECTION)) {
            assertThat(other.list("", 10)).isEmpty();
        }
        try (LockHandle held = other.acquire(KEY, WAIT)) {
            assertThat(held.memo()).contains("second");
            held.clearMemo();
            assertThat(held.memo()).isEmpty();
        }
        assertThat(other.memo(KEY)).isEmpty();
    }

    @SideBySide
    default void memosAndTheirKeysStayText() {
        DistributedLock lock = rig().clientWithMemos();
        String key = "{a}/../'\"$x\0\n\uD83D\uDD12" + "é".repeat(2_000);
        try (LockHandle held = lock.acquire(key, WAIT)) {
            for (String text : List.of("", " ", "!a\0b\r\n'); -- $x %s \\ \uD83D\uDD12 ", "é".repeat(8_192))) {
                held.keepMemo(text, DAY);
                assertThat(held.memo()).contains(text);
                assertThat(lock.memo(key)).contains(text);
            }
        }
    }

    @SideBySide
    default void badMemoIsRefusedAndChangesNothing() {
        DistributedLock lock = rig().clientWithMemos();
        LockHandle held = lock.acquire(KEY, WAIT);
        held.keepMemo("kept", DAY);

        assertThatIllegalArgumentException()
                .isThrownBy(() -> held.keepMemo("é".repeat(8_192) + "x", DAY))
                .withMessageContaining("16384");
        assertThatIllegalArgumentException().isThrownBy(() -> held.rewriteMemo("\uD83D"));
        assertThatIllegalArgumentException().isThrownBy(() -> held.keepMemo("x", Duration.ZERO));
        assertThatIllegalArgumentException().isThrownBy(() -> held.keepMemo("x", Duration.ofDays(366)));
        held.close();
        assertThatIllegalStateException().isThrownBy(held::clearMemo);
        for (LockRequest request : rig().has(Exemption.EXCLUSIVE_ONLY)
                ? List.of(allOf(List.of(KEY, "b")))
                : List.of(allOf(List.of(KEY, "b")), shared(KEY), permit(KEY, 1))) {
            try (LockHandle unfit = lock.acquire(request, WAIT)) {
                assertThatIllegalStateException()
                        .isThrownBy(unfit::clearMemo)
                        .withMessageContaining("one exclusive key");
            }
        }
        assertThat(lock.memo(KEY)).contains("kept");
    }

    @SideBySide
    default void memoExpiresNoSoonerThanItsTimeWhichReadsAndRewritesLeaveAlone() {
        DistributedLock lock = rig().clientWithMemos();
        Duration keepFor = Duration.ofSeconds(2);
        try (LockHandle held = lock.acquire(KEY, WAIT)) {
            long start = System.nanoTime();
            held.keepMemo("brief", keepFor);

            until(() -> !held.rewriteMemo("rewritten") || held.memo().isEmpty());

            assertThat(since(start)).isGreaterThan(keepFor.minusMillis(5));
            assertThat(lock.memo(KEY)).isEmpty();
        }
    }

    @SideBySide
    default void holdersInTurnLoseNoUpdateOfAMemo() {
        List<DistributedLock> clients = List.of(rig().clientWithMemos(), rig().client());
        inParallel(4, thread -> {
            for (int i = 0; i < 5; i++) {
                try (LockHandle held = clients.get(thread % 2).acquire(KEY, WAIT)) {
                    held.keepMemo(held.memo().orElse("") + "x", DAY);
                }
            }
        });
        assertThat(clients.get(0).memo(KEY)).contains("x".repeat(20));
    }
}
