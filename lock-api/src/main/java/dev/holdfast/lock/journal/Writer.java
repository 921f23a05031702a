package dev.holdfast.lock.journal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;

/**
 * Sends the outbox's parcels, many keys to a write, and answers their requests from the rows.
 *
 * <p>A write waits only briefly for a row. Then the keys whose rows are locked are set aside, and the rest go again.
 * If a step throws, its parcels stay in the writer's hand, and the next step deals with them.
 */
final class Writer {
    static final String READ_FROM_THE_PRIMARY =
            "Behind a read/write splitter, send all of the lock's requests to the primary";

    private static final long MOST_MILLIS_FOR_A_BATCH = 250;
    /** The keys that are set aside share this for each attempt at their rows. */
    private static final long MILLIS_FOR_LOCKED_ROWS = 1_000;

    private static final long LEAST_MILLIS = 10;
    private static final long MOST_MILLIS_BETWEEN_SENDS = 200;

    private final JournalStore store;
    private final StoreSettings settings;
    private final Outbox outbox;
    private final Outbox.Hand hand;
    private final String name;
    private long writes;
    private long resumeAt;

    Writer(JournalStore store, Outbox.Hand hand, int number) {
        this.store = store;
        this.settings = store.settings;
        this.outbox = store.outbox;
        this.hand = hand;
        this.name = settings.clientId() + '-' + number + '-';
        this.resumeAt = store.runner.nanoTime();
    }

    Step next() {
        long now = store.runner.nanoTime();
        if (resumeAt - now > 0) {
            return new Step.Rest(resumeAt - now);
        }
        List<Outbox.Parcel> parcels = outbox.fill(hand, now);
        if (parcels.isEmpty()) {
            return Step.IDLE;
        }
        try {
            return send(parcels);
        } catch (Throwable e) {
            failAll(e);
            return new Step.Rest(0);
        }
    }

    private Step send(List<Outbox.Parcel> parcels) {
        String writeId = name + Long.toString(++writes, 36);
        List<Journal.Append> appends = new ArrayList<>();
        boolean durable = false;
        boolean renews = false;
        Duration asked = settings.lease();
        for (Outbox.Parcel parcel : parcels) {
            appends.add(append(parcel, writeId));
            asked = parcel.requests.isEmpty() ? Duration.ZERO : asked;
            for (Request request : parcel.requests.values()) {
                durable |= parcel.granted || !mayBeLost(request);
                renews |= request.kind == Request.Kind.RENEW;
                asked = least(asked, request.claim == null ? Duration.ZERO : settings.patience(request.claim));
            }
        }
        appends.sort(Comparator.comparing(append -> append.key().id()));
        Journal.Write write =
                new Journal.Write(appends, durable, rowWait(parcels.get(0)), limit(settings.patience(), renews));
        Duration longer = limit(asked, renews);
        parcels.forEach(parcel -> parcel.sends++);
        long sentAt = store.runner.nanoTime();
        return new Step.Trip<>(
                () -> append(write, longer),
                rows -> {
                    if (write.durable()) {
                        store.watches.timed(true, store.runner.nanoTime() - sentAt);
                    }
                    answer(parcels, rows, writeId, write.durable());
                },
                failure -> failed(parcels, failure));
    }

    /**
     * If a crash loses a leave, the claim comes back and expires, and whom it let in has not been told yet. If it loses a
     * waiter's request, that waiter joins again.
     */
    private boolean mayBeLost(Request request) {
        return request.kind == Request.Kind.LEAVE
                || (request.claim != null
                        && store.journal.hasCheapWrites()
                        && store.watches.expectsWait(request.kind, request.claim));
    }

    /** Leaves time to send a renewal again on another connection. */
    private Duration limit(Duration timeout, boolean renews) {
        Duration third = Duration.ofMillis(Math.max(1_000, settings.lease().toMillis() / 3));
        return renews ? least(timeout, third) : timeout;
    }

    private Duration rowWait(Outbox.Parcel first) {
        long millis = first.alone
                ? MILLIS_FOR_LOCKED_ROWS / (1 + outbox.countAside())
                : Math.min(MOST_MILLIS_FOR_A_BATCH, settings.lease().toMillis() / 12);
        return Duration.ofMillis(Math.max(LEAST_MILLIS, millis));
    }

    /** A call's own timeout counts only if no other call shares the write, and the other writer stays free. */
    private List<Journal.Row> append(Journal.Write write, Duration longer) throws Exception {
        if (longer.compareTo(write.timeout()) <= 0 || !store.longWait.tryAcquire()) {
            return store.journal.append(write);
        }
        try {
            return store.journal.append(new Journal.Write(write.appends(), write.durable(), write.rowWait(), longer));
        } finally {
            store.longWait.release();
        }
    }

    private Journal.Append append(Outbox.Parcel parcel, String writeId) {
        StringBuilder journal = new StringBuilder();
        long busyFor = 0;
        boolean frees = false;
        for (Request request : parcel.requests.values()) {
            journal.append(request.record);
            frees |= request.kind == Request.Kind.LEAVE || request.kind == Request.Kind.FORCE_RELEASE;
            if (request.claim != null && request.kind != Request.Kind.LEAVE) {
                long minimum = RowFormat.micros(request.claim.minimumHold());
                busyFor = Math.max(busyFor, Math.max(minimum, RowFormat.micros(settings.lease())));
            }
        }
        Snapshot latest = store.snapshots.take(parcel.key);
        Snapshot snapshot = latest.claims().isEmpty() && parcel.snapshot != null ? parcel.snapshot : latest;
        Journal.Key key = Journal.Key.of(settings.namespace(), parcel.key);
        parcel.id = key.id();
        journal.append(RowFormat.seal(writeId));
        return new Journal.Append(key, busyFor, frees, snapshot.base(), snapshot.claims(), journal.toString());
    }

