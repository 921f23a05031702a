package dev.holdfast.lock.journal;

import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;

/** Runs a journal's blocking calls about memos on threads that no lock needs. */
final class JournalMemos implements MemoStore {
    private final Journal.Memos memos;
    private final Runner runner;
    private final StoreSettings settings;

    JournalMemos(Journal.Memos memos, Runner runner, StoreSettings settings) {
        this.memos = memos;
        this.runner = runner;
        this.settings = settings;
    }

    @Override
    public CompletableFuture<Reading> read(String key) {
        return call(() -> memos.read(Journal.Key.of(settings.namespace(), key), settings.patience()));
    }

    @Override
    public CompletableFuture<Boolean> swap(String key, Swap swap) {
        return call(() -> memos.swap(Journal.Key.of(settings.namespace(), key), swap, settings.patience()));
    }

    /**
     * A request that has waited half of the store timeout is dropped. Were it made later, a long queue would answer only
     * callers who have gone, and their retries would keep it that long.
     */
    private <T> CompletableFuture<T> call(Callable<T> call) {
        long stale = runner.nanoTime() + settings.storeTimeout().toNanos() / 2;
        Callable<T> ifFresh = () -> {
            if (runner.nanoTime() - stale > 0) {
                throw new TimeoutException("earlier requests about memos have not been answered");
            }
            return call.call();
        };
        CompletableFuture<T> result = new CompletableFuture<>();
        runner.forMemo(new Step.Trip<>(ifFresh, result::complete, result::completeExceptionally));
        return result;
    }
}
