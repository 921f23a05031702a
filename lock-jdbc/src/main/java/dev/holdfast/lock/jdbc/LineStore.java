package dev.holdfast.lock.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;

/**
 * The version-column backend: each key's line is one row, and each change to it is one statement.
 *
 * <p>A row is a folded line and a journal of the requests since. A client {@linkplain Append appends} its requests, gets
 * the row back, and {@linkplain Replay replays} it to learn the answers. The database only puts writes in order and
 * stamps them with its clock, so waiters cannot make a holder's write fail, and many keys fit in one statement.
 *
 * <p>Callers put requests in the {@link Outbox}. Two {@link Writer}s empty it, and one {@link Poller} reads the rows
 * named by the {@link Watches}. Nothing is kept here for a key that is only held.
 */
final class LineStore implements LockStore {
    private static final int WRITERS = 2;
    private static final int MAX_READS = 100_000;

    final Database database;
    final StoreSettings settings;
    final Patience patience;
    final Outbox outbox = new Outbox();
    final Folds folds = new Folds();
    final Watches watches = new Watches();
    /** Lets one writer at a time wait as long as a call's own store timeout. */
    final Semaphore longWait = new Semaphore(1);

    private final StoreReport report;
    private final Executor readers;

    /** A row, and the database's time when it was read. */
    private record Reading(LineRow row, String key, long now) {
        static Reading read(ResultSet row) throws SQLException {
            return new Reading(LineRow.read(row), new String(row.getBytes(6), UTF_8), row.getLong(7));
        }

        Line line() {
            Line line = Replay.of(row).line;
            line.takeHandedOver();
            line.advanceTo(now);
            return line;
        }
    }

    LineStore(Database database, StoreReport report, StoreSettings settings) {
        this.database = database;
        this.report = report;
        this.settings = settings;
        this.patience = new Patience(settings);
        this.readers = database.threads.pool("reader", 1, MAX_READS);
        for (int i = 0; i < WRITERS; i++) {
            database.threads.loop("writer" + i, new Writer(this, i));
        }
        database.threads.loop("poller", new Poller(this));
    }

    @Override
    public String name() {
        return database.dialect.name();
    }

    @Override
    public Optional<StoreReport> report() {
        return Optional.of(report);
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        return send(joining(claim), Standing.class);
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        List<Request> requests = claims.stream()
                .map(claim -> new Request(Request.Kind.RENEW, claim.key(), Records.renew(claim, settings), claim))
                .toList();
        outbox.add(requests);
        return requests.stream()
                .map(request -> request.answer.thenApply(Standing.class::cast))
                .toList();
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        return send(leaving(claim, used), Boolean.class);
    }

    @Override
    public Rejoin rejoin(Claim leaving, Claim joining) {
        Request leave = leaving(leaving, true);
        Request join = joining(joining);
        outbox.add(List.of(leave, join));
        return new Rejoin(leave.answer.thenApply(Boolean.class::cast), join.answer.thenApply(Standing.class::cast));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return send(new Request(Request.Kind.FORCE_RELEASE, key, Records.forceRelease(token), null), Boolean.class);
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        String id = new RowKey(settings.namespace(), key).id;
        return read(connection -> Sql.query(connection, select("id = ?"), Reading::read, id))
                .thenCompose(rows -> {
                    Line line = rows.isEmpty()
                            ? new Line(List.of(), 0)
                            : rows.get(0).line();
                    // A grant that follows an expiry has no token until a write fixes its time.
                    return line.takeHandedOver().isEmpty()
                            ? CompletableFuture.completedFuture(line.status(key))
                            : send(new Request(Request.Kind.TICK, key, "", null), KeyStatus.class);
                });
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        byte[] namespace = settings.namespace().getBytes(UTF_8);
        byte[] start = prefix.getBytes(UTF_8);
        String sql = select("id > ? AND namespace = ? AND SUBSTRING(lock_key FROM 1 FOR " + start.length
                + ") = ? AND busy_until > " + database.dialect.now() + " ORDER BY id LIMIT " + Database.BATCH);
        return read(connection -> {
            List<String> keys = new ArrayList<>();
            String after = "";
            while (true) {
                List<Reading> page = Sql.query(connection, sql, Reading::read, after, namespace, start);
                page.stream()
                        .filter(reading -> !reading.line().isEmpty())
                        .limit(limit - keys.size())
                        .forEach(reading -> keys.add(reading.key));
                if (page.size() < Database.BATCH || keys.size() == limit) {
                    return keys;
                }
                after = page.get(page.size() - 1).row.id();
            }
        });
    }

    @Override
    public void close() {
        try {
            watches.close();
            outbox.close();
        } finally {
            database.close();
        }
    }

    private Request joining(Claim claim) {
        return new Request(Request.Kind.JOIN, claim.key(), Records.join(claim, settings), claim);
    }

    private Request leaving(Claim claim, boolean used) {
        return new Request(Request.Kind.LEAVE, claim.key(), Records.leave(claim, used), claim);
    }

    private <T> CompletableFuture<T> send(Request request, Class<T> answer) {
        outbox.add(List.of(request));
        return request.answer.thenApply(answer::cast);
    }

    private String select(String condition) {
        return "SELECT " + LineRow.COLUMNS + ", lock_key, " + database.dialect.now() + " FROM " + database.dialect.table
                + " WHERE " + condition;
    }

    private <T> CompletableFuture<T> read(Database.Work<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        readers.execute(() -> {
            try {
                result.complete(database.call(patience.millis(), work));
            } catch (Throwable e) {
                result.completeExceptionally(e);
            }
        });
        return result;
    }
}
