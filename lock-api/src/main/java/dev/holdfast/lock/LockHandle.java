package dev.holdfast.lock;

import java.time.Duration;
import java.util.concurrent.CompletionStage;

/**
 * A granted request, renewed for as long as it is open. Any thread may use and close it.
 *
 * <p>A hold can be lost at any moment, even just after {@link #isHeld()} said true. Where a write must not come from a
 * former holder, have the data's own store check the {@linkplain #fencingToken() fencing token}.
 */
public interface LockHandle extends AutoCloseable {

    /**
     * Returns the grant's token. An exclusive grant's is larger than those of all earlier grants of its key. Shared and
     * permit tokens do not order their holders among themselves.
     *
     * @throws IllegalStateException if this handle holds several keys
     */
    long fencingToken();

    /**
     * Returns the token of one of this handle's keys.
     *
     * @throws IllegalArgumentException if {@code key} is not one of them
     */
    long fencingToken(String key);

    /** Returns whether the hold is neither released nor lost. It never waits for the store, and false is final. */
    boolean isHeld();

    /**
     * Returns only if {@link #isHeld()}.
     *
     * @throws LockLostException if the hold was lost
     * @throws IllegalStateException if it was released
     */
    void ensureHeld();

    /**
     * Asks the store now whether it still has the grant, and waits for the store timeout at most. So it sees a forced
     * release or a deleted record at once, where {@link #ensureHeld()} sees it after the next renewal.
     *
     * @throws LockLostException if the hold was lost, or the store no longer has it
     * @throws LockStoreException if the store did not answer, which does not end the hold
     * @throws LockInterruptedException if the thread was interrupted; its flag stays set
     * @throws IllegalStateException if it was released
     */
    default void confirm() {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement confirm()");
    }

    /**
     * Moves the {@link LockRequest#holdAtMost holdAtMost} limit to {@code limit} from now, later or earlier, for this
     * handle and those that re-enter its hold. It does not ask the store.
     *
     * @param limit from 1 ms to 365 days
     * @throws LockLostException if the hold was lost
     * @throws IllegalStateException if it was released, or has no such limit
     */
    default void extend(Duration limit) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement extend(limit)");
    }

    /**
     * Returns a stage that completes when the hold is lost, and never after a clean release. The lock's own {@code
     * holdfast-loss} pool completes it.
     */
    CompletionStage<LockLostException> whenLost();

    /**
     * Frees this grant, and waits until the store has been told, for the store timeout at most; after that it is
     * retried in the background. It works on an interrupted thread, and twice is the same as once.
     *
     * @return false if the hold had been lost
     */
    boolean release();

    /** Is {@link #release()} without blocking. The lock's {@code holdfast-async} pool completes the stage. */
    CompletionStage<Boolean> releaseAsync();

    /**
     * Calls {@link #release()}.
     *
     * @throws LockLostException if the hold had been lost: the block may have run unprotected, and its effects may stand
     */
    @Override
    void close();
}
