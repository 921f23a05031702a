package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import java.sql.SQLException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One claim of the {@code FOR UPDATE} backend, and its connection.
 *
 * <p>It goes TAKING, HELD, OVER. One thread takes it to HELD, in waits of a second each, so that a silent
 * database is told apart from a busy key. After that it needs a thread only for a renewal or the release, and those run
 * one at a time under {@code turn}. The mutex guards the fields, and no future is completed under it. Whatever cuts a
 * step short, the engine's next leave runs the release, which ends the claim from any state.
 *
 * <p>A grant inherits the promise of the last "waiting" answer, which may be given while word of the grant is on its way.
 * The database's idle timer starts no earlier than {@code heardAt}. A promise that ends within a lease of that is kept
 * whenever the grant came. After any other, the engine learns of the grant only from a renewal that a statement answers.
 */
final class ForUpdateClaim {
    static final long HEARD_RECENTLY = TimeUnit.MILLISECONDS.toNanos(ForUpdateSession.WAIT_MILLIS + 250);
    private static final long MILLIS_BETWEEN_CANCELS = 50;

    private enum Stage {
        TAKING,
        HELD,
        OVER
    }

    final CompletableFuture<Standing> joined = new CompletableFuture<>();
    /** Completes when the connection has gone back, with whether the row was locked to the end. */
    final CompletableFuture<Boolean> left = new CompletableFuture<>();

    private final ForUpdateStore store;
    private final Claim claim;
    private final Journal.Key key;
    private final long patience;
    private final ReentrantLock turn = new ReentrantLock();
    private final ReentrantLock mutex = new ReentrantLock();
    private Stage stage = Stage.TAKING;
    private boolean leaving;
    /** When the last attempt found the row busy, which is before the next was sent. */
    private long heardAt;
    /** Whether a "waiting" answer has promised more than a lease from then. */
    private boolean overpromised;

    private long token;
    /** Whether {@link #take} is running. */
    private volatile boolean taking;

    private volatile @Nullable ForUpdateSession session;
    private volatile @Nullable Throwable failure;
    /** The answer to the renewals for which no statement has been sent yet. */
    private @Nullable CompletableFuture<Standing> renewal;

    ForUpdateClaim(ForUpdateStore store, Claim claim) {
        this.store = store;
        this.claim = claim;
        this.key = Journal.Key.of(store.settings.namespace(), claim.key());
        this.patience = store.settings.patience(claim).toMillis();
    }

    /** Connects and waits for the row, until it has it or the claim leaves. */
    void take() {
        taking = true;
        try {
            if (isWanted()) {
                ForUpdateSession opened = new ForUpdateSession(store.database, store.settings.lease(), patience);
                session = opened;
                long stamped = lock(opened);
                if (stamped != RowLocks.BUSY) {
                    opened.hold();
                    granted(stamped);
                    return;
                }
            }
            end(true);
            joined.complete(new Standing.Busy(1, null));
        } catch (Throwable e) {
            failure = e;
            failed(e);
            end(true);
            boolean refused = e instanceof SQLException sql && Dialect.isRefusal(sql);
            if (!joined.completeExceptionally(refused ? new RefusedException(e.toString(), e) : e)) {
                claim.recheck();
            }
        } finally {
            taking = false;
        }
    }

    private long lock(ForUpdateSession opened) throws SQLException {
        for (boolean wait = false; isWanted(); wait = true) {
            long stamped = opened.lock(key, wait);
            if (stamped != RowLocks.BUSY || !claim.waits()) {
                return stamped;
            }
            guarded(() -> {
                overpromised = false;
                heardAt = System.nanoTime();
                return true;
            });
            joined.complete(waiting());
            answerRenewals(waiting());
        }
        return RowLocks.BUSY;
    }

    private void granted(long stamped) {
        boolean wanted = guarded(() -> {
            token = stamped;
            if (!leaving) {
                stage = Stage.HELD;
                if (renewal != null) {
                    inTurn(this::ping);
                }
            }
            return !leaving;
        });
        if (!wanted) {
            end(true);
            joined.complete(new Standing.Gone());
        } else if (!joined.complete(new Standing.Granted(stamped, store.lease))) {
            if (guarded(() -> overpromised)) {
                claim.recheck();
            } else {
                claim.handedOver(stamped);
            }
        }
    }

