package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The asynchronous counterpart of try-with-resources. */
public final class ScopedHold<T extends @Nullable Object> {
    final CompletableFuture<T> result = new CompletableFuture<>();

    private final CompletableFuture<LockHandle> grant;
    private final Function<? super LockHandle, ? extends CompletionStage<T>> work;
    private final AtomicBoolean begun = new AtomicBoolean();
    /** What the work returned, or else what it threw. */
    private volatile @Nullable CompletionStage<T> stage;

    private volatile @Nullable Throwable thrown;

    ScopedHold(CompletableFuture<LockHandle> grant, Function<? super LockHandle, ? extends CompletionStage<T>> work) {
        this.grant = grant;
        this.work = work;
        // Either this cancels the grant, which then releases itself, or the grant won and is released by proceed.
        result.whenComplete((value, failure) -> grant.cancel(false));
    }

    /** Serves a lock that is not the engine, and so cannot call {@link #proceed} again after a throw. */
    public static <T extends @Nullable Object> CompletableFuture<T> run(
            CompletableFuture<LockHandle> grant, Function<? super LockHandle, ? extends CompletionStage<T>> work) {
        ScopedHold<T> scope = new ScopedHold<>(grant, work);
        grant.whenComplete((handle, failure) -> scope.proceed());
        return scope.result;
    }

    /**
     * Is called once the grant is done, and again if it throws. Returns true when the release is seen to, and false while
     * another thread is still starting the work.
     */
    boolean proceed() {
        if (grant.isCompletedExceptionally()) {
            result.completeExceptionally(
                    grant.handle((none, failure) -> failure).join());
            return true;
        }
        LockHandle handle = grant.join();
        if (begun.compareAndSet(false, true)) {
            try {
                stage = result.isDone() ? result : Objects.requireNonNull(work.apply(handle), "work returned null");
            } catch (Throwable e) {
                thrown = e;
            }
        }
        CompletionStage<T> running = stage;
        Throwable failed = thrown;
        if (running != null) {
            running.whenComplete((value, failure) -> release(handle, value, failure));
        } else if (failed != null) {
            release(handle, null, failed);
        }
        return running != null || failed != null;
    }

    private void release(LockHandle handle, @Nullable T value, @Nullable Throwable workFailure) {
        try {
            handle.releaseAsync().thenRun(() -> finish(handle, value, workFailure));
        } catch (Error e) {
            result.completeExceptionally(e); // the engine finishes the release
        }
    }

    private void finish(LockHandle released, @Nullable T value, @Nullable Throwable workFailure) {
        Throwable failure = workFailure instanceof CompletionException ? workFailure.getCause() : workFailure;
        try {
            released.close();
        } catch (LockLostException lost) {
            if (failure == null) {
                failure = lost;
            } else if (!result.isDone()) {
                failure.addSuppressed(lost);
            }
        }
        if (failure == null) {
            result.complete(value);
        } else {
            result.completeExceptionally(failure);
        }
    }
}
