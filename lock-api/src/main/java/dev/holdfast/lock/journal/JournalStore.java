package dev.holdfast.lock.journal;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;

/**
 * A store whose every change is one append to a key's row.
 *
 * <p>A client appends its requests, gets the row back, and {@linkplain Replay replays} it to learn the answers. So waiters
 * cannot make a holder's write fail, and many keys fit in one call. Callers put requests in the {@link Outbox}, two {@link
 * Writer}s empty it, and one {@link Poller} reads the rows named by the {@link Watches}. Nothing is kept here for a key that
 * is only held.
 */
public final class JournalStore implements LockStore {
    private static final int WRITERS = 2;

    final Journal journal;
    final Runner runner;
    final StoreSettings settings;
    final Outbox outbox = new Outbox();
    final SnapshotCache snapshots = new SnapshotCache();
    final Watches watches;
    /** Lets one writer at a time wait as long as a call's own store timeout. */
    final Semaphore longWait = new Semaphore(1);

    private final Optional<MemoStore> memos;

    /** The claims that were told to wait or found gone, so that their joins are no longer on the way. */
    private final Set<Claim> arrived = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    /** Starts the workers. */
    public JournalStore(Journal journal, Runner runner, StoreSettings settings) {
        this.journal = journal;
        this.runner = runner;
        this.settings = settings;
        this.memos = journal.memos().map(blocking -> new JournalMemos(blocking, runner, settings));
        Runner.Worker poller = runner.newWorker("poller");
        Runner.Worker subscriber = runner.newWorker("subscriber");
        this.watches = new Watches(runner, poller, subscriber);
        try {
            for (int i = 0; i < WRITERS; i++) {
                Runner.Worker writer = runner.newWorker("writer" + i);
                writer.start(new Writer(this, outbox.newHand(writer), i)::next);
            }
            poller.start(new Poller(this)::next);
            journal.wakeUps()
                    .ifPresent(wakeUps -> subscriber.start(new Subscriber(this, wakeUps)::next, wakeUps::pause));
        } catch (Throwable e) {
            runner.stop();
            throw e;
        }
    }

    /** Is {@link Journal#open}. */
    public static LockStore open(Journal journal, Threads threads, StoreSettings settings, Duration trialTimeout) {
        new Trial(journal, settings.namespace(), trialTimeout).run();
        return openUntried(journal, threads, settings);
    }

    /** Is {@link Journal#openToInspect}. */
    public static LockStore openUntried(Journal journal, Threads threads, StoreSettings settings) {
        return new JournalStore(journal, new ThreadRunner(threads), settings);
    }

    @Override
    public String name() {
        return journal.name();
    }

    @Override
    public Optional<StoreReport> report() {
        return journal.report();
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        Request join = joining(claim);
        outbox.add(List.of(join));
        return standing(join);
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        List<Request> requests = claims.stream()
                .map(claim -> new Request(Request.Kind.RENEW, claim.key(), RowFormat.renew(claim, settings), claim))
                .toList();
        outbox.add(requests);
        return requests.stream().map(this::standing).toList();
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
        return new Rejoin(leave.answer.thenApply(Boolean.class::cast), standing(join));
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return send(new Request(Request.Kind.FORCE_RELEASE, key, RowFormat.forceRelease(token), null), Boolean.class);
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        String id = Journal.Key.of(settings.namespace(), key).id();
        return read(() -> journal.read(id, settings.patience())).thenCompose(reading -> {
            Line line = reading.map(JournalStore::lineOf).orElseGet(() -> new Line(List.of(), 0));
            // A grant that follows an expiry has no token until a write fixes its time.
            return line.takeHandedOver().isEmpty()
                    ? CompletableFuture.completedFuture(line.status(key))
                    : send(new Request(Request.Kind.TICK, key, "", null), KeyStatus.class);
        });
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        return read(() -> {
            List<String> keys = new ArrayList<>();
            String after = "";
            while (true) {
                List<Journal.Reading> page = journal.scan(settings.namespace(), prefix, after, settings.patience());
                page.stream()
                        .filter(reading -> !lineOf(reading).isEmpty())
                        .limit(limit - keys.size())
                        .forEach(reading -> keys.add(reading.key()));
                if (page.size() < Journal.BATCH || keys.size() == limit) {
                    return keys;
                }
                after = page.get(page.size() - 1).row().id();
            }
        });
    }

    @Override
    public MemoStore memos() {
        return memos.orElseGet(LockStore.super::memos);
    }

    @Override
    public void close() {
        try {
            runner.stop();
            outbox.close();
        } finally {
            try {
                journal.close();
            } finally {
                runner.close();
            }
        }
    }

    private static Line lineOf(Journal.Reading reading) {
        Line line = Replay.of(reading.row()).line;
        line.takeHandedOver();
        line.advanceTo(reading.now());
        return line;
    }

    private Request joining(Claim claim) {
        return new Request(Request.Kind.JOIN, claim.key(), RowFormat.join(claim, settings), claim);
    }

    private CompletableFuture<Standing> standing(Request request) {
        return request.answer.thenApply(answer -> {
            if (answer instanceof Standing.Waiting || answer instanceof Standing.Gone) {
                arrived.add(Objects.requireNonNull(request.claim));
            }
            return (Standing) answer;
        });
    }

    /**
     * An unused claim that is not found leaves a tombstone, against a join that is still on its way. One that has arrived needs
     * none, and those of an overloaded crowd would swell the row until it never caught up. So it leaves as if it was used.
     */
    private Request leaving(Claim claim, boolean used) {
        boolean asUsed = used || (arrived.contains(claim) && claim.minimumHold().isZero());
        return new Request(Request.Kind.LEAVE, claim.key(), RowFormat.leave(claim, asUsed), claim);
    }

    private <T> CompletableFuture<T> send(Request request, Class<T> answer) {
        outbox.add(List.of(request));
        return request.answer.thenApply(answer::cast);
    }

    private <T> CompletableFuture<T> read(Callable<T> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        runner.read(new Step.Trip<>(call, result::complete, result::completeExceptionally));
        return result;
    }
}