    /** Leaves unanswered the parcels whose rows do not show the write, and grants that a crash could take back. */
    private void answer(List<Outbox.Parcel> parcels, List<Journal.Row> rows, String writeId, boolean durable) {
        // Only an id's last row counts. Galera reruns a statement that lost certification, and sends the rows of both.
        Map<String, Journal.Row> byId = new HashMap<>();
        rows.forEach(row -> byId.put(row.id(), row));
        for (Outbox.Parcel parcel : parcels) {
            Journal.Row row = byId.get(parcel.id);
            if (row != null) {
                answer(parcel, row, writeId, durable);
            }
        }
        List<Outbox.Parcel> unseen = hand.unanswered();
        unseen.removeIf(parcel -> parcel.granted && !durable);
        if (!unseen.isEmpty() && isOverdue(unseen.get(0))) {
            failAll(new TimeoutException("the row never showed the write: other clients folded it first each time, or"
                    + " it is read from a replica. " + READ_FROM_THE_PRIMARY));
        } else if (!unseen.isEmpty() && unseen.get(0).sends > 1) {
            pause(Math.min(MOST_MILLIS_BETWEEN_SENDS, 1L << Math.min(unseen.get(0).sends - 2, 10)));
        }
    }

    private void answer(Outbox.Parcel parcel, Journal.Row row, String writeId, boolean durable) {
        Replay replay;
        try {
            replay = Replay.of(row, writeId);
        } catch (IllegalStateException unreadable) {
            fail(parcel, unreadable);
            return;
        }
        List<Object> answers = replay.answers();
        if (answers == null) {
            parcel.answered = parcel.requests.isEmpty();
            return;
        }
        if (replay.callsForAFold() && !parcel.requests.isEmpty()) {
            outbox.fold(parcel.key, replay.snapshot());
        } else if (replay.isWorthCarrying()) {
            store.snapshots.put(parcel.key, replay.snapshot());
        }
        boolean repeat = parcel.sends > 1;
        Iterator<Object> next = answers.iterator();
        boolean unconfirmed = false;
        for (Iterator<Request> requests = parcel.requests.values().iterator(); requests.hasNext(); ) {
            Request request = requests.next();
            Object answer = request.kind == Request.Kind.TICK ? replay.line.status(parcel.key) : next.next();
            if (answer instanceof Standing.Granted && !durable) {
                unconfirmed = true;
                continue;
            }
            if (request.claim != null && answer instanceof Standing.Waiting) {
                store.watches.add(request.claim, row);
            } else if (request.claim != null) {
                store.watches.remove(request.claim);
            }
            if (repeat && request.kind == Request.Kind.FORCE_RELEASE && answer.equals(false)) {
                request.answer.completeExceptionally(
                        new IllegalStateException("the answer was folded away before it was read"));
            } else {
                request.answer.complete(repeat && request.kind == Request.Kind.LEAVE ? true : answer);
            }
            requests.remove();
        }
        parcel.granted = unconfirmed;
        parcel.answered = !unconfirmed;
        if (!unconfirmed) {
            store.watches.saw(parcel.key, row.version(), replay.line).forEach(Claim::recheck);
        }
    }

    private void failed(List<Outbox.Parcel> parcels, Throwable failure) {
        if (!(failure instanceof Journal.Contended contended)) {
            failAll(failure);
            return;
        }
        parcels.forEach(parcel -> parcel.sends--);
        Throwable cause = Objects.requireNonNull(contended.getCause());
        List<Outbox.Parcel> locked =
                parcels.stream().filter(parcel -> contended.isLocked(parcel.id)).toList();
        if (locked.isEmpty() && isOverdue(parcels.get(0))) {
            failAll(cause);
        }
        for (Outbox.Parcel parcel : locked) {
            if (parcel.alone) {
                pause(LEAST_MILLIS); // the store may have rounded the wait down to none
            }
            if (isOverdue(parcel)) {
                fail(parcel, new TimeoutException("another session has locked the key's row").initCause(cause));
            }
            outbox.setAside(hand, parcel);
        }
    }

    private void failAll(Throwable failure) {
        hand.unanswered().forEach(parcel -> fail(parcel, failure));
    }

    private void fail(Outbox.Parcel parcel, Throwable failure) {
        for (Request request : parcel.requests.values()) {
            if (request.claim != null && request.kind == Request.Kind.LEAVE) {
                store.watches.remove(request.claim);
            }
            // To the engine a refusal says that nothing of the claim is stored.
            boolean maybeStored = parcel.sends > 1 || request.kind != Request.Kind.JOIN;
            request.answer.completeExceptionally(
                    failure instanceof RefusedException && maybeStored
                            ? Objects.requireNonNullElseGet(
                                    failure.getCause(), () -> new IllegalStateException(failure.getMessage()))
                            : failure);
        }
        parcel.answered = true;
    }

    private boolean isOverdue(Outbox.Parcel parcel) {
        return store.runner.nanoTime() - parcel.takenAt > settings.patience().toNanos();
    }

    private void pause(long millis) {
        resumeAt = store.runner.nanoTime() + MILLISECONDS.toNanos(millis);
    }

    private static Duration least(Duration one, Duration other) {
        return one.compareTo(other) <= 0 ? one : other;
    }
}
