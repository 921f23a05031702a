package dev.holdfast.lock.engine;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Arguments;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One call's grant of one key. It is open from when its call hands it out until the last {@link Handle} on it is
 * released; re-entry adds handles. Loss is final.
 */
final class Hold extends TimerQueue.Item {
    final Grant grant;
    /** Has the hold's mode and limits. */
    final LockRequest request;

    final long token;
    final long since;

    private final EngineState engine;
    private final LiveClaim claim;
    private final List<Ownership> owners = new ArrayList<>(1);
    /** The call that has taken it, until it is open. */
    private @Nullable Call taker;
    /** The thread that may re-enter, if any. */
    private @Nullable Thread thread;

    private volatile boolean limited;
    private volatile long limitAt;
    private volatile @Nullable LockLostException loss;

    Hold(EngineState engine, Grant grant, Call taker, long token, long since) {
        this.engine = engine;
        this.grant = grant;
        this.claim = grant.claim;
        this.request = taker.request;
        this.taker = taker;
        this.token = token;
        this.since = since;
    }

    String key() {
        return claim.key();
    }

    @Nullable
    Thread thread() {
        return thread;
    }

    @Nullable
    LockLostException loss() {
        return loss;
    }

    /** Returns whether a caller has a handle on it that is not released. */
    boolean isOwned() {
        for (Ownership owner : owners) {
            if (owner.isOpen()) {
                return true;
            }
        }
        return false;
    }

    /** May be called without the guard, where false is not final until {@link #checkTime} has run under it. */
    boolean isLive(long now) {
        return loss == null && claim.isLive(now) && !(limited && now - limitAt >= 0);
    }

    /** Returns whether it may be handed out. */
    boolean isFresh(long now) {
        return loss == null && claim.isFresh(now);
    }

    /** Loses the hold if its time has run out, whether or not the timers have noticed. */
    void checkTime(long now) {
        if (loss == null && !claim.expire(now) && limited && now - limitAt >= 0) {
            revoke("it reached its holdAtMost limit", now);
        }
    }

    /** Marks the hold lost, and then frees its key. Other holds of its claim go on. */
    void revoke(String reason, long now) {
        lose(reason, null);
        unsettle(grant.drop(this, now));
    }

    void open(@Nullable Thread reentrant, long now) {
        taker = null;
        thread = reentrant;
        grant.countUse(1);
        request.maximumHold().ifPresent(limit -> limitTo(now + limit.toNanos()));
        engine.holds.add(this);
    }

    void limitTo(long time) {
        limitAt = time;
        limited = true;
        engine.timers.set(this, time);
    }

    void attach(Ownership owner) {
        owners.add(owner);
    }

    /** Drops a handle, and with the last one the key. Returns the departure to wait for, if there is one. */
    @Nullable
    Departure detach(Ownership owner, boolean used, long now) {
        if (!owners.remove(owner) || !owners.isEmpty()) {
            return null;
        }
        engine.holds.remove(this);
        engine.timers.cancel(this);
        grant.countUse(used ? 0 : -1);
        return grant.drop(this, now);
    }

    /** Gives back a hold that was never handed out. */
    @Nullable
    Departure discard(long now) {
        taker = null;
        checkTime(now);
        return unsettle(grant.drop(this, now));
    }

    void lose(String reason, @Nullable Throwable cause) {
        LockLostException lost = loss == null ? lossBecause(reason, cause) : loss;
        loss = lost;
        engine.timers.cancel(this);
        engine.holds.markLost(this);
        owners.forEach(owner -> owner.lose(lost));
        if (taker != null) {
            taker.holdChanged();
        }
    }

    LockLostException lossBecause(String reason, @Nullable Throwable cause) {
        return new LockLostException(
                key(),
                Arguments.quote(key()) + " was lost on " + engine.links.name() + " after "
                        + Words.ofNanos(engine.now() - since) + ", with token " + token + ": " + reason,
                cause);
    }

    void renewed() {
        owners.forEach(Ownership::reportLeak);
        if (taker != null) {
            taker.holdChanged();
        }
    }

    void renewalFailed(Throwable failure) {
        if (!owners.isEmpty()) {
            owners.get(0).storeError(key(), "renewed", failure);
        }
    }

    Conflict asConflict(long ahead, long now) {
        Duration age = Duration.ofNanos(now - since);
        return new Conflict(ahead, new ClaimInfo(claim.mode(), claim.owner(), age, token, Duration.ZERO), now);
    }

    /** Returns whether the hold goes on after a repair. */
    boolean repair() {
        owners.removeIf(owner -> !owner.isOpen());
        taker = null;
        if (loss != null) {
            lose("", null); // tells those that a throw had kept it from
        } else if (limited && !owners.isEmpty()) {
            limitTo(limitAt);
        }
        return loss == null && !owners.isEmpty();
    }

    @Override
    void fire(long now) {
        checkTime(now);
    }

    private static @Nullable Departure unsettle(@Nullable Departure departure) {
        if (departure != null) {
            departure.unsettle();
        }
        return departure;
    }
}
