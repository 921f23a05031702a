package dev.holdfast.lock;

import dev.holdfast.lock.engine.Checks;
import dev.holdfast.lock.engine.Words;
import dev.holdfast.lock.spi.Arguments;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What to lock, and on what terms. It is immutable: each modifier returns a new request. */
public final class LockRequest {
    private static final int MAX_KEYS = 1_000;

    private final List<String> keys;
    private final LockMode mode;
    private final int limit;
    private final @Nullable Duration atMost;
    private final Duration atLeast;
    private final boolean reentrant;
    private final @Nullable Duration storeTimeout;

    private LockRequest(List<String> keys, LockMode mode, int limit) {
        this(keys, mode, limit, null, Duration.ZERO, mode != LockMode.PERMIT, null);
    }

    private LockRequest(
            List<String> keys,
            LockMode mode,
            int limit,
            @Nullable Duration atMost,
            Duration atLeast,
            boolean reentrant,
            @Nullable Duration storeTimeout) {
        if (atMost != null && atLeast.compareTo(atMost) > 0) {
            throw new IllegalArgumentException(
                    "holdAtLeast is " + Words.of(atLeast) + ", but must not exceed holdAtMost, " + Words.of(atMost));
        }
        this.keys = keys;
        this.mode = mode;
        this.limit = limit;
        this.atMost = atMost;
        this.atLeast = atLeast;
        this.reentrant = reentrant;
        this.storeTimeout = storeTimeout;
    }

    /** Asks to hold {@code key} alone. */
    public static LockRequest exclusive(String key) {
        return new LockRequest(List.of(Checks.key(key)), LockMode.EXCLUSIVE, 1);
    }

    /** Asks to hold {@code key} as a reader: with other readers, and with no exclusive holder. */
    public static LockRequest shared(String key) {
        return new LockRequest(List.of(Checks.key(key)), LockMode.SHARED, Integer.MAX_VALUE);
    }

    /**
     * Asks to be one of at most {@code limit} holders of {@code key}. Each request is judged by its own limit, so a
     * limit can change during a rolling deploy. Permits never re-enter.
     *
     * @param limit at least 1
     */
    public static LockRequest permit(String key, int limit) {
        Checks.between("limit", limit, 1, Integer.MAX_VALUE);
        return new LockRequest(List.of(Checks.key(key)), LockMode.PERMIT, limit);
    }

    /**
     * Asks to hold all of {@code keys} exclusively. They are awaited in sorted order under one timeout, so two such
     * requests cannot deadlock. None is kept on failure, and the hold is lost when any key is.
     *
     * @param keys from 1 to 1,000 distinct keys; repeats count once
     */
    public static LockRequest allOf(Collection<String> keys) {
        List<String> sorted = Arguments.present("keys", keys).stream()
                .map(Checks::key)
                .distinct()
                .sorted()
                .toList();
        Checks.between("the number of keys", sorted.size(), 1, MAX_KEYS);
        return new LockRequest(sorted, LockMode.EXCLUSIVE, 1);
    }

    /**
     * Has the hold lost and released {@code limit} after it is handed out, even if its handle is still open.
     *
     * @param limit from 1 ms to 365 days, and not below {@link #holdAtLeast}
     */
    public LockRequest holdAtMost(Duration limit) {
        Checks.holdLimit("holdAtMost", limit);
        return new LockRequest(keys, mode, this.limit, limit, atLeast, reentrant, storeTimeout);
    }

    /**
     * Keeps the key taken until {@code minimum} after the grant, so that a short scheduled job does not run again on an
     * instance whose clock is behind. The minimum is stored with the grant, and outlasts a release, a crash and a
     * shutdown. ZooKeeper and SQL {@code FOR UPDATE} cannot do this.
     *
     * @param minimum from zero to 365 days, and not above {@link #holdAtMost}
     */
    public LockRequest holdAtLeast(Duration minimum) {
        Checks.between("holdAtLeast", minimum, Duration.ZERO, Checks.LONGEST_HOLD_LIMIT);
        return new LockRequest(keys, mode, limit, atMost, minimum, reentrant, storeTimeout);
    }

    /**
     * Ties the hold to no thread: it never re-enters and is never re-entered. Use it for a hold that passes between
     * threads or coroutines.
     */
    public LockRequest nonReentrant() {
        return new LockRequest(keys, mode, limit, atMost, atLeast, false, storeTimeout);
    }

    /**
     * Replaces the lock's {@linkplain DistributedLock.Builder#storeTimeout store timeout} for this call and its release.
     *
     * @param timeout from 1 ms to 1 h
     */
    public LockRequest storeTimeout(Duration timeout) {
        return new LockRequest(keys, mode, limit, atMost, atLeast, reentrant, Checks.storeTimeout(timeout));
    }

    /** Returns the store timeout that was set for this request alone. */
    public Optional<Duration> storeTimeout() {
        return Optional.ofNullable(storeTimeout);
    }

    /** Returns the distinct keys, sorted. */
    public List<String> keys() {
        return keys;
    }

    /** Returns whom the hold excludes. */
    public LockMode mode() {
        return mode;
    }

    /** Returns the most holders that this request accepts, itself included. */
    public int limit() {
        return limit;
    }

    /** Returns the {@link #holdAtMost} limit. */
    public Optional<Duration> maximumHold() {
        return Optional.ofNullable(atMost);
    }

    /** Returns the {@link #holdAtLeast} minimum, or zero. */
    public Duration minimumHold() {
        return atLeast;
    }

    /** Returns false for a permit and after {@link #nonReentrant()}. */
    public boolean isReentrant() {
        return reentrant;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LockRequest that
                && keys.equals(that.keys)
                && mode == that.mode
                && limit == that.limit
                && Objects.equals(atMost, that.atMost)
                && atLeast.equals(that.atLeast)
                && reentrant == that.reentrant
                && Objects.equals(storeTimeout, that.storeTimeout);
    }

    @Override
    public int hashCode() {
        return Objects.hash(keys, mode, limit, atMost, atLeast, reentrant, storeTimeout);
    }

    @Override
    public String toString() {
        String key = Arguments.quote(keys.get(0));
        return switch (mode) {
            case EXCLUSIVE -> keys.size() == 1 ? key : key + " and " + (keys.size() - 1) + " more";
            case SHARED -> key + " (shared)";
            case PERMIT -> key + " (one of " + limit + " permits)";
        };
    }
}
