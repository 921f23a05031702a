package dev.holdfast.lock.engine;

import static dev.holdfast.lock.engine.EngineState.MILLISECOND;

import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The requests of one blocking call about a memo. Each answer may take the store timeout, and an attempt that fails is
 * begun again until the call has lasted that long.
 */
final class MemoCall {
    private static final long LONGEST_PAUSE = 100 * MILLISECOND;

    private final EngineState engine;
    private final String key;
    private final String verb;
    private final long timeout;

    /** Reads the memo, and maybe more. */
    interface Attempt<T> {
        T run() throws Failed, InterruptedException;
    }

    /** Ends an attempt that is worth making again. */
    static final class Failed extends Exception {
        private static final long serialVersionUID = 1;

        Failed(String why, @Nullable Throwable cause) {
            super(why, cause, false, false);
        }
    }

    MemoCall(EngineState engine, String key, String verb, long timeout) {
        this.engine = engine;
        this.key = key;
        this.verb = verb;
        this.timeout = timeout;
    }

    /** Reads a memo with no hold, and changes nothing. */
    static Optional<String> look(EngineState engine, String key) {
        MemoCall call = new MemoCall(
                engine, Checks.key(key), "read", engine.settings.storeTimeout().toNanos());
        return call.run(() -> Optional.ofNullable(MemoRecord.of(call.read()).textIfAny()));
    }

    <T> T run(Attempt<T> attempt) {
        long deadline = engine.now() + timeout;
        try {
            for (long pause = MILLISECOND; ; pause = Math.min(2 * pause, LONGEST_PAUSE)) {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                try {
                    return attempt.run();
                } catch (Failed failed) {
                    if (engine.now() + pause - deadline >= 0) {
                        throw new LockStoreException(key, message(failed.getMessage()), failed.getCause());
                    }
                }
                engine.environment.await(new CompletableFuture<>(), engine.now() + pause);
            }
        } catch (RefusedException refusal) {
            throw new LockStoreException(key, message(refusal.getMessage()), refusal);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockInterruptedException(key, message("the thread was interrupted"));
        }
    }

    MemoStore.Reading read() throws Failed, InterruptedException {
        return ask(memos -> memos.read(key));
    }

    void swap(MemoStore.Swap swap) throws Failed, InterruptedException {
        if (!ask(memos -> memos.swap(key, swap))) {
            throw new Failed("its record kept changing, or the store's reads are stale", null);
        }
    }

    private <T> T ask(Function<MemoStore, CompletableFuture<T>> question) throws Failed, InterruptedException {
        CompletableFuture<T> answer = engine.links.ask(store -> question.apply(store.memos()));
        engine.environment.await(answer.handle((value, failure) -> true), engine.now() + timeout);
        if (!answer.isDone()) {
            Throwable cause = engine.links.lastFailure();
            throw new Failed(EngineState.trouble(cause), cause);
        }
        try {
            return answer.join();
        } catch (CompletionException | CancellationException e) {
            Throwable cause = EngineState.unwrap(e);
            if (cause instanceof RefusedException || cause instanceof UnsupportedOperationException) {
                throw (RuntimeException) cause;
            }
            throw new Failed(EngineState.trouble(cause), cause);
        }
    }

    private String message(@Nullable String why) {
        return "The memo of " + Arguments.quote(key) + " may not have been " + verb + " on " + engine.links.name()
                + ": " + why;
    }
}