    CompletableFuture<Standing> renew() {
        return guarded(() -> {
            if (stage == Stage.OVER || leaving) {
                return CompletableFuture.completedFuture(new Standing.Gone());
            }
            long silence = System.nanoTime() - heardAt;
            if (stage == Stage.TAKING && silence < HEARD_RECENTLY) {
                overpromised |= silence > store.lease.minus(store.waitingLease).toNanos();
                return CompletableFuture.completedFuture(waiting());
            }
            if (renewal == null) {
                if (stage == Stage.HELD) {
                    inTurn(this::ping);
                }
                renewal = new CompletableFuture<>();
            }
            return renewal;
        });
    }

    private void ping() {
        CompletableFuture<Standing> answer = takeRenewal();
        if (answer == null) {
            return;
        }
        boolean held;
        try {
            held = guarded(() -> stage == Stage.HELD)
                    && Objects.requireNonNull(session).stillHolds(key, token);
        } catch (Throwable e) {
            failure = e;
            held = false; // its transaction is over, or cannot be used again
        }
        // The holder is told before the row is freed.
        answer.complete(held ? new Standing.Granted(token, store.lease) : new Standing.Gone());
        if (!held) {
            failed(failure);
            end(false);
        }
    }

    void leave() {
        boolean unconnected = guarded(() -> {
            ForUpdateSession opened = session;
            boolean withTaker = taking && stage != Stage.HELD;
            if (opened != null && withTaker && !leaving && stage == Stage.TAKING) {
                store.database.threads.run(() -> cancel(opened));
            } else if (opened != null && !withTaker && !left.isDone() && !(leaving && turn.isLocked())) {
                inTurn(this::release);
            }
            leaving = true;
            return opened == null;
        });
        // A claim that still waits for a connection has nothing in the database, and now never will.
        if (unconnected) {
            left.complete(true);
        }
    }

    private void cancel(ForUpdateSession waiting) {
        do {
            waiting.cancel();
        } while (taking && store.database.staysOpenFor(MILLIS_BETWEEN_CANCELS));
    }

    private void release() {
        if (!guarded(() -> stage == Stage.HELD)) {
            end(failure == null);
            return;
        }
        ForUpdateSession held = Objects.requireNonNull(session);
        guarded(() -> stage = Stage.OVER);
        try {
            held.release(key, token);
        } catch (Throwable e) {
            held.failed(e);
            held.close();
            end(mayHaveCommitted());
            return;
        }
        end(true);
    }

    private void failed(@Nullable Throwable cause) {
        ForUpdateSession opened = session;
        if (opened != null && cause != null) {
            opened.failed(cause);
        }
    }

    private void inTurn(Runnable step) {
        store.database.threads.run(() -> {
            turn.lock();
            try {
                step.run();
            } finally {
                turn.unlock();
            }
        });
    }

    /**
     * Tells a commit whose reply was lost from a connection that had been killed, which lost the hold. The row knows its
     * last two committed tokens. If two more holders have come and gone, this errs on the side of a loss.
     */
    private boolean mayHaveCommitted() {
        String sql = "SELECT token FROM " + store.database.dialect.table + " WHERE id = ? AND ? IN (token, previous)";
        try {
            return store.database.call(
                    patience,
                    connection -> !Sql.numbers(connection, sql, key.id(), token).isEmpty());
        } catch (SQLException | RuntimeException e) {
            return true;
        }
    }

    private void end(boolean intact) {
        guarded(() -> stage = Stage.OVER);
        ForUpdateSession opened = session;
        if (opened != null) {
            opened.close();
        }
        CompletableFuture<Standing> unanswered = takeRenewal();
        Throwable cause = failure;
        if (unanswered != null && cause != null) {
            unanswered.completeExceptionally(cause);
        } else if (unanswered != null) {
            unanswered.complete(new Standing.Gone());
        }
        left.complete(intact);
    }

    private void answerRenewals(Standing standing) {
        CompletableFuture<Standing> unanswered = takeRenewal();
        if (unanswered != null) {
            unanswered.complete(standing);
        }
    }

    private @Nullable CompletableFuture<Standing> takeRenewal() {
        mutex.lock();
        try {
            CompletableFuture<Standing> taken = renewal;
            renewal = null;
            return taken;
        } finally {
            mutex.unlock();
        }
    }

    private Standing waiting() {
        return new Standing.Waiting(store.waitingLease, 0, store.waitingLease, 1, null);
    }

    private boolean isWanted() {
        return guarded(() -> !leaving) && !store.database.isClosed();
    }

    private <T extends @Nullable Object> T guarded(Supplier<T> step) {
        mutex.lock();
        try {
            return step.get();
        } finally {
            mutex.unlock();
        }
    }
}
