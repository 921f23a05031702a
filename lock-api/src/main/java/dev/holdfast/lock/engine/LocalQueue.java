package dev.holdfast.lock.engine;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Standing;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Neighbours in a {@link KeyLine} that ask the same of the store, and the claims that they share.
 *
 * <p>A claim belongs to the queue, not to a call: its grant goes to the first call, and when a call gives up, the last
 * claim does. There is never a waiting claim without a call for it, nor are there more claims than could be granted at
 * once. One that fails is replaced, under a new id.
 *
 * <p>A grant starts a turn, in which it serves further calls with no request. An exclusive grant or a permit passes from
 * call to call, the first with the next token of its block. Readers hold their grant together.
 */
final class LocalQueue {
    private static final int READERS_PER_CLAIM = 1_024;

    final KeyLine line;
    /** The first call's request. */
    final LockRequest request;

    private final EngineState engine;
    private final Set<Call> waiters = new LinkedHashSet<>(2);
    /** The claims that are not granted, oldest first. */
    private final List<LiveClaim> places = new ArrayList<>(1);

    private final Outlook outlook = new Outlook();
    private int grants;
    private @Nullable Grant latestGrant;
    /** Its next claim waits for the key's departures up to this number. */
    private long number;
    /** Whether the store has turned its calls away, so that they only have to be told. */
    private boolean turnedAway;
    /** Whether the store has been asked on behalf of an overdue call, and has not answered. */
    private boolean asking;

    LocalQueue(EngineState engine, KeyLine line, LockRequest request) {
        this.engine = engine;
        this.line = line;
        this.request = request;
        this.number = engine.nextNumber();
    }

    boolean hasTermsOf(LockRequest other) {
        return request.mode() == other.mode()
                && request.limit() == other.limit()
                && request.minimumHold().equals(other.minimumHold());
    }

    long number() {
        return number;
    }

    boolean isEmpty() {
        return waiters.isEmpty();
    }

    boolean hasGrants() {
        return grants > 0;
    }

    /** Returns the latest conflict that it has met, if any. */
    @Nullable
    Conflict conflict() {
        return outlook.conflict;
    }

    /** Returns whether each call has a claim in the store's line that will serve it. */
    boolean isPlaced() {
        return turnedAway || waiters.size() <= places.size() * callsPerClaim();
    }

    boolean wantsPlace() {
        return !isPlaced() && (isForReaders() ? places.isEmpty() : places.size() + grants < request.limit());
    }

    void add(Call call, long timeoutAt, long now) {
        waiters.add(call);
        Grant shared = latestGrant;
        if (isForReaders() && places.isEmpty() && shared != null && mayServeAnother(shared, now)) {
            handOut(shared, now);
        } else if (line.waits) {
            witness().askBy(now + (timeoutAt - now) / 2); // so that its timeout can rest on an answer of its own time
        }
        line.changed(this);
    }

    /** Removes a call that gave up, and returns the departure of a claim that is no longer needed. */
    @Nullable
    Departure remove(Call call) {
        waiters.remove(call);
        line.forget(call);
        if (waiters.isEmpty() && line.waits && grants > 0) {
            long now = engine.now();
            Hold local = holdAtLimit(now);
            if (local != null) {
                line.outlook.conflict = local.asConflict(grants, now); // the queues behind lose their witness
            }
        }
        Departure departure = places.size() > waiters.size() ? withdraw(places.get(places.size() - 1)) : null;
        line.changed(this);
        return departure;
    }

    /**
     * Returns what keeps a call from the key, if that was seen since it began to wait and the store has been answering.
     * If not, the call is woken when that changes.
     */
    @Nullable
    Conflict conflictFor(Call call, long queuedAt, long storeTimeout, long now) {
        LocalQueue witness = witness();
        Hold local = witness.holdAtLimit(now);
        if (local != null) {
            long ahead = witness.waiters.stream()
                    .takeWhile(other -> other != call)
                    .limit(Standing.MAX_AHEAD)
                    .count();
            return local.asConflict(witness.grants + ahead, now);
        }
        Outlook known = places.isEmpty() && line.waits ? line.outlook : outlook;
        Conflict conflict = known.conflictSince(queuedAt, engine.heartbeat + storeTimeout, now);
        if (conflict == null && line.waits) {
            line.wakeOnNews(call);
            if (!witness.asking && known.trouble == null) {
                witness.asking = true;
                witness.askBy(now + 1);
            }
        }
        return conflict;
    }

    @Nullable
    Throwable trouble() {
        return outlook.trouble == null && places.isEmpty() ? line.trouble(this) : outlook.trouble;
    }

    LiveClaim newClaim() {
        Iterator<Call> calls = waiters.iterator();
        for (int placed = 0; placed < places.size(); placed++) {
            calls.next();
        }
        LiveClaim claim = new LiveClaim(engine, this, calls.next());
        if (places.isEmpty() && line.waits) {
            outlook.conflict = line.outlook.conflict; // which its calls went by until now
        }
        places.add(claim);
        line.countPlaces(1);
        return claim;
    }

