package dev.holdfast.lock.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.journal.JournalStore;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The short way to a backend, for any store that can append text and its own clock to a record atomically.
 *
 * <p>Each key has a row, which holds a snapshot of its line and a journal of the requests since. The store only puts writes
 * in order and stamps them. Every client replays the row to learn the answers, so no write depends on what others did.
 * {@link #open} adds all the rest: every lock type, batching, polling, inspection and a trial lock at the start.
 *
 * <p>Methods are called on up to five threads at once, and block for about their timeout at most. A write may land late
 * or twice. Return the rows of the first, or a clean release can be reported as a loss. Times are microseconds since the epoch, on the store's clock. Delete a row some
 * minutes after the latest time that a write kept it {@linkplain Append#busyFor busy}.
 */
public interface Journal extends AutoCloseable {

    /** The most rows in one call. */
    int BATCH = 256;

    /**
     * Takes, renews and releases a trial lock in a journal, and returns the store that runs on it.
     *
     * @param threads runs the calls. The store closes it, after the journal. If this throws, both are the caller's to close
     * @param trialTimeout the timeout of each call of the trial
     * @throws dev.holdfast.lock.LockStoreException if the trial fails, with what the journal threw as its cause, or with a
     *     {@link RefusedException} if the journal did not keep what was written
     */
    static LockStore open(Journal journal, Threads threads, StoreSettings settings, Duration trialTimeout) {
        return JournalStore.open(journal, threads, settings, trialTimeout);
    }

    /** Is {@link #open} without the trial, for {@link LockBackend#openToInspect}. */
    static LockStore openToInspect(Journal journal, Threads threads, StoreSettings settings) {
        return JournalStore.openUntried(journal, threads, settings);
    }

    /** Is {@link LockStore#name}. */
    String name();

    /** Is {@link LockStore#report}. */
    default Optional<StoreReport> report() {
        return Optional.empty();
    }

    /**
     * Changes each row of a write atomically, as {@link Append} describes, and makes those that are missing.
     *
     * @return the rows as they were after it, or later, but never with a write that the store could lose while it keeps
     *     this one's promise. One that is left out, or no longer shows the write, is sent again. If an id comes twice, the
     *     last counts
     * @throws Contended if it may work when it is sent again
     * @throws RefusedException if nothing was written, and trying again will not help
     */
    List<Row> append(Write write) throws Exception;

    /**
     * Returns whether a write that need not be {@linkplain Write#durable durable} is quicker. If so, waiters' requests are
     * sent that way, and again if they find a grant.
     */
    default boolean hasCheapWrites() {
        return false;
    }

    /** Returns those of some rows whose versions are above the given ones, by id. It may be stale. */
    List<Row> changed(Map<String, Long> versions, Duration timeout) throws Exception;

    /** Reads a row, if there is one. */
    Optional<Reading> read(String id, Duration timeout) throws Exception;

    /**
     * Reads the next {@link #BATCH} rows of a namespace after the id {@code after}, in the order of their ids, whose keys
     * start with the plain text {@code prefix}. It may leave out rows that are no longer busy.
     */
    List<Reading> scan(String namespace, String prefix, String after, Duration timeout) throws Exception;

    /** Returns how the store tells of freed keys, if it can. Waiters then poll far less. This must not block. */
    default Optional<WakeUps> wakeUps() {
        return Optional.empty();
    }

    /** Returns the store's memos, if it keeps any. This must not block. */
    default Optional<Memos> memos() {
        return Optional.empty();
    }

    /** Is given the rows of the trial lock, whether or not it passed. It may check them, and delete them at once. */
    default void endTrial(List<Key> keys, Duration timeout) throws Exception {}

    /** Is {@link LockStore#close}. It may end the calls that are still blocked, which otherwise run to their timeouts. */
    @Override
    default void close() {}

    /**
     * A key in a namespace.
     *
     * @param id its row's id: the SHA-256, in hex, of the namespace's length in UTF-8 bytes, a colon, and both
     * @param namespace any text
     * @param key any text, NUL included
     */
    record Key(String id, String namespace, String key) {

        /** Works out the id. */
        public static Key of(String namespace, String key) {
            byte[] text = (namespace.getBytes(UTF_8).length + ":" + namespace + key).getBytes(UTF_8);
            try {
                byte[] digest = MessageDigest.getInstance("SHA-256").digest(text);
                return new Key(HexFormat.of().formatHex(digest), namespace, key);
            } catch (NoSuchAlgorithmException e) {
                throw new IllegalStateException("Every JVM has SHA-256", e);
            }
        }
    }

    /**
     * One row's share of a write. All of its text is ASCII.
     *
     * <p>If the row's journal contains {@code base}, or the row is new, store {@code base} and {@code claims}, and drop
     * what stands before {@code base} in the journal. In any case add {@code journal} to the journal, and then the time in
     * decimal digits. Raise the version by one, or to the time if that is more.
     *
     * @param key whose row it is
     * @param busyFor for how many microseconds the write can keep a claim alive
     * @param frees whether it can hand the key to a waiter, for {@link WakeUps}
     * @param base where in the journal the snapshot was taken
     * @param claims the snapshot
     * @param journal some requests, and a last line that no other write has
     */
    record Append(Key key, long busyFor, boolean frees, String base, String claims, String journal) {}

    /**
     * The appends of one call.
     *
     * @param appends in the order of their ids, so that two writes cannot deadlock
     * @param durable false if the store may lose it in a crash
     * @param rowWait how long to wait for a row that somebody else has locked
     * @param timeout how long to wait for the store
     */
    record Write(List<Append> appends, boolean durable, Duration rowWait, Duration timeout) {}

    /**
     * A row, as it was read.
     *
     * @param id its key's
     * @param version as the writes have left it, like the three texts
     * @param base see {@link Append}
     * @param claims see {@link Append}
     * @param journal see {@link Append}
     */
    record Row(String id, long version, String base, String claims, String journal) {}

    /**
     * A row for whoever is on call.
     *
     * @param row the row
     * @param key its key, without the namespace
     * @param now the store's time when it was read
     */
    record Reading(Row row, String key, long now) {}

    /** A subscription to writes that {@linkplain Append#frees free} keys. One thread uses it. It may miss some. */
    interface WakeUps {
        /** Subscribes if need be, waits a second at most, and returns the ids of the rows that were freed meanwhile. */
        Set<String> await(Duration timeout) throws Exception;

        /** Ends the subscription until the next {@link #await}: after a failure, when nobody has waited for a while, and at the close. */
        void pause();
    }

    /** Is {@link MemoStore}, with calls that block for about their timeout at most, on up to three more threads. */
    interface Memos {
        /** Is {@link MemoStore#read}. */
        MemoStore.Reading read(Key key, Duration timeout) throws Exception;

        /** Is {@link MemoStore#swap}. */
        boolean swap(Key key, MemoStore.Swap swap, Duration timeout) throws Exception;
    }

    /** Says that a write gave way to others, and changed nothing. */
    final class Contended extends Exception {
        private static final long serialVersionUID = 1;

        private final transient Set<String> locked;

        /**
         * Makes one.
         *
         * @param locked the ids of the rows that somebody else has locked. They go alone, so that they hold up no other
         * @param cause what callers are told if it lasts
         */
        public Contended(Set<String> locked, Exception cause) {
            super(cause.getMessage(), cause);
            this.locked = Set.copyOf(locked);
        }

        /** Returns whether somebody else has locked a row. */
        public boolean isLocked(String id) {
            return locked.contains(id);
        }
    }
}
