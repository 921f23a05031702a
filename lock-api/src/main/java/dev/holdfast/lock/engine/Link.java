package dev.holdfast.lock.engine;

import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One opening of the store, and how well it has been answering. Every request goes through here, so that nothing the store
 * throws reaches the engine as anything but a failed answer.
 */
final class Link {
    /** One failure and a long rest are no sign of anything. */
    private static final int REQUESTS_TO_JUDGE_BY = 3;

    final LockStore store;
    final String clientId;
    final String name;
    /** For how long it may give no good answer. */
    final long patience;
    /** What the store last promised a granted claim. */
    long promise;
    /** When a link that was replaced last had a claim that had not ended. */
    long neededAt;
    /** The latest failure since its last good answer. */
    volatile @Nullable Throwable lastFailure;

    private final EngineState engine;
    /** Why the store's own state may be half changed. No later answer clears it. */
    private volatile @Nullable Throwable broken;
    /** The requests since the last good answer, and when the first was made. */
    private int unanswered;

    private long unansweredSince;
    private boolean deaf;
    private boolean losesRequests;
    private boolean closed;
    private volatile boolean storeClosed;

    Link(EngineState engine, LockStore store, String clientId) {
        this.engine = engine;
        this.store = store;
        this.clientId = clientId;
        this.name = store.name();
        this.promise = engine.settings.lease().toNanos();
        this.patience = Math.max(promise / 3, 2 * engine.settings.storeTimeout().toNanos());
    }

    /** Calls the store outside the guard, and turns what it throws into a failed answer. */
    <T> CompletableFuture<T> ask(Function<LockStore, CompletableFuture<T>> request) {
        return call(request, CompletableFuture::failedFuture);
    }

    <T> T call(Function<LockStore, T> request, Function<Throwable, T> failed) {
        try {
            return Objects.requireNonNull(request.apply(store), "the store's answer");
        } catch (Error e) {
            broken = e;
            return failed.apply(e);
        } catch (Throwable e) {
            return failed.apply(e);
        }
    }

    /** Runs {@code reaction} under the guard, with the answer or else with its failure. */
    <T> void onAnswer(CompletableFuture<T> answer, BiConsumer<T, @Nullable Throwable> reaction) {
        answer.whenComplete((value, failure) -> {
            try {
                engine.guard.run(() -> {
                    Throwable cause = failure == null ? null : EngineState.unwrap(failure);
                    heard(cause);
                    reaction.accept(value, cause);
                });
            } catch (Throwable e) {
                engine.guard.lapse = e; // the future would swallow it
                engine.guard.alert();
            }
        });
    }

    /** Is called under the guard, for each request. */
    void asking(long now) {
        if (unanswered++ == 0) {
            unansweredSince = now;
        }
        deaf |= unanswered >= REQUESTS_TO_JUDGE_BY && now - unansweredSince > patience;
        if (deaf || broken != null) {
            engine.links.review();
        }
    }

    /** Gives up on a store that has lost a request: it neither answered nor failed it. */
    void lostRequest(Throwable evidence) {
        broken = evidence;
        losesRequests = true;
        engine.links.review();
    }

    /** Returns why another link would be better, or null if this one works. */
    @Nullable
    String fault() {
        Throwable cause = broken;
        return cause != null ? "failed with " + cause : deaf ? "had long given no good answer" : null;
    }

    /** Returns whether it has lost a request, or has given no good answer to those made since before {@code time}. */
    boolean isFailing(long time) {
        return losesRequests || (unanswered > 0 && unansweredSince - time < 0);
    }

    void forgive() {
        broken = null;
        losesRequests = false;
        heard(null);
    }

    /** Ends its requests. Its store is closed afterwards. */
    void markClosed() {
        closed = true;
    }

    boolean isClosed() {
        return closed;
    }

    /** Is called outside the guard. */
    synchronized void closeStore() {
        if (!storeClosed) {
            try {
                store.close();
            } finally {
                storeClosed = true;
            }
        }
    }

    boolean isStoreClosed() {
        return storeClosed;
    }

    boolean isBroken() {
        return broken != null;
    }

    private void heard(@Nullable Throwable failure) {
        boolean good = failure == null
                || failure instanceof RefusedException
                || failure instanceof UnsupportedOperationException;
        lastFailure = good ? null : failure;
        if (failure == null || good) {
            unanswered = 0;
            deaf = false;
        } else if (failure instanceof Error || failure.getCause() instanceof Error) {
            broken = failure;
            engine.links.review();
        }
    }
}
