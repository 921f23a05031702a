package dev.holdfast.lock.testkit.contract;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A backend that counts the claims that its stores are asked about, and can throw in place of a request or after it. */
final class Tap implements LockBackend {
    /** Joins, and renewals of one claim each. */
    final AtomicLong requests = new AtomicLong();

    volatile Carrier carrier = (swap, send) -> send.get();

    private final AtomicReference<@Nullable Fault> fault = new AtomicReference<>();
    private volatile @Nullable LockBackend backend;
    private volatile @Nullable LockStore opened;

    /** Takes a memo's swap to the store, when and as often as it likes. */
    interface Carrier {
        CompletableFuture<Boolean> carry(MemoStore.Swap swap, Supplier<CompletableFuture<Boolean>> send);
    }

    private record Fault(String verb, boolean sent, Error error) {}

    LockBackend around(LockBackend tapped) {
        backend = tapped;
        return this;
    }

    /** Has the next request of a kind throw, before or after it is {@code sent}. */
    void throwOnce(String verb, boolean sent, Error error) {
        fault.set(new Fault(verb, sent, error));
    }

    /** Returns the memos of the store that was opened last, with no engine above them. */
    MemoStore memos() {
        return Objects.requireNonNull(opened).memos();
    }

    boolean hasThrown() {
        return fault.get() == null;
    }

    @Override
    public LockStore open(StoreSettings settings) {
        LockStore store = Objects.requireNonNull(backend).open(settings);
        opened = store;
        return new LockStore() {
            @Override
            public String name() {
                return store.name();
            }

            @Override
            public void checkSupported(LockRequest request) {
                store.checkSupported(request);
            }

            @Override
            public CompletableFuture<Standing> join(Claim claim) {
                return send("join", 1, () -> store.join(claim));
            }

            @Override
            public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
                return send("renew", claims.size(), () -> store.renew(claims));
            }

            @Override
            public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
                return send("leave", 0, () -> store.leave(claim, used));
            }

            @Override
            public Rejoin rejoin(Claim leaving, Claim joining) {
                return send("rejoin", 1, () -> store.rejoin(leaving, joining));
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
                MemoStore memos = store.memos();
                return new MemoStore() {
                    @Override
                    public CompletableFuture<Reading> read(String key) {
                        return memos.read(key);
                    }

                    @Override
                    public CompletableFuture<Boolean> swap(String key, Swap swap) {
                        return carrier.carry(swap, () -> memos.swap(key, swap));
                    }
                };
            }

            @Override
            public void close() {
                store.close();
            }
        };
    }

    private <T> T send(String verb, int claims, Supplier<T> request) {
        requests.addAndGet(claims);
        Fault due = fault.get();
        if (due == null || !due.verb.equals(verb) || !fault.compareAndSet(due, null)) {
            return request.get();
        }
        if (due.sent) {
            T unused = request.get();
        }
        throw due.error;
    }
}
