package dev.holdfast.lock.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.StoreSettings;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** One thread, and a store that takes a tenth of the store timeout for each request. */
class JournalMemosTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(1);
    private static final MemoStore.Swap SWAP = new MemoStore.Swap(null, 0, new MemoStore.Entry("1", ""), 0);

    private final Queue<Step.Trip<?>> trips = new ArrayDeque<>();
    private final Queue<String> arriving = new ArrayDeque<>();
    private final Journal journal = (Journal) Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {Journal.class},
            (self, method, arguments) -> switch (method.getName()) {
                case "memos" -> Optional.of(new SlowStore());
                case "wakeUps" -> Optional.empty();
                case "hasCheapWrites" -> false;
                default -> null;
            });
    private final LockStore store =
            new JournalStore(journal, new OneThread(), new StoreSettings("", "c", TIMEOUT, TIMEOUT, TIMEOUT, false));
    private long now;
    private int reads;
    private int swaps;

    @Test
    void noAnsweredReadIsWastedUnderACrowd() {
        for (int i = 0; i < 100; i++) {
            arriving.add("k" + i);
        }
        keep(arriving.remove());
        runTrips();

        assertThat(swaps).isEqualTo(100);
        assertThat(reads).isEqualTo(100);
    }

    @Test
    void readThatGrowsOldBehindSwapsIsDropped() {
        CompletableFuture<MemoStore.Reading> read = store.memos().read("k");
        for (int i = 0; i < 6; i++) {
            store.memos().swap("k" + i, SWAP);
        }
        runTrips();

        assertThat(read).isCompletedExceptionally();
        assertThat(reads).isZero();
        assertThat(swaps).isEqualTo(6);
    }

    /** Reads and swaps as a holder does, and begins again after a failure. */
    private void keep(String key) {
        store.memos()
                .read(key)
                .thenCompose(reading -> store.memos().swap(key, SWAP))
                .exceptionally(dropped -> {
                    keep(key);
                    return false;
                });
    }

    /** Lets the time of one request pass, in which ten more callers come. */
    private void serve() {
        for (int i = 0; i < 10; i++) {
            now += TIMEOUT.toNanos() / 100;
            Optional.ofNullable(arriving.poll()).ifPresent(this::keep);
        }
    }

    private void runTrips() {
        for (int i = 0; i < 1_000_000 && !trips.isEmpty(); i++) {
            trips.remove().run();
        }
        assertThat(trips).isEmpty();
    }

    private final class SlowStore implements Journal.Memos {
        @Override
        public MemoStore.Reading read(Journal.Key key, Duration timeout) {
            serve();
            reads++;
            return new MemoStore.Reading(null, 0);
        }

        @Override
        public boolean swap(Journal.Key key, MemoStore.Swap swap, Duration timeout) {
            serve();
            swaps++;
            return true;
        }
    }

    private final class OneThread implements Runner {
        @Override
        public long nanoTime() {
            return now;
        }

        @Override
        public Worker newWorker(String role) {
            return new Worker() {
                @Override
                public void start(Supplier<Step> steps, Runnable last) {}

                @Override
                public void wake() {}
            };
        }

        @Override
        public void read(Step.Trip<?> trip) {
            trips.add(trip);
        }

        @Override
        public void stop() {}

        @Override
        public void close() {}
    }
}
