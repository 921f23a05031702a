package dev.holdfast.lock.journal;

import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;

/** Runs a journal's blocking calls about memos on threads that no lock needs. */
final class JournalMemos implements MemoStore {
    private final Journal.Memos memos;
    private final Runner runner;
    private final StoreSettings settings;

    /**
     * They go ahead of reads, because a dropped swap wastes the read before it, and under a crowd most reads would be wasted.
     * They cannot starve the reads, since an answered read leads to two swaps at most.
     */
    private final Queue<Step.Trip<Boolean>> swaps = new ConcurrentLinkedQueue<>();

    JournalMemos(Journal.Memos memos, Runner runner, StoreSettings settings) {
        this.memos = memos;
        this.runner = runner;
        this.settings = settings;
    }

    @Override
    public CompletableFuture<Reading> read(String key) {
        CompletableFuture<Reading> result = new CompletableFuture<>();
        Callable<Reading> read =
                whileFresh(() -> memos.read(Journal.Key.of(settings.namespace(), key), settings.patience()));
        Callable<Reading> afterSwaps = () -> {
            makeSwaps();
            return read.call();
        };
        runner.forMemo(new Step.Trip<>(afterSwaps, result::complete, result::completeExceptionally));
        return result;
    }

    @Override
    public CompletableFuture<Boolean> swap(String key, Swap swap) {
        CompletableFuture<Boolean> result = new CompletableFuture<>();
        Callable<Boolean> write =
                whileFresh(() -> memos.swap(Journal.Key.of(settings.namespace(), key), swap, settings.patience()));
        swaps.add(new Step.Trip<>(write, result::complete, result::completeExceptionally));
        runner.forMemo(new Step.Trip<>(Executors.callable(this::makeSwaps), none -> {}, result::completeExceptionally));
        return result;
    }

    private void makeSwaps() {
        for (Step.Trip<Boolean> swap = swaps.poll(); swap != null; swap = swaps.poll()) {
            swap.run();
        }
    }

    /**
     * A request that has waited half of the store timeout is dropped. Were it made later, a long queue would answer only
     * callers who have gone, and their retries would keep it that long.
     */
    private <T> Callable<T> whileFresh(Callable<T> call) {
        long stale = runner.nanoTime() + settings.storeTimeout().toNanos() / 2;
        return () -> {
            if (runner.nanoTime() - stale > 0) {
                throw new TimeoutException("earlier requests about memos have not been answered");
            }
            return call.call();
        };
    }
}