    /** Gives up its places in the store's line, and returns whether it had any. */
    boolean withdrawAll() {
        List<LiveClaim> all = List.copyOf(places);
        all.forEach(this::withdraw);
        return !all.isEmpty();
    }

    /** Forgets the calls and waiting claims, which a repair has taken over. Its grants can still be released. */
    void retire() {
        waiters.clear();
        places.clear();
        line.retire();
    }

    // What follows is called by a claim.

    void granted(Grant grant, long now) {
        answered();
        unplace(grant.claim);
        grants++;
        latestGrant = grant;
        for (int i = 0; i < callsPerClaim() && !waiters.isEmpty(); i++) {
            handOut(grant, now);
        }
        noteLocalTurn(now);
        line.changed(this);
    }

    /** Passes on a grant whose last hold has ended, or else returns its claim's departure. */
    @Nullable
    Departure vacated(Grant grant, long now) {
        noteLocalTurn(now);
        Departure departure = null;
        if (!isPlaced() && !isForReaders() && mayServeAnother(grant, now)) {
            handOut(grant, now);
        } else {
            ungrant(grant);
            LiveClaim claim = grant.claim;
            boolean rejoins = wantsPlace()
                    && request.minimumHold().isZero()
                    && line.front() == this
                    && claim.link == engine.links.current()
                    && line.mayJoin(this);
            departure = rejoins ? engine.departures.rejoin(claim, newClaim()) : engine.departures.release(claim);
        }
        line.changed(this);
        return departure;
    }

    /** Gives up a grant whose holds have been marked lost. */
    void lost(Grant grant, @Nullable Throwable trouble) {
        ungrant(grant);
        outlook.trouble = trouble;
        abandon(grant.claim);
        line.changed(this);
    }

    void blocked(int ahead, @Nullable ClaimInfo holder, long now) {
        answered();
        see(new Conflict(ahead, holder, now));
    }

    void turnedAway(LiveClaim claim, Standing.Busy busy, long now) {
        unplace(claim);
        claim.end();
        turnedAway = true;
        blocked(busy.ahead(), busy.holder(), now);
        line.advance();
    }

    /** Fails the calls that have no other claim. */
    void refused(LiveClaim claim, Throwable refusal) {
        unplace(claim);
        claim.end();
        turnedAway = true;
        waiters.stream().skip(places.size()).toList().forEach(call -> call.refuse(refusal));
        turnedAway = false;
    }

    void renewalFailed(Throwable failure) {
        outlook.trouble = failure;
        line.outlook.trouble = failure;
    }

    /** Replaces a claim that was not granted, after a failure or, given null, because the store dropped it. */
    void joinFailed(LiveClaim claim, @Nullable Throwable failure) {
        withdraw(claim);
        outlook.trouble = failure;
        line.failed(this, failure);
    }

    private boolean isForReaders() {
        return request.mode() == LockMode.SHARED;
    }

    private int callsPerClaim() {
        return isForReaders() ? READERS_PER_CLAIM : 1;
    }

    private boolean mayServeAnother(Grant grant, long now) {
        return request.minimumHold().isZero()
                && grant.isInTurn(isForReaders() ? READERS_PER_CLAIM : Claim.TOKEN_BLOCK, now);
    }

    /** Returns the queue whose claims tell what this one's calls are waiting behind. */
    private LocalQueue witness() {
        return places.isEmpty() && line.waits ? line.front() : this;
    }

    /** Returns one of its own holds, if those leave no room for another. */
    private @Nullable Hold holdAtLimit(long now) {
        Grant latest = latestGrant;
        Hold hold = grants < request.limit() || latest == null ? null : latest.holds.get(0);
        return hold != null && hold.isLive(now) ? hold : null;
    }

    private void askBy(long time) {
        if (!places.isEmpty()) {
            places.get(0).askBy(time);
        }
    }

    private void answered() {
        outlook.trouble = null;
        line.answered();
    }

    /** Notes that calls without a place of their own have just waited for another of this client. */
    private void noteLocalTurn(long now) {
        if (!isPlaced()) {
            see(Conflict.local(now));
        } else if (line.waits) {
            line.outlook.conflict = Conflict.local(now);
            line.wakeCurious();
        }
    }

    private void see(Conflict conflict) {
        asking = false;
        outlook.conflict = conflict;
        line.outlook.conflict = conflict;
        line.wakeCurious();
        if (!line.waits) {
            waiters.forEach(Call::wake);
        }
    }

    private void unplace(LiveClaim claim) {
        places.remove(claim);
        line.countPlaces(-1);
        asking = false;
    }

    private void ungrant(Grant grant) {
        grants--;
        if (latestGrant == grant) {
            latestGrant = null;
        }
    }

    private Departure withdraw(LiveClaim claim) {
        unplace(claim);
        return abandon(claim);
    }

    private Departure abandon(LiveClaim claim) {
        Departure departure = engine.departures.abandon(claim);
        number = engine.nextNumber();
        return departure;
    }

    private void handOut(Grant grant, long now) {
        Call next = waiters.iterator().next();
        waiters.remove(next);
        line.forget(next);
        next.take(grant.serve(next, now), outlook.conflict);
    }
}
