package dev.holdfast.lock.redis;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;

/**
 * Finds out whether one script call may have keys of several slots, at start and whenever the address has led to another
 * server. It writes keys of many slots in one call, and reads them back one by one. A proxy that shards keys refuses that
 * call, or worse, runs it all on the first key's server.
 */
final class SlotProbe {
    private static final int BUCKETS = 16;

    private final Router router;
    private final Transitions transitions;
    private volatile int probedEpoch = -1;

    SlotProbe(Router router, Transitions transitions) {
        this.router = router;
        this.transitions = transitions;
    }

    /** Returns the first probe. */
    CompletableFuture<?> start() {
        if (router.connector.isCluster()) {
            return CompletableFuture.completedFuture(null);
        }
        router.threads.every(Duration.ofSeconds(2), () -> {
            if (probedEpoch != router.epoch()) {
                probe();
            }
        });
        return probe();
    }

    private CompletableFuture<?> probe() {
        int epoch = router.epoch();
        return onEachBucket("mark", Request.Company.ANY_SLOT)
                .thenCompose(marked -> onEachBucket("unmark", Request.Company.NONE))
                .handle((replies, failure) -> {
                    if (failure != null && !(failure.getCause() instanceof ErrorReply error && !error.isPassing())) {
                        throw new CompletionException(failure.getCause());
                    }
                    if (failure == null && !replies.contains("gone")) {
                        router.slotsMixIn(epoch);
                    }
                    probedEpoch = epoch;
                    return epoch;
                });
    }

    private CompletableFuture<List<String>> onEachBucket(String name, Request.Company company) {
        List<Request> requests = IntStream.range(0, BUCKETS)
                .mapToObj(bucket -> transitions.probe(name, bucket).in(company))
                .toList();
        router.send(requests, false);
        return Request.replies(requests);
    }
}
