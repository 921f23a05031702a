package dev.holdfast.lock;

import java.time.Duration;
import java.util.Optional;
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
     * Reads the memo of this handle's one exclusive key: a small text that stays with the key after its holder has gone. From
     * then on no earlier holder can read or write it, even one that believes that it still holds the key.
     *
     * <p>Each call about a memo makes up to four requests. It waits the store timeout at most for each answer, and tries again
     * until it has lasted that long. If a write throws, it may have been stored, or may yet be until the memo is next used.
     *
     * @throws LockLostException if the hold was lost, or a later holder has read or written the memo
     * @throws LockStoreException if the store did not answer or refused, or the memo is damaged or in a newer format
     * @throws LockInterruptedException if the thread was interrupted; its flag stays set
     * @throws IllegalStateException if the handle was released, or is not that of one exclusive key
     * @throws UnsupportedOperationException if the backend keeps no memos
     */
    default Optional<String> memo() {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement memo()");
    }

    /**
     * Stores the key's {@linkplain #memo() memo}, as durably as a grant.
     *
     * @param text well-formed, and of up to 16,384 UTF-8 bytes
     * @param keepFor from 1 ms to 365 days, by the store's clock
     */
    default void keepMemo(String text, Duration keepFor) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement keepMemo(text, keepFor)");
    }

    /** Is {@link #keepMemo} until the present memo would have expired. It returns false, and stores none, if there is none. */
    default boolean rewriteMemo(String text) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement rewriteMemo(text)");
    }

    /** Drops the key's {@linkplain #memo() memo}, if it has one. */
    default void clearMemo() {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement clearMemo()");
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
