package dev.holdfast.lock.spi;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The rules of one key's line, for a store that can only read a record and replace it atomically: load the entries,
 * {@link #advanceTo} the store's time, apply operations, and save {@link #entries()} and {@link #lastToken()}.
 *
 * <p>These rules are part of stored format 1 on SQL and MongoDB, since every client replays a row's journal by them. Two
 * releases with different rules would read different holders from one row. A change to who is granted, when, or with
 * which token therefore needs a format 2 and a rolling path to it.
 *
 * <p>Times are microseconds since the epoch, on the store's clock. A line is not thread-safe.
 */
public final class Line {
    private static final int FEW_WAITERS = 8;

    private final Map<String, Entry> holders = new LinkedHashMap<>();
    private final Map<String, Entry> waiters = new LinkedHashMap<>();
    private final List<Entry> handedOver = new ArrayList<>();
    private long lastToken;
    private long now;
    /** No entry expires before this, so most operations need not look at every entry. */
    private long nextExpiry = Long.MAX_VALUE;

    /**
     * A stored claim.
     *
     * @param id the claim's id, or for the minimum hold that a released claim left, that id after a {@code -}
     * @param mode whom it excludes
     * @param limit the most holders that it accepts
     * @param owner who made it
     * @param since when it was granted, or else when it joined
     * @param expiry when it ends, unless it is renewed
     * @param token the grant's token, or 0 while it waits
     * @param keptUntil when its minimum hold ends, or 0 if none has begun
     */
    public record Entry(
            String id, LockMode mode, int limit, Owner owner, long since, long expiry, long token, long keptUntil) {}

    /** Loads a line from its entries, in order, and the token of its last grant, or 0. */
    public Line(Collection<Entry> entries, long lastToken) {
        this.lastToken = lastToken;
        entries.forEach(this::put);
    }

    /**
     * Returns whether a claim is granted when all that is ahead of it is {@code holders} granted claims of mode {@code
     * held}. This is the one rule behind every lock type.
     */
    public static boolean admits(LockMode mode, int limit, LockMode held, int holders) {
        return holders == 0 || (mode == held && mode != LockMode.EXCLUSIVE && holders < limit);
    }

    /** Sets the time of the operations that follow, drops expired claims, and grants what that allows. */
    public void advanceTo(long now) {
        this.now = now;
        if (now >= nextExpiry) {
            holders.values().removeIf(entry -> entry.expiry <= now);
            waiters.values().removeIf(entry -> entry.expiry <= now);
            nextExpiry = entries().stream().mapToLong(Entry::expiry).min().orElse(Long.MAX_VALUE);
        }
        grantWaiters();
    }

    /** Is {@link LockStore#join}. */
    public Standing join(Claim claim, StoreSettings settings) {
        if (find(claim.id()) == null) {
            boolean free = waiters.isEmpty() && fits(claim.mode(), claim.limit());
            if (!free && !claim.waits()) {
                return new Standing.Busy(holders.size() + waiters.size(), firstHolder());
            }
            long expiry = now + micros(settings.waitingLease());
            put(new Entry(
                    claim.id(), claim.mode(), claim.limit(), claim.owner(), now, expiry, free ? nextToken() : 0, 0));
        }
        return renew(claim, settings);
    }

    /** Is {@link LockStore#renew}, for one claim. */
    public Standing renew(Claim claim, StoreSettings settings) {
        Entry old = find(claim.id());
        if (old == null) {
            return new Standing.Gone();
        }
        boolean granted = old.token != 0;
        boolean minimumBegins =
                granted && old.keptUntil == 0 && !claim.minimumHold().isZero();
        long keptUntil = minimumBegins ? now + micros(claim.minimumHold()) : old.keptUntil;
        Duration lease = granted ? settings.lease() : settings.waitingLease();
        long expiry = Math.max(Math.max(old.expiry, keptUntil), now + micros(lease));
        put(new Entry(old.id, old.mode, old.limit, claim.owner(), old.since, expiry, old.token, keptUntil));
        return granted ? new Standing.Granted(old.token, lease) : waiting(old.id, lease);
    }

    /** Is {@link LockStore#leave}, and returns whether the claim was there. */
    public boolean leave(String id, boolean used) {
        Entry old = holders.containsKey(id) ? holders.remove(id) : waiters.remove(id);
        if (old == null) {
            return false;
        }
        if (used && old.keptUntil > now) {
            // Under another id, so that a late renewal cannot extend it.
            put(new Entry(
                    "-" + id, old.mode, old.limit, old.owner, old.since, old.keptUntil, old.token, old.keptUntil));
        }
        grantWaiters();
        return true;
    }

    /** Is {@link LockStore#forceRelease}. */
    public boolean forceRelease(long token) {
        boolean found =
                holders.values().removeIf(entry -> entry.token <= token && token < entry.token + Claim.TOKEN_BLOCK);
        grantWaiters();
        return found;
    }

    /** Is {@link LockStore#inspect}. */
    public KeyStatus status(String key) {
        return new KeyStatus(
                key,
                holders.values().stream().map(this::info).toList(),
                waiters.values().stream().map(this::info).toList());
    }

    /** Returns the waiting claims that were granted since the last call, whose clients should be woken. */
    public List<Entry> takeHandedOver() {
        List<Entry> taken = List.copyOf(handedOver);
        handedOver.clear();
        return taken;
    }

    /** Returns the entries to save, in order. */
    public List<Entry> entries() {
        List<Entry> all = new ArrayList<>(holders.size() + waiters.size());
        all.addAll(holders.values());
        all.addAll(waiters.values());
        return Collections.unmodifiableList(all);
    }

    /** Returns whether the line has no claim. */
    public boolean isEmpty() {
        return holders.isEmpty() && waiters.isEmpty();
    }

    /** Returns the token of the last grant. Keep it at least until the store's clock has passed its block. */
    public long lastToken() {
        return lastToken;
    }

    private void grantWaiters() {
        while (!waiters.isEmpty()) {
            Entry next = waiters.values().iterator().next();
            if (!fits(next.mode, next.limit)) {
                return;
            }
            // The grant inherits the waiting claim's expiry, which its client knows without asking.
            Entry granted = new Entry(next.id, next.mode, next.limit, next.owner, now, next.expiry, nextToken(), 0);
            waiters.remove(next.id);
            put(granted);
            handedOver.add(granted);
        }
    }

    private boolean fits(LockMode mode, int limit) {
        return holders.isEmpty()
                || admits(mode, limit, holders.values().iterator().next().mode, holders.size());
    }

    /** Follows the clock, so that tokens keep rising after the line's record is gone. */
    private long nextToken() {
        lastToken = Math.max(lastToken + Claim.TOKEN_BLOCK, now);
        return lastToken;
    }

    private void put(Entry entry) {
        (entry.token == 0 ? waiters : holders).put(entry.id, entry);
        nextExpiry = Math.min(nextExpiry, entry.expiry);
    }

    private @Nullable Entry find(String id) {
        Entry holder = holders.get(id);
        return holder != null ? holder : waiters.get(id);
    }

    /**
     * The next expiry is left to the first few waiters. If all asked then, a slow store, on which some claim is always
     * about to expire, would be asked without a pause.
     */
    private Standing waiting(String id, Duration lease) {
        int ahead = holders.size();
        for (String waiter : waiters.keySet()) {
            if (waiter.equals(id) || ahead >= Standing.MAX_AHEAD) {
                break;
            }
            ahead++;
        }
        Duration recheckIn = ahead - holders.size() < FEW_WAITERS ? duration(nextExpiry - now) : lease;
        return new Standing.Waiting(lease, lastToken, recheckIn, ahead, firstHolder());
    }

    private @Nullable ClaimInfo firstHolder() {
        return holders.isEmpty() ? null : info(holders.values().iterator().next());
    }

    private ClaimInfo info(Entry entry) {
        return new ClaimInfo(
                entry.mode, entry.owner, duration(now - entry.since), entry.token, duration(entry.expiry - now));
    }

    private static long micros(Duration duration) {
        return TimeUnit.MICROSECONDS.convert(duration);
    }

    private static Duration duration(long micros) {
        return Duration.of(Math.max(0, micros), ChronoUnit.MICROS);
    }
}
