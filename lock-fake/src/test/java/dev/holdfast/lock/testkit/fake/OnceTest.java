package dev.holdfast.lock.testkit.fake;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.recipes.Once;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class OnceTest {
    private static final Duration WAIT = Duration.ofSeconds(25);

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock a = store.newClient();
    private final DistributedLock b = store.newClient();
    private final Once onA = Once.of(a, Duration.ofDays(1));
    private final Once onB = Once.of(b, Duration.ofDays(1));

    @AfterEach
    void closeStore() {
        store.close();
    }

    @Test
    void firstResultIsEveryCallersUntilItsTimeHasPassed() {
        assertThat(onA.run("id", WAIT, held -> "first")).isEqualTo("first");
        assertThat(onA.run("null", WAIT, held -> null)).isNull();
        store.advance(Duration.ofDays(1).minusSeconds(1));
        assertThat(onB.run("id", WAIT, held -> "second")).isEqualTo("first");
        assertThat(onB.run("null", WAIT, held -> "second")).isNull();
        store.advance(Duration.ofSeconds(1));
        assertThat(onB.run("id", WAIT, held -> "third")).isEqualTo("third");
    }

    @Test
    void failureComesOutAsItIsAndIsNotRemembered() {
        IOException failure = new IOException("the bank is away");
        assertThatThrownBy(() -> onA.run("id", WAIT, held -> {
                    throw failure;
                }))
                .isSameAs(failure);
        assertThat(onB.run("id", ZERO, held -> "second")).isEqualTo("second");
    }

    @Test
    void resultThatCannotBeStoredStillCountsAsDone() {
        for (String result : List.of("x".repeat(16_383), "\uD83D")) {
            String id = "id" + result.length();
            assertThat(onA.run(id, WAIT, held -> result)).isEqualTo(result);
            assertThatThrownBy(() -> onB.run(id, WAIT, held -> "again")).hasMessageContaining("has been done");
        }
        String longest = "x".repeat(16_382);
        onA.run("longest", WAIT, held -> longest);
        assertThat(onB.run("longest", WAIT, held -> "again")).isEqualTo(longest);
    }

    @Test
    void resultIsStoredThroughAnInterruptAndAnOutageLongerThanTheStoreTimeout() {
        Once impatient = Once.of(store.newClient(builder -> builder.storeTimeout(Duration.ofMillis(50))), WAIT);
        String result = impatient.run("id", WAIT, held -> {
            store.stall();
            CompletableFuture.delayedExecutor(400, TimeUnit.MILLISECONDS).execute(store::resume);
            Thread.currentThread().interrupt();
            return "first";
        });

        assertThat(Thread.interrupted()).isTrue();
        assertThat(onB.run("id", WAIT, held -> "second")).isEqualTo(result).isEqualTo("first");
    }

    @Test
    void holderThatLostItsKeyCannotReplaceTheNextOnesResult() {
        assertThatThrownBy(() -> onA.run("id", WAIT, held -> {
                    b.forceRelease("holdfast:once:id", held.fencingToken());
                    onB.run("id", WAIT, next -> "newer");
                    return "stale";
                }))
                .isInstanceOf(LockLostException.class);
        assertThat(onA.run("id", WAIT, held -> "third")).isEqualTo("newer");
    }

    @Test
    void nestedCallForTheSameIdDoesNotRunItAgain() {
        assertThatThrownBy(() -> onA.run("id", WAIT, held -> onA.run("id", ZERO, inner -> "twice")))
                .isInstanceOf(LockTimeoutException.class);
    }

    @Test
    void memoOfAnotherFormatIsNeverTakenForNotDone() {
        try (LockHandle held = a.acquire("holdfast:once:id", WAIT)) {
            held.keepMemo("2=newer", WAIT);
        }
        assertThatThrownBy(() -> onB.run("id", WAIT, held -> "again")).isInstanceOf(LockStoreException.class);
    }

    @Test
    void formatIsVersion1() {
        onA.run("id", WAIT, held -> "receipt");
        assertThat(b.memo("holdfast:once:id")).contains("1=receipt");
    }

    @Test
    void badInputIsRefusedBeforeTheWork() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Once.of(a, Duration.ofDays(366)))
                .withMessageContaining("keepFor");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> onA.run(" ", WAIT, held -> "ran"))
                .withMessageContaining("id");
    }
}
