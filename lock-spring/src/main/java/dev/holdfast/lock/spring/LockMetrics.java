package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.LockStats;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;

/**
 * Turns the locks' events into meters. The tags are closed sets, so the number of series is fixed. Where there are several
 * locks, every meter has the tag {@code lock}, since Prometheus needs the same tags on all meters of a name.
 */
final class LockMetrics implements MeterBinder {
    private static final LockStats IDLE = new LockStats(0, 0, Duration.ZERO);

    private final ContextLocks locks;
    private final JobMetrics jobs;
    private final List<Map<Series, Meters>> registries = new CopyOnWriteArrayList<>();

    private record Series(String lock, LockMode mode) {}

    LockMetrics(ContextLocks locks, JobMetrics jobs) {
        this.locks = locks;
        this.jobs = jobs;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        jobs.bindTo(registry);
        Map<Series, Meters> series = new HashMap<>();
        for (String lock : locks.names()) {
            Tags tags = locks.areSeveral() ? Tags.of("lock", lock) : Tags.empty();
            for (LockMode mode : LockMode.values()) {
                series.put(
                        new Series(lock, mode),
                        new Meters(registry, tags.and("mode", mode.name().toLowerCase(Locale.ROOT))));
            }
            Gauge.builder("holdfast.active.holds", () -> stats(lock).holds())
                    .description("Holds that this instance has now")
                    .tags(tags)
                    .register(registry);
            Gauge.builder("holdfast.active.waiters", () -> stats(lock).waiters())
                    .description("Calls that wait in this instance now")
                    .tags(tags)
                    .register(registry);
            TimeGauge.builder(
                            "holdfast.oldest.hold",
                            () -> stats(lock).oldestHold().toMillis(),
                            TimeUnit.MILLISECONDS)
                    .description("Age of this instance's oldest hold")
                    .tags(tags)
                    .register(registry);
        }
        registries.add(series);
    }

    void record(String lock, LockEvent event) {
        for (Map<Series, Meters> series : registries) {
            Meters meters = series.get(new Series(lock, event.request().mode()));
            if (meters != null) {
                meters.record(event);
            }
        }
    }

    private LockStats stats(String lock) {
        return locks.isMade(lock) ? locks.get(lock).stats() : IDLE;
    }

    /** All are registered at once, so that an alert on a rate sees the first loss as a rise from zero. */
    private static final class Meters {
        private final Timer acquired;
        private final Timer timedOut;
        private final Timer released;
        private final Timer lost;
        private final Counter losses;
        private final Counter storeErrors;

        Meters(MeterRegistry registry, Tags tags) {
            Timer.Builder wait = Timer.builder("holdfast.wait")
                    .description("Time spent waiting for a key")
                    .tags(tags);
            Timer.Builder hold = Timer.builder("holdfast.hold")
                    .description("Time for which a key was held")
                    .tags(tags);
            acquired = wait.tag("outcome", "acquired").register(registry);
            timedOut = wait.tag("outcome", "timeout").register(registry);
            released = hold.tag("outcome", "released").register(registry);
            lost = hold.tag("outcome", "lost").register(registry);
            losses = Counter.builder("holdfast.losses")
                    .description("Holds that ended before their release")
                    .tags(tags)
                    .register(registry);
            storeErrors = Counter.builder("holdfast.store.errors")
                    .description("Calls, renewals and releases that the store failed")
                    .tags(tags)
                    .register(registry);
        }

        void record(LockEvent event) {
            switch (event.kind()) {
                case ACQUIRED -> acquired.record(event.waited());
                case TIMED_OUT -> timedOut.record(event.waited());
                case RELEASED -> released.record(event.held());
                case LOST -> {
                    lost.record(event.held());
                    losses.increment();
                }
                case STORE_ERROR -> storeErrors.increment();
            }
        }
    }
}
