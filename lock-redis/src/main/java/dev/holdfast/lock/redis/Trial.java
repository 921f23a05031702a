package dev.holdfast.lock.redis;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.RefusedException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/**
 * A trial lock on one primary, on a key that no user's lock can have. A writer takes it and renews it, a reader waits and
 * is handed it, and replicas confirm that. Where keys are shared with another library, that one's lock is tried too.
 */
final class Trial {
    private final Router router;
    private final Transitions transitions;
    private final int bucket;
    private final @Nullable Script foreign;

    Trial(Router router, Transitions transitions, int bucket, @Nullable Script foreign) {
        this.router = router;
        this.transitions = transitions;
        this.bucket = bucket;
        this.foreign = foreign;
    }

    /** The result tells whether the server allows PUBLISH. */
    CompletableFuture<Boolean> run() {
        List<Request> marks = List.of(transitions.probe("mark", bucket), transitions.probe("unmark", bucket));
        return send(marks)
                .thenCompose(marked -> lock().thenCompose(done -> lockForeign())
                        .exceptionally(this::excuse)
                        .thenApply(done -> marked.get(0).equals("published")));
    }

    private CompletableFuture<Boolean> lock() {
        Request writer = transitions.trialJoin(bucket, "writer", LockMode.EXCLUSIVE);
        Request handedOver = transitions.trialRenew(bucket, "reader");
        List<Request> steps = List.of(
                writer,
                transitions.trialJoin(bucket, "reader", LockMode.SHARED),
                transitions.trialRenew(bucket, "writer"),
                transitions.trialLeave(bucket, "writer"),
                handedOver);
        return thenLeave(
                expect(steps, "granted", "waiting", "granted", "left", "granted")
                        .thenCompose(
                                done -> router.confirm(handedOver, () -> transitions.trialRenew(bucket, "reader"))),
                transitions.trialLeave(bucket, "reader"));
    }

    private CompletableFuture<Boolean> lockForeign() {
        if (foreign == null) {
            return CompletableFuture.completedFuture(true);
        }
        List<String> key = transitions.probe("mark", bucket).keys().subList(0, 1);
        List<Request> steps = List.of(new Request(foreign, key, "take trial"), new Request(foreign, key, "keep trial"));
        return thenLeave(expect(steps, "granted", "granted"), new Request(foreign, key, "drop trial"));
    }

    private CompletableFuture<Boolean> thenLeave(CompletableFuture<?> held, Request leave) {
        return held.handle((done, failure) -> router.send(leave))
                .thenCompose(left -> left)
                .handle((left, failure) -> {
                    held.join();
                    return leave.reply().join().equals("left");
                });
    }

    private CompletableFuture<?> expect(List<Request> steps, String... words) {
        return send(steps).thenAccept(replies -> {
            List<String> told =
                    replies.stream().map(reply -> reply.split(" ", 2)[0]).toList();
            if (!told.equals(List.of(words))) {
                throw new RefusedException("a trial lock was answered with " + told + ", not " + List.of(words), null);
            }
        });
    }

    private CompletableFuture<List<String>> send(List<Request> requests) {
        router.send(requests, false);
        return Request.replies(requests);
    }

    /** These pass by themselves, and a service must be able to start meanwhile. */
    private boolean excuse(Throwable failure) {
        Throwable cause = failure.getCause();
        if (cause instanceof Session.TooFewReplicas) {
            router.warnings.add("Redis has " + cause.getMessage() + ", so calls fail until more do");
        } else if (cause instanceof ErrorReply error && error.mentions("OOM ")) {
            router.warnings.add("Redis is over its maxmemory, so it refuses new claims until memory is freed");
        } else {
            throw new CompletionException(cause);
        }
        return true;
    }
}
