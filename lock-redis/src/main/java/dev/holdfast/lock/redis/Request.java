package dev.holdfast.lock.redis;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One transition of one key, as a script takes it, and the script's one-line reply. */
record Request(
        Script script,
        List<String> keys,
        String argument,
        Company company,
        CompletableFuture<String> reply,
        long madeAt) {

    /** With which requests it may share a script call. */
    enum Company {
        /** Those of its slot, and of others if the server is known to allow that. */
        USUAL,
        /** Those of any slot, to find out whether the server allows that. */
        ANY_SLOT,
        NONE
    }

    Request(Script script, List<String> keys, String argument) {
        this(script, keys, argument, Company.USUAL, new CompletableFuture<>(), System.nanoTime());
    }

    /** Returns the same request, with the same reply. */
    Request in(Company company) {
        return new Request(script, keys, argument, company, reply, madeAt);
    }

    static void fail(Iterable<Request> requests, Throwable failure) {
        for (Request request : requests) {
            request.reply.completeExceptionally(failure);
        }
    }

    static CompletableFuture<List<String>> replies(List<Request> requests) {
        return CompletableFuture.allOf(requests.stream().map(Request::reply).toArray(CompletableFuture<?>[]::new))
                .thenApply(unused ->
                        requests.stream().map(request -> request.reply.join()).toList());
    }
}
