package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockLostException;
import io.micrometer.observation.Observation;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Holds a lock until a method's future ends.
 *
 * <p>The wait and the method run on the caller's thread, so the method keeps its transaction, security context and
 * {@code @Async} executor. The caller gets a future of its own, which ends after the release. To cancel that one frees
 * nothing, since the work would go on.
 */
final class FutureCalls {
    private final Observation observation;
    private final Consumer<Throwable> failed;
    private final CompletableFuture<@Nullable Object> result = new CompletableFuture<>();

    private FutureCalls(Observation observation, Consumer<Throwable> failed) {
        this.observation = observation;
        this.failed = failed;
    }

    /** Both {@code method} and {@code skip} return a stage. A failure reaches {@code failed} before the caller. */
    static CompletableFuture<@Nullable Object> call(
            LockCall call,
            LockTemplate.Work<@Nullable Object, Throwable> method,
            BlockingCalls.Skip<@Nullable Object, Throwable> skip,
            Consumer<Throwable> failed) {
        FutureCalls run = new FutureCalls(call.observation().start(), failed);
        try (Observation.Scope scope = run.observation.openScope()) {
            ManagedHold hold = BlockingCalls.acquire(call, run.observation);
            if (hold == null) {
                stage(skip.run()).whenComplete((value, failure) -> run.end(value, cause(failure)));
            } else {
                run.start(call, hold, method);
            }
        } catch (Throwable failure) {
            run.end(null, failure);
        }
        return run.result;
    }

    private void start(LockCall call, ManagedHold hold, LockTemplate.Work<@Nullable Object, Throwable> method) {
        try {
            stage(BlockingCalls.enter(call, hold, method))
                    .whenComplete((value, failure) -> leave(hold, value, cause(failure)));
        } catch (Throwable failure) {
            leave(hold, null, failure);
        }
    }

    private void leave(ManagedHold hold, @Nullable Object value, @Nullable Throwable failure) {
        hold.leaveAsync().whenComplete((loss, broken) -> end(value, broken != null ? broken : combine(failure, loss)));
    }

    private void end(@Nullable Object value, @Nullable Throwable failure) {
        try {
            if (failure != null) {
                failed.accept(failure);
                observation.error(failure);
            }
            observation.stop();
        } finally {
            if (failure == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(failure);
            }
        }
    }

    private static CompletionStage<?> stage(@Nullable Object returned) {
        return returned == null ? CompletableFuture.completedFuture(null) : (CompletionStage<?>) returned;
    }

    private static @Nullable Throwable cause(@Nullable Throwable failure) {
        return failure instanceof CompletionException
                ? Objects.requireNonNullElse(failure.getCause(), failure)
                : failure;
    }

    private static @Nullable Throwable combine(@Nullable Throwable failure, Optional<LockLostException> loss) {
        if (failure == null) {
            return loss.orElse(null);
        }
        loss.ifPresent(failure::addSuppressed);
        return failure;
    }
}
