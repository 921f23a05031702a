package dev.holdfast.lock.recipes;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockedWork;
import dev.holdfast.lock.spi.Arguments;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a call idempotent: the first result for an id is every caller's result. It is thread-safe.
 *
 * <pre>{@code
 * String receipt = Once.of(lock, Duration.ofDays(1)).run("payout:" + requestId, wait, held -> bank.pay(order));
 * }</pre>
 *
 * <p>If a caller dies or loses its hold between the work and its memo, the next caller does the work again. Pass the id or
 * the token on to whatever must not happen twice.
 */
public final class Once {
    private static final Logger LOG = LoggerFactory.getLogger(Once.class);

    // A memo is the format's version, and then one of these.
    private static final String RESULT = "1=";
    private static final String NULL = "1-";
    private static final String UNSTORED = "1!";

    private final DistributedLock client;
    private final Duration keepFor;

    private Once(DistributedLock client, Duration keepFor) {
        this.client = Arguments.present("lock", client);
        this.keepFor = Memos.limit("keepFor", keepFor);
    }

    /**
     * Returns one that remembers each result for a time.
     *
     * @param keepFor from 1 ms to 365 days
     */
    public static Once of(DistributedLock lock, Duration keepFor) {
        return new Once(lock, keepFor);
    }

    /**
     * Returns the result that is remembered for {@code id}, or else does the work and remembers its result. Callers with one
     * id take turns, under the key {@code holdfast:once:<id>}. A failure is not remembered.
     *
     * <p>A result may be null, or well-formed text of up to 16,382 UTF-8 bytes. Any other is returned to this caller, and
     * counts as done. While the store is away or refuses the result, the call keeps the key and tries again.
     *
     * @param wait how long to wait for a caller who is at work
     * @throws dev.holdfast.lock.LockTimeoutException if that one is still at work
     * @throws dev.holdfast.lock.LockLostException if the work may have run, and its result may not have been remembered
     * @throws LockException itself, if an earlier caller did the work, and its result was not fit to be stored
     */
    public <E extends Exception> @Nullable String run(String id, Duration wait, LockedWork<@Nullable String, E> work)
            throws E {
        LockRequest request = Memos.request("once", "id", id);
        Arguments.present("work", work);
        LockHandle held = client.acquire(request, wait);
        try {
            Optional<String> memo = held.memo();
            if (memo.isPresent()) {
                return resultIn(Memos.keyOf(request), memo.get());
            }
            String result = work.run(held);
            remember(request, held, result);
            return result;
        } finally {
            held.release();
        }
    }

    /**
     * Is {@link #run} for work that ends later, and waits for the key without a thread. Cancelling the result gives up that
     * wait. Work that has begun keeps the key until it ends, and its result is still remembered.
     *
     * @param blocking reads and writes the memo, which blocks for some round trips, and calls {@code work}
     */
    public CompletableFuture<@Nullable String> runAsync(
            String id, Duration wait, Executor blocking, Function<LockHandle, CompletionStage<@Nullable String>> work) {
        LockRequest request = Memos.request("once", "id", id);
        Arguments.present("blocking", blocking);
        Arguments.present("work", work);
        CompletableFuture<@Nullable String> known = new CompletableFuture<>();
        Function<LockHandle, CompletionStage<Boolean>> recallOrWork = held -> {
            held.memo().ifPresent(memo -> known.complete(resultIn(Memos.keyOf(request), memo)));
            if (known.isDone()) { // also if the caller has cancelled meanwhile
                return CompletableFuture.completedFuture(true);
            }
            return work.apply(held)
                    .thenApplyAsync(
                            result -> {
                                remember(request, held, result);
                                return known.complete(result);
                            },
                            blocking);
        };
        Function<LockHandle, CompletionStage<Boolean>> turn =
                held -> CompletableFuture.completedFuture(held).thenComposeAsync(recallOrWork, blocking);
        CompletableFuture<Boolean> released = client.withLockAsync(request, wait, turn);
        CompletableFuture<@Nullable String> result = released.handle((done, failure) -> {
                    if (failure != null) {
                        known.completeExceptionally(failure); // unless it is a loss at the release, which is too late
                    }
                    return known;
                })
                .thenCompose(Function.identity());
        result.whenComplete((value, failure) -> released.cancel(false));
        return result;
    }

    private void remember(LockRequest request, LockHandle held, @Nullable String result) {
        try {
            Memos.storeDone(() -> held.keepMemo(result == null ? NULL : RESULT + result, keepFor));
        } catch (IllegalArgumentException unfit) {
            Memos.storeDone(() -> held.keepMemo(UNSTORED, keepFor));
            LOG.warn("The result for {} is too long or not well-formed, so later callers get an exception", request);
        }
    }

    private static @Nullable String resultIn(String key, String memo) {
        if (memo.startsWith(RESULT)) {
            return memo.substring(RESULT.length());
        } else if (memo.equals(NULL)) {
            return null;
        } else if (memo.equals(UNSTORED)) {
            throw new LockException(
                    key,
                    "The work for " + Arguments.quote(key)
                            + " has been done, but its result could not be stored: it had"
                            + " over 16,382 UTF-8 bytes, or was not well-formed",
                    null);
        }
        throw Memos.unreadable(key, "Once");
    }
}
