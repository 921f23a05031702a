package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;

/**
 * The {@code FOR UPDATE} backend: a hold is an open transaction that has locked the key's row, and the line is the
 * database's own queue for that row. Each claim is a {@link ForUpdateClaim}, which is kept here from its join to its leave.
 *
 * <p>Only claims that are being taken share a pool of threads. Renewals and releases never wait behind them, so they go on when
 * the pool is exhausted.
 */
final class ForUpdateStore implements LockStore {
    private static final int MAX_TAKING = 128;
    private static final int MAX_QUEUED = 100_000;

    final Database database;
    final StoreSettings settings;
    /** What the database promises of an idle transaction. */
    final Duration lease;

    /** What a waiting claim is promised. Under a long lease it is enough for a hand-over to need no renewal. */
    final Duration waitingLease;

    private final StoreReport report;
    private final Executor takers;
    private final Map<String, ForUpdateClaim> claims = new ConcurrentHashMap<>();

    ForUpdateStore(Database database, StoreReport report, StoreSettings settings) {
        this.report = report;
        this.database = database;
        this.settings = settings;
        this.lease = database.dialect.rowLocks().idleLimit(settings.lease());
        this.waitingLease = Collections.max(List.of(
                lease.minusNanos(ForUpdateClaim.HEARD_RECENTLY),
                Collections.min(List.of(lease, settings.waitingLease()))));
        this.takers = database.threads.pool("taker", MAX_TAKING, MAX_QUEUED);
    }

    static UnsupportedOperationException unsupported(String what) {
        return new UnsupportedOperationException(
                "The FOR UPDATE backend does not support " + what + ". Use the version column, JdbcBackend.of(...)");
    }

    @Override
    public String name() {
        return database.dialect.name() + " (FOR UPDATE)";
    }

    @Override
    public Optional<StoreReport> report() {
        return Optional.of(report);
    }

    @Override
    public void checkSupported(LockRequest request) {
        if (request.mode() != LockMode.EXCLUSIVE) {
            throw unsupported("shared holds or permits");
        }
        if (!request.minimumHold().isZero()) {
            throw unsupported("holdAtLeast");
        }
        int keys = request.keys().size();
        if (keys > 1 && keys > database.pool.size()) {
            throw unsupported(keys + " keys at once on a pool of " + database.pool.size()
                    + " connections, since each key takes one");
        }
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        ForUpdateClaim joining = new ForUpdateClaim(this, claim);
        claims.put(claim.id(), joining);
        return start(claim, joining);
    }

    private CompletableFuture<Standing> start(Claim claim, ForUpdateClaim joining) {
        takers.execute(joining::take);
        return joining.joined.whenComplete((standing, failure) -> {
            if (standing instanceof Standing.Busy || failure instanceof RefusedException) {
                claims.remove(claim.id());
            }
        });
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> renewed) {
        return renewed.stream()
                .map(claim -> {
                    ForUpdateClaim known = claims.get(claim.id());
                    return known == null
                            ? CompletableFuture.<Standing>completedFuture(new Standing.Gone())
                            : known.renew();
                })
                .toList();
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        ForUpdateClaim known = claims.get(claim.id());
        if (known == null) {
            return CompletableFuture.completedFuture(true);
        }
        known.leave();
        return known.left.whenComplete((intact, failure) -> claims.remove(claim.id()));
    }

    /** Joins only after the commit. The database then has given the row to its next waiter, and a pool of one will do. */
    @Override
    public Rejoin rejoin(Claim leaving, Claim joining) {
        ForUpdateClaim next = new ForUpdateClaim(this, joining);
        claims.put(joining.id(), next);
        CompletableFuture<Boolean> left = leave(leaving, true);
        return new Rejoin(left, left.thenCompose(unused -> start(joining, next)));
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        throw unsupported("inspect, since other sessions cannot see who has a row");
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        throw unsupported("list, since other sessions cannot see who has a row");
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        throw unsupported("forceRelease; an operator can end the holder's session instead");
    }

    @Override
    public void close() {
        try {
            claims.values().forEach(ForUpdateClaim::leave);
            claims.clear();
        } finally {
            database.close();
        }
    }
}
