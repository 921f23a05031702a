package dev.holdfast.lock.testkit.fake;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.engine.Environment;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One client's way to the shared store, through the gate. Once it is cut, no request reaches the store, and leaves are
 * answered as if they had, so that the crashed client's engine can stop.
 */
final class Link implements Environment.Source, LockStore {
    private final LockBackend backend;
    private final Gate gate;
    private final Supplier<Environment> environment;
    private final Set<Claim> claims = ConcurrentHashMap.newKeySet();
    private final Set<CompletableFuture<?>> unanswered = ConcurrentHashMap.newKeySet();
    private volatile @Nullable LockStore store;
    private volatile boolean cut;

    Link(LockBackend backend, Gate gate, Supplier<Environment> environment) {
        this.backend = backend;
        this.gate = gate;
        this.environment = environment;
    }

    void cut() {
        cut = true;
        unanswered.forEach(answer -> answer.cancel(false));
    }

    /** Returns a forced release for each holder of {@code key} in this client's namespace. They ignore a stall. */
    Stream<Runnable> evictions(String key) {
        return store().inspect(key).join().holders().stream()
                .map(holder -> () -> store().forceRelease(key, holder.token()));
    }

    void recheck(String key) {
        claims.stream().filter(claim -> claim.key().equals(key)).toList().forEach(Claim::recheck);
    }

    @Override
    public Environment newEnvironment() {
        return environment.get();
    }

    @Override
    public LockStore open(StoreSettings settings) {
        if (store == null) { // a long stall makes the lock open its store again
            store = backend.open(settings);
        }
        return this;
    }

    @Override
    public String name() {
        return "the fake store";
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        claims.add(claim);
        return send(to -> to.join(claim)).thenApply(standing -> {
            if (standing instanceof Standing.Busy) {
                claims.remove(claim);
            }
            return standing;
        });
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> due) {
        return due.stream()
                .map(claim -> send(to -> to.renew(List.of(claim)).get(0)))
                .toList();
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        claims.remove(claim);
        return send(to -> to.leave(claim, used)).exceptionally(linkCut -> true);
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return send(to -> to.inspect(key));
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        return send(to -> to.keys(prefix, limit));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return send(to -> to.forceRelease(key, token));
    }

    @Override
    public MemoStore memos() {
        return new MemoStore() {
            @Override
            public CompletableFuture<Reading> read(String key) {
                return send(to -> to.memos().read(key));
            }

            @Override
            public CompletableFuture<Boolean> swap(String key, Swap swap) {
                return send(to -> to.memos().swap(key, swap));
            }
        };
    }

    @Override
    public void close() {
        store().close();
    }

    @SuppressWarnings("CollectionUndefinedEquality") // a future is equal only to itself, as is wanted
    private <T> CompletableFuture<T> send(Function<LockStore, CompletableFuture<T>> request) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        unanswered.add(answer);
        answer.whenComplete((result, failure) -> unanswered.remove(answer));
        if (cut) {
            answer.cancel(false);
        } else {
            gate.pass(() -> {
                if (!cut) {
                    request.apply(store()).thenAccept(answer::complete);
                }
            });
        }
        return answer;
    }

    private LockStore store() {
        return Objects.requireNonNull(store);
    }
}
