package dev.holdfast.lock;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreReport;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Keeps every claim from a store that was opened without its start check, and so may not exclude. */
final class InspectedStore implements LockStore {
    private static final String REFUSAL =
            "This lock was built with inspectOnly(), so it takes no key. Build one without";

    private final LockStore store;

    InspectedStore(LockStore store) {
        this.store = store;
    }

    @Override
    public String name() {
        return store.name();
    }

    @Override
    public Optional<StoreReport> report() {
        return store.report();
    }

    @Override
    public void checkSupported(LockRequest request) {
        throw new UnsupportedOperationException(REFUSAL);
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        return CompletableFuture.failedFuture(new RefusedException(REFUSAL, null));
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        return claims.stream().map(this::join).toList();
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        return CompletableFuture.completedFuture(false);
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return store.inspect(key);
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        return store.keys(prefix, limit);
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return store.forceRelease(key, token);
    }

    @Override
    public MemoStore memos() {
        return store.memos();
    }

    @Override
    public void close() {
        store.close();
    }
}
