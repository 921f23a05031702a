package dev.holdfast.lock.redis;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.holdfast.lock.spi.StoreReport;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Fails on a server that cannot keep locks, and reports what endangers or slows them. In a cluster it tries each primary,
 * and one that is away does not stop the start as long as another serves.
 */
final class StartCheck {
    /** For each step, since a cold JVM with little CPU can spend most of it on the first. */
    static final long LIMIT_SECONDS = 15;
    /** For what a lock can start without. */
    private static final long GRACE = SECONDS.toNanos(3);

    private final Router router;
    private final Transitions transitions;

    StartCheck(Router router, Transitions transitions) {
        this.router = router;
        this.transitions = transitions;
    }

    /** Throws what {@link Diagnosis} explains. */
    StoreReport run(WakeUps wakeUps, @Nullable Script foreign, String prefix, Duration lease)
            throws ExecutionException, TimeoutException, InterruptedException {
        if (router.connector.isCluster()) {
            await(CompletableFuture.runAsync(router.connector::refresh, router.threads::run));
        }
        CompletableFuture<Boolean> subscribed = wakeUps.start();
        Map<Primary, CompletableFuture<Boolean>> trials = new LinkedHashMap<>();
        for (int bucket : bucketOfEachPrimary()) {
            Primary primary = router.primaryOf(transitions.probe("mark", bucket).keys());
            trials.put(primary, new Trial(router, transitions, bucket, foreign).run());
        }
        List<Primary> passed = awaitTrials(trials);
        await(new SlotProbe(router, transitions).start());
        boolean published = trials.values().stream().filter(StartCheck::passed).allMatch(CompletableFuture::join);
        if (!published || (awaitBriefly(subscribed) && !subscribed.join())) {
            wakeUps.pause();
            router.warnings.add(
                    "Redis refuses pub/sub, so waiters poll. Allow SUBSCRIBE and PUBLISH on " + prefix + '*');
        }
        router.started();
        Info server = passed.get(0).server;
        return new StoreReport(
                server.product() + (router.connector.isCluster() ? " cluster" : ""),
                "keys " + prefix + '*',
                lease,
                survives(passed, server),
                router.warnings.report());
    }

    private int[] bucketOfEachPrimary() {
        int primaries = router.connector.primaries().size();
        Map<Primary, Integer> buckets = new LinkedHashMap<>();
        IntStream.range(0, KeyNames.BUCKETS)
                .takeWhile(bucket -> buckets.size() < primaries)
                .forEach(bucket -> buckets.putIfAbsent(
                        router.primaryOf(transitions.probe("mark", bucket).keys()), bucket));
        return buckets.values().stream().mapToInt(Integer::intValue).toArray();
    }

    private List<Primary> awaitTrials(Map<Primary, CompletableFuture<Boolean>> trials)
            throws ExecutionException, TimeoutException, InterruptedException {
        CompletableFuture<?> all = CompletableFuture.allOf(trials.values().toArray(CompletableFuture<?>[]::new));
        CompletableFuture<Boolean> first = new CompletableFuture<>();
        trials.values().forEach(trial -> trial.thenAccept(first::complete));
        all.whenComplete((done, failure) -> {
            if (trials.values().stream().noneMatch(StartCheck::passed)) {
                first.completeExceptionally(failure);
            }
        });
        await(first);
        awaitBriefly(all);
        for (var trial : trials.entrySet()) {
            if (trial.getValue().isCompletedExceptionally()
                    && trial.getValue()
                            .handle((done, failure) -> Diagnosis.isRefusal(failure, true))
                            .join()) {
                await(trial.getValue());
            }
            if (!passed(trial.getValue())) {
                router.warnings.add("The cluster's primary " + trial.getKey().address
                        + " did not serve a trial lock, so calls on its keys fail until it is back or replaced");
            }
        }
        return trials.entrySet().stream()
                .filter(trial -> passed(trial.getValue()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private static boolean passed(CompletableFuture<?> trial) {
        return trial.isDone() && !trial.isCompletedExceptionally();
    }

    private static String survives(List<Primary> primaries, Info server) {
        int acknowledging = primaries.stream()
                .mapToInt(primary -> primary.replicas(false).acknowledging())
                .min()
                .orElseThrow();
        String failover = acknowledging == 0
                ? "no failover, since no replica acknowledges it"
                : "a failover to a replica that acknowledged it (" + acknowledging + " must)";
        return failover
                + (server.get("aof_enabled").equals("0")
                        ? ", and no crash of the primary without one"
                        : ", and a crash only with appendonly and appendfsync always");
    }

    private static void await(CompletableFuture<?> answer)
            throws ExecutionException, TimeoutException, InterruptedException {
        answer.get(LIMIT_SECONDS, SECONDS);
    }

    /** Returns whether it succeeded. Only an Error, such as a missing class, is thrown. */
    private static boolean awaitBriefly(CompletableFuture<?> answer) throws ExecutionException, InterruptedException {
        try {
            answer.get(GRACE, NANOSECONDS);
            return true;
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error) {
                throw e;
            }
            return false;
        }
    }
}
