package dev.holdfast.lock.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Shares keys with another library: a claim is granted once it has Holdfast's lock and then the other library's too. So it
 * excludes both the old instances and those that have left this mode, and tokens and order stay Holdfast's own.
 *
 * <p>Only the head of a key's line competes with the old instances, so it can afford to poll often.
 */
final class MigrationStore implements LockStore {
    private static final String OURS = "holdfast:";
    private static final Duration POLL = Duration.ofMillis(5);

    private final RedisStore own;
    private final ForeignLock foreign;
    private final Script script;
    /** By id, the claims that have not left. */
    private final Map<String, Stake> stakes = new ConcurrentHashMap<>();

    /** A claim's part in the other lock. */
    private static final class Stake {
        /** Whether it has had that lock, which it may take only once. */
        volatile boolean had;

        /** Completes when its leave's drop is over. A further drop waits for that, so as not to take its answer. */
        final CompletableFuture<Boolean> dropped = new CompletableFuture<>();
    }

    MigrationStore(RedisStore own, ForeignLock foreign, StoreSettings settings) {
        this.own = own;
        this.foreign = foreign;
        this.script = foreign.script("" + Transitions.millis(settings.lease()));
    }

    @Override
    public String name() {
        return own.name();
    }

    @Override
    public Optional<StoreReport> report() {
        return own.report()
                .map(report -> new StoreReport(
                        report.server(),
                        report.place() + ", shared with " + foreign.library(),
                        report.lease(),
                        report.survives(),
                        report.warnings()));
    }

    @Override
    public void checkSupported(LockRequest request) {
        if (request.mode() != LockMode.EXCLUSIVE || !request.minimumHold().isZero()) {
            throw new UnsupportedOperationException(
                    request + " cannot be shared with " + foreign.library()
                            + ", whose holders know only exclusive locks without holdAtLeast. Use a lock without the shared mode");
        }
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        stakes.put(claim.id(), new Stake());
        return own.join(claim)
                .whenComplete((standing, failure) -> {
                    if (standing instanceof Standing.Busy
                            || (failure != null && failure.getCause() instanceof RefusedException)) {
                        stakes.remove(claim.id()); // no leave will follow
                    }
                })
                .thenCompose(standing -> withForeign(claim, standing));
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        List<CompletableFuture<Standing>> answers = own.renew(claims);
        return IntStream.range(0, claims.size())
                .mapToObj(i -> answers.get(i).thenCompose(standing -> withForeign(claims.get(i), standing)))
                .toList();
    }

    /** The other lock goes first, so that the next in line finds it free. */
    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        Stake stake = Objects.requireNonNullElseGet(stakes.remove(claim.id()), Stake::new);
        boolean had = stake.had;
        return drop(claim.key(), claim.id())
                .whenComplete((dropped, failure) -> stake.dropped.complete(true))
                .thenCombine(own.leave(claim, used), (dropped, left) -> left && (dropped || !had));
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return own.inspect(key).thenCombine(own.router.send(request(key, "read", "")), (line, reply) -> {
            ClaimInfo old = holderIn(reply);
            return old == null || old.owner().application().startsWith(OURS)
                    ? line
                    : new KeyStatus(
                            key,
                            List.of(old),
                            Stream.concat(line.holders().stream(), line.waiters().stream())
                                    .map(c -> new ClaimInfo(c.mode(), c.owner(), c.age(), 0, c.timeLeft()))
                                    .toList());
        });
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        return own.keys(prefix, limit);
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return own.force(key, token)
                .thenCompose(id ->
                        id.isEmpty() ? completedFuture(false) : drop(key, id).thenApply(dropped -> true));
    }

    @Override
    public MemoStore memos() {
        return own.memos();
    }

    @Override
    public void close() {
        own.close();
    }

    private CompletableFuture<Standing> withForeign(Claim claim, Standing standing) {
        Stake stake = stakes.get(claim.id());
        if (!(standing instanceof Standing.Granted granted)) {
            return completedFuture(standing);
        }
        if (stake == null) {
            return completedFuture(new Standing.Gone());
        }
        boolean had = stake.had;
        Request request = request(claim.key(), had ? "keep" : "take", claim.id());
        own.router.send(request);
        return own.router
                .confirm(request, () -> request(claim.key(), "keep", claim.id()))
                .thenApply(reply -> {
                    if (!reply.equals("granted")) {
                        return had
                                ? new Standing.Gone()
                                : new Standing.Waiting(
                                        granted.remaining(), granted.token() - 1, POLL, 1, holderIn(reply));
                    }
                    stake.had = true;
                    if (!stakes.containsKey(claim.id())) { // its leave may have overtaken this request
                        stake.dropped.thenRun(() -> drop(claim.key(), claim.id()));
                    }
                    return granted;
                });
    }

    private CompletableFuture<Boolean> drop(String key, String id) {
        return own.router.send(request(key, "drop", id)).thenApply("left"::equals);
    }

    /** The other library knows no namespaces. */
    private Request request(String key, String name, String id) {
        return new Request(script, List.of(foreign.keyPrefix() + key), name + ' ' + OURS + id);
    }

    private static @Nullable ClaimInfo holderIn(String reply) {
        String[] words = reply.split(" ", 3); // "held", time left, holder
        return words.length < 3
                ? null
                : new ClaimInfo(
                        LockMode.EXCLUSIVE,
                        Owner.parse(words[2]),
                        Duration.ZERO,
                        0,
                        Duration.ofMillis(Math.max(0, Long.parseLong(words[1]))));
    }
}
