package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A call that failed, and the grants that its {@code holdAtLeast} leaves in the store. */
record FailedRun(Throwable failure, List<Grant> grants) {

    record Grant(DistributedLock lock, String key, long token) {}

    /** Returns null if the call leaves none. */
    static @Nullable FailedRun of(LockCall call, LockHandle hold, Throwable failure) {
        List<Grant> grants = call.parts().stream()
                .filter(part -> !part.request().minimumHold().isZero())
                .flatMap(part ->
                        part.request().keys().stream().map(key -> new Grant(part.lock(), key, hold.fencingToken(key))))
                .toList();
        return grants.isEmpty() ? null : new FailedRun(failure, grants);
    }

    /** Frees the keys, by token, and so never from a later holder. */
    void endMinimum() {
        grants.forEach(grant -> grant.lock().forceRelease(grant.key(), grant.token()));
    }

    /** Asks the store whether this run is what keeps {@code call} out. */
    boolean blocks(LockCall call) {
        return grants.stream()
                .filter(grant -> call.parts().stream()
                        .anyMatch(part -> part.request().keys().contains(grant.key())))
                .anyMatch(grant -> grant.lock().inspect(grant.key()).holders().stream()
                        .anyMatch(holder -> holder.token() == grant.token()));
    }
}
