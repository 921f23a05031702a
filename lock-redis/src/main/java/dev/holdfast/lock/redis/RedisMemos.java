package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * The Java side of memo.lua. A swap is answered as a grant is, and so waits for the same replicas.
 *
 * <p>It has a script of its own: a full server lets a script go on writing once it has begun, as a batch with a release has.
 */
final class RedisMemos implements MemoStore {
    private static final Script SCRIPT = Script.of(Script.read("memo"));

    private final Router router;
    private final KeyNames names;

    RedisMemos(Router router, KeyNames names) {
        this.router = router;
        this.names = names;
    }

    @Override
    public CompletableFuture<Reading> read(String key) {
        return explained(router.send(request(key, "read"))).thenApply(reply -> {
            String[] parts = reply.split(" ", 3); // time, stamp, content
            Entry entry = parts.length == 1 ? null : new Entry(parts[1], parts.length == 2 ? "" : parts[2]);
            return new Reading(entry, Long.parseLong(parts[0]));
        });
    }

    @Override
    public CompletableFuture<Boolean> swap(String key, Swap swap) {
        Entry entry = swap.entry();
        Request request = request(
                key,
                "swap " + Objects.requireNonNullElse(swap.expected(), "-") + ' ' + swap.notAfter() + ' '
                        + swap.keepUntil() + ' ' + entry.stamp() + ' ' + entry.content());
        CompletableFuture<String> confirmed = router.confirm(request, () -> request(key, "keep " + entry.stamp()));
        router.send(request);
        return explained(confirmed).thenApply("granted"::equals);
    }

    private Request request(String key, String argument) {
        return new Request(SCRIPT, List.of(names.memoOf(key)), argument);
    }

    private static CompletableFuture<String> explained(CompletableFuture<String> reply) {
        return reply.exceptionally(failure -> {
            Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
            if (cause instanceof ErrorReply error && error.is("OOM", "NOPERM", "WRONGTYPE")) {
                throw new RefusedException(String.valueOf(error.getMessage()), error);
            }
            throw new CompletionException(cause);
        });
    }
}
