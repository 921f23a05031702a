package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The asynchronous counterpart of try-with-resources. */
public final class ScopedHold {

    private ScopedHold() {}

    public static <T extends @Nullable Object> CompletableFuture<T> run(
            CompletableFuture<LockHandle> grant, Function<? super LockHandle, ? extends CompletionStage<T>> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        // Either this cancels the grant, which then releases itself, or the grant won and is released below.
        result.whenComplete((value, failure) -> grant.cancel(false));
        grant.whenComplete((handle, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (result.isDone()) {
                handle.releaseAsync();
            } else {
                try {
                    Objects.requireNonNull(work.apply(handle), "work returned null")
                            .whenComplete((value, workFailure) -> release(result, handle, value, workFailure));
                } catch (Throwable e) {
                    release(result, handle, null, e);
                }
            }
        });
        return result;
    }

    private static <T extends @Nullable Object> void release(
            CompletableFuture<T> result, LockHandle handle, @Nullable T value, @Nullable Throwable workFailure) {
        try {
            handle.releaseAsync().thenRun(() -> finish(result, handle, value, workFailure));
        } catch (Error e) {
            result.completeExceptionally(e); // the engine finishes the release
        }
    }

    private static <T extends @Nullable Object> void finish(
            CompletableFuture<T> result, LockHandle released, @Nullable T value, @Nullable Throwable workFailure) {
        Throwable failure = workFailure instanceof CompletionException ? workFailure.getCause() : workFailure;
        try {
            released.close();
        } catch (LockLostException lost) {
            if (failure == null) {
                failure = lost;
            } else {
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
