package dev.holdfast.lock.redis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The seam on Redis. The rules are in the Lua files, and the {@link Router} carries requests to them. */
final class RedisStore implements LockStore {
    final Router router;

    private final KeyNames names;
    private final Transitions transitions;
    private final WakeUps wakeUps;
    private final boolean grantsAreFinal;
    private final Duration lease;
    private final StoreReport report;

    /** Checks the server. With a {@code foreign} lock more must be taken, so a hand-over only prompts a renewal. */
    RedisStore(Router router, String keyPrefix, StoreSettings settings, @Nullable ForeignLock foreign)
            throws ExecutionException, TimeoutException, InterruptedException {
        this.router = router;
        this.names = new KeyNames(keyPrefix, settings.namespace());
        this.grantsAreFinal = foreign == null;
        this.lease = settings.lease();
        this.transitions = new Transitions(names, settings, grantsAreFinal);
        this.wakeUps = new WakeUps(router, names.channels() + settings.clientId(), this::handedOver);
        Script foreignTrial = foreign == null ? null : foreign.script(Transitions.TRIAL_LEASE);
        this.report = new StartCheck(router, transitions).run(wakeUps, foreignTrial, keyPrefix, settings.lease());
    }

    @Override
    public String name() {
        return "Redis";
    }

    @Override
    public Optional<StoreReport> report() {
        return Optional.of(report);
    }

    @Override
    public CompletableFuture<Standing> join(Claim claim) {
        Request request = transitions.join(claim);
        CompletableFuture<Standing> answer = awaitJoin(claim, request);
        router.send(request);
        return answer;
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        List<Request> prompt = new ArrayList<>();
        List<Request> confirmed = new ArrayList<>();
        List<CompletableFuture<Standing>> answers = new ArrayList<>(claims.size());
        for (Claim claim : claims) {
            Request request = transitions.renew(claim);
            boolean straightToReplicas = !wakeUps.isWaiting(claim) && router.needsReplicas(request.keys());
            (straightToReplicas ? confirmed : prompt).add(request);
            answers.add((straightToReplicas ? request.reply() : confirm(claim, request)).thenApply(reply -> {
                Standing standing = transitions.standing(reply, wakeUps.poll());
                if (standing instanceof Standing.Granted && wakeUps.remove(claim)) {
                    wakeUps.expectMessage();
                }
                return standing;
            }));
        }
        router.send(prompt, false);
        router.send(confirmed, true);
        return answers;
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
        wakeUps.remove(claim);
        return router.send(transitions.leave(claim, used)).thenApply("left"::equals);
    }

    @Override
    public Rejoin rejoin(Claim leaving, Claim joining) {
        Request leave = transitions.leave(leaving, true);
        Request join = transitions.join(joining);
        Rejoin answers = new Rejoin(leave.reply().thenApply("left"::equals), awaitJoin(joining, join));
        router.send(List.of(leave, join), false);
        return answers;
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        return router.send(transitions.inspect(key)).thenApply(reply -> Transitions.status(key, reply));
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        CompletableFuture<Set<String>> found = completedFuture(new HashSet<>());
        for (Primary primary : router.primaries()) {
            found = found.thenCompose(keys -> {
                CompletableFuture<Set<String>> done = new CompletableFuture<>();
                scan(primary, names.pattern(prefix), "0", keys, limit, done);
                return done;
            });
        }
        return found.thenApply(keys -> keys.stream().limit(limit).toList());
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        return force(key, token).thenApply(id -> !id.isEmpty());
    }

    @Override
    public MemoStore memos() {
        return new RedisMemos(router, names);
    }

    /** Returns the id of the claim that it removed, or the empty string. */
    CompletableFuture<String> force(String key, long token) {
        return router.send(transitions.force(key, token));
    }

    @Override
    public void close() {
        try {
            wakeUps.stop();
        } finally {
            router.close();
        }
    }

    private CompletableFuture<Standing> awaitJoin(Claim claim, Request request) {
        if (claim.waits()) {
            wakeUps.add(claim); // before the request, since the message can overtake its reply
        }
        return confirm(claim, request).handle((reply, failure) -> {
            if (failure == null) {
                Standing standing = transitions.standing(reply, wakeUps.poll());
                if (standing instanceof Standing.Granted) {
                    wakeUps.remove(claim);
                }
                return standing;
            }
            if (request.reply().isCompletedExceptionally()
                    && failure.getCause() instanceof ErrorReply error
                    && error.is("OOM", "NOPERM")) {
                wakeUps.remove(claim);
                throw new RefusedException(String.valueOf(error.getMessage()), error);
            }
            throw failure instanceof CompletionException wrapped ? wrapped : new CompletionException(failure);
        });
    }

    private CompletableFuture<String> confirm(Claim claim, Request request) {
        return router.confirm(request, () -> transitions.renew(claim));
    }

    private void handedOver(Claim claim, long token, boolean withLease) {
        if (!grantsAreFinal || router.needsReplicas(names.of(claim.key()))) {
            claim.recheck();
        } else if (withLease) {
            claim.handedOver(token, lease);
        } else {
            claim.handedOver(token);
        }
    }

    private void scan(
            Primary primary,
            String pattern,
            String cursor,
            Set<String> keys,
            int limit,
            CompletableFuture<Set<String>> done) {
        primary.prompt
                .command("SCAN", cursor, "MATCH", pattern, "COUNT", "2000")
                .thenAccept(page -> {
                    ((List<?>) page.get(1)).forEach(name -> keys.add(names.keyIn((String) name)));
                    if (page.get(0).equals("0") || keys.size() >= limit) {
                        done.complete(keys);
                    } else {
                        scan(primary, pattern, (String) page.get(0), keys, limit, done);
                    }
                })
                .whenComplete((unused, failure) -> {
                    if (failure != null) {
                        done.completeExceptionally(failure);
                    }
                });
    }
}
