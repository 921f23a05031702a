package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * A loop that sends the outbox's parcels, many keys to a statement, and answers their requests from the rows.
 *
 * <p>A statement waits only briefly for a row. Then the keys whose rows are locked are set aside, and the rest go again.
 * If a round throws, its parcels stay in the writer's hand, and the next round deals with them.
 */
final class Writer implements Threads.Round {
    static final String READ_FROM_THE_PRIMARY =
            "Behind a read/write splitter, send all of the lock's SQL to the primary";

    private static final long MOST_MILLIS_FOR_A_BATCH = 250;
    /** The keys that are set aside share this for each attempt at their rows. */
    private static final long MILLIS_FOR_LOCKED_ROWS = 1_000;

    private static final long LEAST_MILLIS = 10;
    private static final long MOST_MILLIS_BETWEEN_SENDS = 200;

    private final Database database;
    private final Dialect dialect;
    private final StoreSettings settings;
    private final Patience patience;
    private final Semaphore longWait;
    private final Outbox outbox;
    private final Outbox.Hand hand;
    private final Folds folds;
    private final Watches watches;
    private final String name;
    private long writes;

    Writer(LineStore store, int number) {
        this.database = store.database;
        this.dialect = database.dialect;
        this.settings = store.settings;
        this.patience = store.patience;
        this.longWait = store.longWait;
        this.outbox = store.outbox;
        this.hand = outbox.newHand();
        this.folds = store.folds;
        this.watches = store.watches;
        this.name = settings.clientId() + '-' + number + '-';
    }

    @Override
    public boolean run() {
        if (!outbox.fill(hand)) {
            return false;
        }
        try {
            for (List<Outbox.Parcel> parcels = hand.unanswered(); !parcels.isEmpty(); parcels = hand.unanswered()) {
                attempt(parcels);
            }
        } catch (Throwable e) {
            hand.unanswered().forEach(parcel -> fail(parcel, e));
        }
        outbox.empty(hand);
        return true;
    }

    private void attempt(List<Outbox.Parcel> parcels) throws SQLException {
        Outbox.Parcel first = parcels.get(0);
        if (first.sends > 1) {
            database.staysOpenFor(Math.min(MOST_MILLIS_BETWEEN_SENDS, 1L << Math.min(first.sends - 2, 10)));
        }
        if (first.sends > 0 && isOverdue(first)) {
            throw new SQLTimeoutException("the row never showed the write: other clients folded it first each time, or"
                    + " it is read from a replica. " + READ_FROM_THE_PRIMARY);
        }
        try {
            send(parcels);
        } catch (SQLException e) {
            if (dialect.isLockTimeout(e)) {
                setLockedAside(parcels, e);
            } else if (!dialect.isCollision(e) || isOverdue(first)) {
                throw e;
            }
        }
    }

    private void setLockedAside(List<Outbox.Parcel> parcels, SQLException timeout) throws SQLException {
        List<String> ids = parcels.stream().map(parcel -> row(parcel).id).toList();
        Set<String> locked = ids.size() == 1
                ? Set.copyOf(ids)
                : database.call(patience.millis(), connection -> dialect.locked(connection, ids));
        if (locked.isEmpty() && isOverdue(parcels.get(0))) {
            throw timeout;
        }
        for (Outbox.Parcel parcel : parcels) {
            if (locked.contains(row(parcel).id)) {
                if (parcel.alone) {
                    database.staysOpenFor(LEAST_MILLIS); // the database may have rounded the wait down to none
                }
                if (isOverdue(parcel)) {
                    fail(parcel, new SQLTimeoutException("another session has locked the key's row", timeout));
                }
                outbox.setAside(hand, parcel);
            }
        }
    }

    private boolean isOverdue(Outbox.Parcel parcel) {
        return System.nanoTime() - parcel.takenAt > TimeUnit.MILLISECONDS.toNanos(patience.millis());
    }

