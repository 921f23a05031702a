package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spring.LockCall.Part;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the parts of one {@link LockCall}, all or none.
 *
 * <p>One part is one request. Several are taken key by key in the order of {@link LockRequest#allOf}, each on its own
 * annotation's terms, so that two methods cannot deadlock whatever the order of their annotations. Every timeout counts
 * from the start of the call.
 */
final class Acquisition {
    private final long start = System.nanoTime();
    private final List<Part> parts;
    private final List<Part> steps;
    /** The grant of each step so far. Only one step is under way at a time, so it needs no guard. */
    private final List<LockHandle> handles;

    private volatile boolean skipped;

    Acquisition(LockCall call) {
        this.parts = call.parts();
        this.steps = parts.size() == 1 ? parts : keyByKey(parts);
        this.handles = new ArrayList<>(steps.size());
    }

    /** Returns whether the failure was a busy key of an annotation with {@code skipIfHeld}. */
    boolean skipped() {
        return skipped;
    }

    LockHandle take() {
        try {
            for (Part step : steps) {
                handles.add(step.lock().acquire(step.request(), timeLeft(step)));
            }
            return joined();
        } catch (Throwable failure) {
            handles.forEach(LockHandle::release);
            note(failure);
            throw failure;
        }
    }

    /** Waits without a thread, and completes {@code result}. To cancel that gives up the wait, and all granted so far. */
    void takeInto(CompletableFuture<LockHandle> result) {
        advance(result, null, null);
    }

    private void advance(
            CompletableFuture<LockHandle> result, @Nullable LockHandle granted, @Nullable Throwable error) {
        Throwable failure = error;
        try {
            if (granted != null) {
                handles.add(granted);
            }
            if (failure == null && !result.isDone()) {
                if (handles.size() < steps.size()) {
                    Part step = steps.get(handles.size());
                    CompletableFuture<LockHandle> grant = step.lock().acquireAsync(step.request(), timeLeft(step));
                    result.whenComplete((value, ended) -> grant.cancel(false));
                    grant.whenComplete((handle, refusal) -> advance(result, handle, refusal));
                    return;
                }
                if (result.complete(joined())) {
                    return;
                }
            }
        } catch (Throwable thrown) {
            failure = thrown;
        }
        handles.forEach(LockHandle::releaseAsync);
        if (failure != null) {
            note(failure instanceof CompletionException ? failure.getCause() : failure);
            result.completeExceptionally(failure);
        }
    }

    private void note(@Nullable Throwable failure) {
        skipped = failure instanceof LockTimeoutException
                && steps.get(handles.size()).skipIfHeld();
    }

    private Duration timeLeft(Part step) {
        if (handles.isEmpty()) {
            return step.timeout();
        }
        Duration left = step.timeout().minusNanos(System.nanoTime() - start);
        return left.isNegative() ? Duration.ZERO : left;
    }

    private LockHandle joined() {
        return parts.size() == 1 ? handles.get(0) : new JointHandle(parts.get(0), steps, handles);
    }

    /** A key that several annotations name is taken once, on the terms that exclude the most. */
    private static List<Part> keyByKey(List<Part> parts) {
        record Place(DistributedLock lock, String key) {}
        Set<Place> taken = new HashSet<>();
        return parts.stream()
                .flatMap(part -> part.request().keys().stream()
                        .map(key -> new Part(
                                part.template(), only(key, part.request()), part.timeout(), part.skipIfHeld())))
                .sorted(Comparator.comparing(Acquisition::key)
                        .thenComparing(step -> step.template().lockName())
                        .thenComparing(step -> step.request().limit()))
                .filter(step -> taken.add(new Place(step.lock(), key(step))))
                .toList();
    }

    private static String key(Part step) {
        return step.request().keys().get(0);
    }

    private static LockRequest only(String key, LockRequest all) {
        if (all.mode() != LockMode.EXCLUSIVE) {
            return all;
        }
        LockRequest one = LockRequest.exclusive(key).holdAtLeast(all.minimumHold());
        one = all.maximumHold().map(one::holdAtMost).orElse(one);
        return all.isReentrant() ? one : one.nonReentrant();
    }
}
