package dev.holdfast.lock.spring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.spi.Threads;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;

/** Gives the time since each job last succeeded on any instance. The tag is not {@code job}, which Prometheus sets itself. */
final class JobMetrics implements MeterBinder {
    private static final ThreadFactory THREADS = new Threads("").factory("job-meter");
    /** A scrape waits no longer for the store. The gauge then goes on from the last answer. */
    private static final long PATIENCE_MILLIS = 250;

    private final Jobs jobs;

    JobMetrics(Jobs jobs) {
        this.jobs = jobs;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        jobs.forEach(method -> TimeGauge.builder(
                        "holdfast.job.since.success", new SinceSuccess(method)::millis, MILLISECONDS)
                .description(
                        "Time since a job last succeeded on any instance, or since this one started if it never has")
                .tag("name", method.name)
                .register(registry));
    }

    private static final class SinceSuccess {
        private final TickedMethod method;
        private volatile Instant since = Instant.now();
        private CompletableFuture<?> asked = CompletableFuture.completedFuture(null);

        SinceSuccess(TickedMethod method) {
            this.method = method;
        }

        synchronized long millis() {
            if (asked.isDone()) {
                asked = CompletableFuture.runAsync(
                        this::ask, task -> THREADS.newThread(task).start());
                asked.handle((done, failure) -> true)
                        .completeOnTimeout(false, PATIENCE_MILLIS, MILLISECONDS)
                        .join();
            }
            return Math.max(0, Duration.between(since, Instant.now()).toMillis());
        }

        private void ask() {
            method.job().lastRun().flatMap(ScheduledJob.Run::lastSuccess).ifPresent(time -> since = time);
        }
    }
}
