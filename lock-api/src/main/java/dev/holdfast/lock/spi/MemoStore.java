package dev.holdfast.lock.spi;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one record for each key that has a memo. The store only reads it, compares and replaces it, and deletes it when its
 * time has passed. The engine does the rest: fencing, expiry of the text, and retries.
 *
 * <p>The rules of {@link LockStore} on threads and failures apply, and a request may be lost, repeated or late. Fail a future
 * with a {@link RefusedException} if trying again will not help. Times are microseconds since the epoch, on the store's
 * clock. Make what memos need, such as a table, at the first {@link #swap}: never at the start, and never for a read.
 */
public interface MemoStore {

    /** Reads a key's record, and the clock after this call was made. A stale record only makes the next swap fail. */
    CompletableFuture<Reading> read(String key);

    /**
     * Stores a record, if the one that is there is the expected one.
     *
     * @return true only once it is as durable as a grant. False is always allowed, even if it was stored
     */
    CompletableFuture<Boolean> swap(String key, Swap swap);

    /**
     * A record.
     *
     * @param stamp up to 40 digits and hyphens. No two swaps of a key have the same
     * @param content any well-formed text of up to 16,500 UTF-8 bytes, NUL included. Return what cannot be read as any other
     *     text, never as no record
     */
    record Entry(String stamp, String content) {}

    /**
     * The answer to a read.
     *
     * @param entry the record, if there is one, whether or not its time has passed
     * @param now the store's time
     */
    record Reading(@Nullable Entry entry, long now) {}

    /**
     * A change.
     *
     * @param expected the stamp of the record to replace, or null if there must be none
     * @param notAfter the time after which it must replace nothing. A store that never repeats a request may ignore it
     * @param entry the new record
     * @param keepUntil the time after which the store should delete that
     */
    record Swap(@Nullable String expected, long notAfter, Entry entry, long keepUntil) {}
}
