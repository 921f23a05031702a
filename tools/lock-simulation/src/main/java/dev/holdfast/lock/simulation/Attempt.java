package dev.holdfast.lock.simulation;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One call, and the hold that it may get, as the referee sees them. Times are true ones. */
final class Attempt {
    final Client client;
    final LockRequest request;
    final long timeout;
    final long start;
    /** The store's grants behind the hold, in the order of the request's keys. */
    final List<Grant> grants = new ArrayList<>(1);

    @Nullable
    LockHandle handle;

    /** Whether no other call of its client had or wanted its keys when it began. */
    boolean alone;

    long grantedAt;
    boolean toldOfLoss;
    boolean releasing;
    /** Whether the hold was live when its release began. */
    boolean heldToTheEnd;

    Attempt(Client client, LockRequest request, long timeout, long start) {
        this.client = client;
        this.request = request;
        this.timeout = timeout;
        this.start = start;
    }

    LockHandle handle() {
        return Objects.requireNonNull(handle);
    }

    Grant grantOf(String key) {
        return grants.get(request.keys().indexOf(key));
    }

    boolean isBetrayed() {
        for (Grant grant : grants) {
            if (grant.betrayed) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether it waits in its client's line for one key, where it keeps its order. */
    boolean waitsInLine() {
        return timeout > 0 && request.keys().size() == 1;
    }

    /** Is written apart from the library's own rule, which it checks. */
    boolean conflictsWith(Attempt other) {
        return request.mode() == LockMode.EXCLUSIVE || request.mode() != other.request.mode();
    }

    @Override
    public String toString() {
        return client.name + "'s " + request + " asked at " + start / 1e6 + " ms";
    }
}
