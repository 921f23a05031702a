package dev.holdfast.lock.spi;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockRequest;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * One client's link to a store that keeps a line of claims for each key. The store makes each change atomically and
 * wakes waiters. The engine does the rest: deadlines, heartbeats, retries, withdrawal, re-entry and local passes.
 *
 * <p>Every method but {@link #close} is thread-safe and returns without blocking. A future may complete on any thread,
 * and the engine's reaction may call back into the store, so complete it while holding no lock of your own. When a
 * connection breaks or stays silent, fail its futures and reconnect: the engine then tries again. Keep the number of
 * unsent requests bounded.
 *
 * <p>Any request may be lost, repeated or late. So an expiry only grows, and only {@link #join} makes a claim.
 */
public interface LockStore extends AutoCloseable {

    /** Returns the store's name for messages, such as {@code Redis}. */
    String name();

    /** Returns what the start check found. */
    default Optional<StoreReport> report() {
        return Optional.empty();
    }

    /**
     * Is called before anything is written for a request.
     *
     * @throws UnsupportedOperationException if the store cannot serve it, naming the alternative
     */
    default void checkSupported(LockRequest request) {}

    /**
     * Puts a claim at the back of its key's line, and grants it if the line allows. A grant lives for the lease, a
     * waiting claim for the waiting lease. If the request is repeated, it finds the claim and does not add a second.
     *
     * <p>The engine calls this once for each claim. Unless the answer is {@link Standing.Busy} or a {@link
     * RefusedException}, it later calls {@link #leave}, so a store may keep state for the claim until then.
     */
    CompletableFuture<Standing> join(Claim claim);

    /**
     * Extends claims whose join was answered: a granted one to the lease, a waiting one to the waiting lease. It also
     * drops expired claims ahead and grants what that allows. A claim that has expired or left is {@link Standing.Gone}.
     *
     * @param claims any number; send them in as few requests as is reasonable
     * @return one future for each claim, in the same order
     */
    List<CompletableFuture<Standing>> renew(List<Claim> claims);

    /**
     * Removes a claim, and grants and wakes those that it held up. It may be called again, and while the join is
     * unanswered; if the join could still land, make sure that it then has no effect. The engine repeats a failed leave
     * for a lease and one minute. A store whose claims do not expire by themselves must go on trying.
     *
     * @param used whether a caller had the grant. If so, a {@linkplain Claim#minimumHold minimum hold} stays in force
     * @return false only if the claim is known to have been gone already. If the request may have run twice, true
     */
    CompletableFuture<Boolean> leave(Claim claim, boolean used);

    /**
     * Ends a client's turn on a key for which more of its threads wait: a {@link #leave} of a used grant and then a
     * {@link #join}. Override it to do both in one request.
     */
    default Rejoin rejoin(Claim leaving, Claim joining) {
        return new Rejoin(leave(leaving, true), join(joining));
    }

    /** Reads a key's live claims. */
    CompletableFuture<KeyStatus> inspect(String key);

    /** Finds up to {@code limit} keys of the namespace that start with the plain text {@code prefix} and have claims. */
    CompletableFuture<List<String>> keys(String prefix, int limit);

    /**
     * Removes the granted claim whose {@linkplain Claim#TOKEN_BLOCK block} holds {@code token}, minimum hold and all,
     * and grants and wakes those that it held up.
     *
     * @return whether there was one
     */
    CompletableFuture<Boolean> forceRelease(String key, long token);

    /**
     * Returns the namespace's memos. It is called for each request, and makes nothing in the store.
     *
     * @throws UnsupportedOperationException if the store keeps none
     */
    default MemoStore memos() {
        throw new UnsupportedOperationException("This backend on " + name()
                + " keeps no memos. Use Redis, ZooKeeper, MongoDB, or SQL with the version column");
    }

    /** Closes what the backend opened, never what it was given, in a bounded time. It leaves no thread running, and no claim that would not expire. */
    @Override
    void close();

    /**
     * The answers to a {@link #rejoin}.
     *
     * @param left as from {@link #leave}
     * @param joined as from {@link #join}
     */
    record Rejoin(CompletableFuture<Boolean> left, CompletableFuture<Standing> joined) {}
}
