package dev.holdfast.lock.engine;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.memory.MemoryBackend;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The in-memory store, with joins, leaves and inspections that wait for a future of the test's choice. */
final class StallingBackend implements LockBackend {
    final MemoryBackend memory = new MemoryBackend();
    volatile CompletableFuture<Boolean> joins = CompletableFuture.completedFuture(true);
    volatile CompletableFuture<Boolean> leaves = CompletableFuture.completedFuture(true);
    volatile CompletableFuture<Boolean> inspections = CompletableFuture.completedFuture(true);
    volatile Runnable onJoin = () -> {};

    @Override
    public LockStore open(StoreSettings settings) {
        LockStore store = memory.open(settings);
        return new LockStore() {
            @Override
            public String name() {
                return store.name();
            }

            @Override
            public CompletableFuture<Standing> join(Claim claim) {
                onJoin.run();
                return joins.thenCompose(go -> store.join(claim));
            }

            @Override
            public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
                return store.renew(claims);
            }

            @Override
            public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
                return leaves.thenCompose(go -> store.leave(claim, used));
            }

            @Override
            public CompletableFuture<KeyStatus> inspect(String key) {
                return inspections.thenCompose(go -> store.inspect(key));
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
            public void close() {
                store.close();
            }
        };
    }
}