    /** Leaves unanswered the parcels whose rows do not show the write, which only MySQL allows. */
    private void send(List<Outbox.Parcel> parcels) throws SQLException {
        String writeId = name + Long.toString(++writes, 36);
        List<Append> appends = new ArrayList<>();
        boolean durable = false;
        long most = Long.MAX_VALUE;
        long asked = settings.lease().toMillis();
        for (Outbox.Parcel parcel : parcels) {
            appends.add(append(parcel, writeId));
            asked = parcel.requests.isEmpty() ? 0 : asked;
            for (Request request : parcel.requests.values()) {
                // If a crash loses a leave, the claim comes back and expires. Whom it let in has not been told yet.
                durable |= request.kind != Request.Kind.LEAVE;
                most = request.kind == Request.Kind.RENEW ? patience.mostForRenewal() : most;
                asked = Math.min(asked, patience.millis(request.claim));
            }
        }
        // A call's own timeout counts only if no other call shares the statement, and the other writer stays free.
        boolean waitsLong = asked > patience.millis() && longWait.tryAcquire();
        Map<String, LineRow> rows;
        try {
            rows = write(appends, durable, Math.min(most, waitsLong ? asked : patience.millis()), parcels.get(0).alone);
        } finally {
            if (waitsLong) {
                longWait.release();
            }
        }
        for (Outbox.Parcel parcel : parcels) {
            parcel.sends++;
        }
        for (int i = 0; i < parcels.size(); i++) {
            LineRow row = rows.get(appends.get(i).key().id);
            if (row != null) {
                answer(parcels.get(i), row, writeId);
            }
        }
    }

    private Append append(Outbox.Parcel parcel, String writeId) {
        StringBuilder journal = new StringBuilder();
        long busyFor = 0;
        for (Request request : parcel.requests.values()) {
            journal.append(request.record);
            if (request.claim != null && request.kind != Request.Kind.LEAVE) {
                long minimum = Records.micros(request.claim.minimumHold());
                busyFor = Math.max(busyFor, Math.max(minimum, Records.micros(settings.lease())));
            }
        }
        Fold latest = folds.take(parcel.key);
        return new Append(
                row(parcel),
                busyFor,
                latest.claims().isEmpty() && parcel.fold != null ? parcel.fold : latest,
                journal.append(Records.seal(writeId)).toString());
    }

    private RowKey row(Outbox.Parcel parcel) {
        return new RowKey(settings.namespace(), parcel.key);
    }

    private Map<String, LineRow> write(List<Append> appends, boolean durable, long millis, boolean alone)
            throws SQLException {
        long wait = Math.max(
                LEAST_MILLIS,
                alone
                        ? MILLIS_FOR_LOCKED_ROWS / (1 + outbox.countAside())
                        : Math.min(MOST_MILLIS_FOR_A_BATCH, settings.lease().toMillis() / 12));
        List<Append> sorted = new ArrayList<>(appends);
        sorted.sort(Comparator.comparing(append -> append.key().id));
        Map<String, LineRow> rows = new HashMap<>();
        // Only an id's last row counts. Galera reruns a statement that lost certification, and sends the rows of both.
        database.call(
                        Math.max(millis, dialect.longestWait(wait) + MOST_MILLIS_FOR_A_BATCH),
                        connection -> dialect.append(connection, sorted, durable, wait))
                .forEach(row -> rows.put(row.id(), row));
        return rows;
    }

    private void answer(Outbox.Parcel parcel, LineRow row, String writeId) {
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
        Fold fold = replay.fold();
        folds.put(parcel.key, fold);
        if (row.needsFolding() && !parcel.requests.isEmpty()) {
            outbox.fold(parcel.key, fold);
        }
        boolean repeat = parcel.sends > 1;
        Iterator<Object> next = answers.iterator();
        for (Request request : parcel.requests.values()) {
            Object answer = request.kind == Request.Kind.TICK ? replay.line.status(parcel.key) : next.next();
            if (request.claim != null && answer instanceof Standing.Waiting) {
                watches.add(request.claim, row);
            } else if (request.claim != null) {
                watches.remove(request.claim);
            }
            if (repeat && request.kind == Request.Kind.FORCE_RELEASE && answer.equals(false)) {
                request.answer.completeExceptionally(new SQLException("the answer was folded away before it was read"));
            } else {
                request.answer.complete(repeat && request.kind == Request.Kind.LEAVE ? true : answer);
            }
        }
        parcel.answered = true;
        watches.saw(parcel.key, row.version(), replay.line).forEach(Runnable::run);
    }

    private void fail(Outbox.Parcel parcel, Throwable failure) {
        boolean refused = parcel.sends++ == 0 && failure instanceof SQLException sql && Dialect.isRefusal(sql);
        for (Request request : parcel.requests.values()) {
            if (request.claim != null && request.kind == Request.Kind.LEAVE) {
                watches.remove(request.claim);
            }
            request.answer.completeExceptionally(
                    refused && request.kind == Request.Kind.JOIN
                            ? new RefusedException(String.valueOf(failure.getMessage()), failure)
                            : failure);
        }
        parcel.answered = true;
    }
}
