package dev.holdfast.lock.engine;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Arguments;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** What whoever is on call asks of the store. It bounds each question in time, and applies the token offset. */
final class Inspector {
    private static final int MAX_LISTED = 1_000;

    private final EngineState engine;

    Inspector(EngineState engine) {
        this.engine = engine;
    }

    KeyStatus inspect(String key) {
        Checks.key(key);
        return withOffset(answer(key, "inspected", deadline(1), engine.links.ask(store -> store.inspect(key))));
    }

    List<KeyStatus> list(String prefix, int limit) {
        Checks.wellFormed("prefix", prefix, Checks.MAX_KEY_BYTES);
        Checks.between("limit", limit, 1, MAX_LISTED);
        long deadline = deadline(10);
        List<CompletableFuture<KeyStatus>> lines =
                answer(prefix, "listed", deadline, engine.links.ask(store -> store.keys(prefix, limit))).stream()
                        .map(key -> engine.links.ask(store -> store.inspect(key)))
                        .toList();
        return lines.stream()
                .map(line -> withOffset(answer(prefix, "listed", deadline, line)))
                .filter(line -> !line.holders().isEmpty() || !line.waiters().isEmpty())
                .sorted(Comparator.comparing(KeyStatus::key))
                .toList();
    }

    boolean forceRelease(String key, long token) {
        Checks.key(key);
        long stored = Checks.between("token", token, 1, Long.MAX_VALUE) - engine.settings.tokenOffset();
        return stored > 0
                && answer(
                        key,
                        "released by force",
                        deadline(1),
                        engine.links.ask(store -> store.forceRelease(key, stored)));
    }

    private long deadline(int storeTimeouts) {
        return engine.now() + storeTimeouts * engine.settings.storeTimeout().toNanos();
    }

    private <T> T answer(String key, String verb, long deadline, CompletableFuture<T> answer) {
        try {
            engine.environment.await(answer.handle((value, failure) -> true), deadline);
            if (answer.isDone()) {
                return answer.join();
            }
            throw failure(key, verb, engine.links.lastFailure());
        } catch (CompletionException | CancellationException e) {
            Throwable cause = EngineState.unwrap(e);
            throw cause instanceof UnsupportedOperationException unsupported ? unsupported : failure(key, verb, cause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new LockInterruptedException(
                    key, Arguments.quote(key) + " may not have been " + verb + ": interrupted");
        }
    }

    private LockStoreException failure(String key, String verb, @Nullable Throwable cause) {
        return new LockStoreException(
                key,
                Arguments.quote(key) + " may not have been " + verb + " on " + engine.links.name() + ": "
                        + EngineState.trouble(cause),
                cause);
    }

    private KeyStatus withOffset(KeyStatus line) {
        long offset = engine.settings.tokenOffset();
        List<ClaimInfo> holders = line.holders().stream()
                .map(c -> c.token() == 0
                        ? c
                        : new ClaimInfo(c.mode(), c.owner(), c.age(), c.token() + offset, c.timeLeft()))
                .toList();
        return new KeyStatus(line.key(), holders, line.waiters());
    }
}
