package dev.holdfast.lock.spring;

import static dev.holdfast.lock.spring.Contexts.LONG;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** Instances are contexts over one fake store, each with a scheduler of one thread and a clock of its own. */
class OncePerTickTest {
    private static final String KEY = "holdfast:job:report";
    private static final Instant NOON = Instant.parse("2027-01-01T12:00:00Z");

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock other = store.newClient();
    private final List<Throwable> handled = new CopyOnWriteArrayList<>();
    private final List<AnnotationConfigApplicationContext> instances = new ArrayList<>();
    private final AtomicInteger runs = new AtomicInteger();

    /** Is called by hand, as the scheduler would. */
    static class Daily {
        @Autowired
        private Runnable work;

        @Scheduled(cron = "0 0 12 * * *", zone = "UTC")
        @OncePerTick(name = "report", attempts = 3, holdAtMost = "1h")
        public void report() {
            work.run();
        }
    }

    @EnableScheduling
    static class EverySecond {
        @Autowired
        private Runnable work;

        @Scheduled(cron = "${report.cron:* * * * * *}")
        @OncePerTick(name = "report")
        public void report() {
            work.run();
        }
    }

    @EnableRetry(order = 0)
    static class Retried {
        @Autowired
        private Runnable work;

        @Scheduled(fixedRate = 1, timeUnit = TimeUnit.DAYS)
        @OncePerTick(name = "report")
        @Retryable(backoff = @Backoff(1))
        public void report() {
            work.run();
        }
    }

    @EnableRetry(order = 0)
    static class RetriedWithAttempts {
        @Autowired
        private Runnable work;

        @Scheduled(cron = "@daily")
        @OncePerTick(name = "report", attempts = 3)
        @Retryable(backoff = @Backoff(1))
        public void report() {
            work.run();
        }
    }

    @EnableTransactionManagement
    static class Booking {
        @Autowired
        private Runnable work;

        @Bean
        static PlatformTransactionManager transactions() {
            return new JdbcTransactionManager(new DriverManagerDataSource(
                    POSTGRES.get().url(), POSTGRES.get().user(), POSTGRES.get().password()));
        }

        @Scheduled(cron = "@daily")
        @OncePerTick(name = "report")
        @Transactional
        public void report() {
            work.run();
        }
    }

    private static final AtomicReference<PostgresServer> POSTGRES = new AtomicReference<>();

    @AfterEach
    void close() {
        instances.forEach(AnnotationConfigApplicationContext::close);
        store.close();
    }

    private <T> T start(Class<T> job, Clock clock, Runnable work) {
        var context = new AnnotationConfigApplicationContext();
        instances.add(context);
        TestPropertyValues.of("holdfast.shutdown-grace=0s").applyTo(context);
        ThreadPoolTaskScheduler scheduler = new ThreadPoolTaskScheduler();
        scheduler.setClock(clock);
        scheduler.setErrorHandler(handled::add);
        context.registerBean("taskScheduler", ThreadPoolTaskScheduler.class, () -> scheduler);
        context.registerBean("lock", DistributedLock.class, () -> store.newClient());
        context.registerBean("work", Runnable.class, () -> work);
        context.register(job, HoldfastAutoConfiguration.class);
        context.refresh();
        return context.getBean(job);
    }

    private Daily daily(Duration afterNoon, Runnable work) {
        return start(Daily.class, Clock.fixed(NOON.plus(afterNoon), ZoneOffset.UTC), work);
    }

    private <T> T bean(int instance, Class<T> type) {
        return instances.get(instance).getBean(type);
    }

    private ScheduledJob.Run lastRun() {
        return ScheduledJob.of(other, "report").lastRun().orElseThrow();
    }

    private void failTwice() {
        if (runs.incrementAndGet() <= 2) {
            throw new ArithmeticException("run " + runs);
        }
    }

    @Test
    void realSchedulersWhoseClocksDifferRunEachTickOnce() {
        List<Instant> ticks = new CopyOnWriteArrayList<>();
        for (int millis : List.of(-120_000, -400, 0)) {
            start(
                    EverySecond.class,
                    Clock.offset(Clock.systemUTC(), Duration.ofMillis(millis)),
                    () -> ticks.add(lastRun().tick()));
        }
        int before = ticks.size();

        await().atMost(LONG).until(() -> ticks.size() >= before + 3);

        assertThat(ticks).doesNotHaveDuplicates().isSorted().allMatch(tick -> tick.toEpochMilli() % 1_000 == 0);
        assertThat(handled).isEmpty();
    }

    @Test
    void instanceThatFiresMinutesLaterSkipsTheTickAndRunsTheNext() {
        daily(ZERO, runs::incrementAndGet).report();
        daily(Duration.ofMinutes(7), runs::incrementAndGet).report();
        assertThat(runs).hasValue(1);
        assertThat(lastRun().tick()).isEqualTo(NOON);

        daily(Duration.ofDays(1), runs::incrementAndGet).report();
        assertThat(runs).hasValue(2);
    }

    @Test
    void standByLeavesItsCallersThreadAndTakesOverAfterACrash() {
        AtomicLong token = new AtomicLong();
        Daily second = daily(ZERO, () -> token.set(CurrentLock.handle().fencingToken()));
        Daily first = daily(ZERO, () -> {
            second.report();
            await().atMost(LONG).until(() -> other.inspect(KEY).waiters().size() == 1);
            store.crash(bean(1, DistributedLock.class));
        });

        assertThatThrownBy(first::report).isInstanceOf(LockLostException.class);
        store.advance(Duration.ofSeconds(30));

        await().atMost(LONG).until(() -> lastRun().state() == ScheduledJob.State.SUCCEEDED);
        assertThat(lastRun().attempt()).isEqualTo(2);
        assertThat(token).hasPositiveValue();
    }

    @Test
    void loneInstanceUsesItsAttemptsAndEachFailureIsSeen() {
        assertThatThrownBy(daily(ZERO, this::failTwice)::report)
                .isInstanceOf(ArithmeticException.class)
                .hasMessage("run 1");
        assertThat(lastRun().failure())
                .hasValueSatisfying(why -> assertThat(why).startsWith("java.lang.ArithmeticException: run"));

        await().atMost(LONG).until(() -> lastRun().state() == ScheduledJob.State.SUCCEEDED && !handled.isEmpty());

        assertThat(runs).hasValue(3);
        assertThat(handled).singleElement().extracting(Throwable::getMessage).isEqualTo("run 2");
    }

    @Test
    void retryWithNoAttemptsLeftGetsTheFailureAndNotASkip() {
        assertThatThrownBy(start(Retried.class, Clock.systemUTC(), this::failTwice)::report)
                .hasMessage("run 1");
        assertThat(runs).hasValue(1);
    }

    @Test
    void workThatEndedAfterALossIsNotRepeatedByItsOwnInstance() {
        Daily job = daily(ZERO, this::loseTheHold);

        assertThatThrownBy(job::report).isInstanceOf(LockLostException.class);

        awaitNoStandBy();
        assertThat(runs).hasValue(1);
    }

    @Test
    void workThatEndedAfterALossIsNotRepeatedByARetry() {
        RetriedWithAttempts job =
                start(RetriedWithAttempts.class, Clock.fixed(NOON, ZoneOffset.UTC), this::loseTheHold);

        assertThatThrownBy(job::report).isInstanceOf(LockLostException.class);

        awaitNoStandBy();
        assertThat(runs).hasValue(1);
    }

    private void loseTheHold() {
        runs.incrementAndGet();
        store.loseHold(KEY);
    }

    private static void awaitNoStandBy() {
        await().atMost(LONG)
                .until(() -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().startsWith("holdfast-stand-by")));
    }

    @Test
    void tickThatMeetsAnOutageRunsWhenTheStoreIsBack() {
        Daily job = daily(ZERO, runs::incrementAndGet);
        store.stall();
        job.report();
        assertThat(runs).hasValue(0);

        store.resume();

        await().atMost(LONG).until(() -> runs.get() == 1);
    }

    @Test
    void transactionDoesNotCommitAfterALoss() {
        try (PostgresServer postgres = PostgresServer.start()) {
            POSTGRES.set(postgres);
            AtomicReference<JdbcTemplate> sql = new AtomicReference<>();
            Booking job = start(Booking.class, Clock.systemUTC(), () -> {
                sql.get().execute("INSERT INTO booking VALUES (1)");
                store.loseHold(KEY);
            });
            sql.set(new JdbcTemplate(
                    ((JdbcTransactionManager) bean(0, PlatformTransactionManager.class)).getDataSource()));
            sql.get().execute("CREATE TABLE booking (id INT)");

            assertThatThrownBy(job::report).isInstanceOf(LockLostException.class);

            assertThat(sql.get().queryForList("SELECT * FROM booking")).isEmpty();
        }
    }

    @Test
    void endpointAndMeterShowARunOfAnotherInstance() {
        daily(ZERO, () -> {});
        MeterRegistry registry = new SimpleMeterRegistry();
        bean(0, LockMetrics.class).bindTo(registry);
        TimeGauge since =
                registry.get("holdfast.job.since.success").tag("name", "report").timeGauge();
        LockEndpoint endpoint = bean(0, LockEndpoint.class);
        assertThat(endpoint.keys(null, null, null, null)).containsEntry("jobs", List.of(Map.of("name", "report")));

        long dayAgo = Instant.now().minus(Duration.ofDays(1)).toEpochMilli();
        try (LockHandle held = other.acquire(KEY, LONG)) {
            held.keepMemo("1 failed 0 2 77 1000 1500 " + dayAgo + "\nshop@host/main\nwhy", Duration.ofDays(1));
        }

        await().atMost(LONG).until(() -> Math.round(since.value(TimeUnit.HOURS)) == 24);
        assertThat(endpoint.keys(null, null, null, null))
                .containsEntry(
                        "jobs",
                        List.of(Map.of(
                                "name",
                                "report",
                                "state",
                                "failed",
                                "tick",
                                "1970-01-01T00:00:00Z",
                                "attempt",
                                2,
                                "owner",
                                "shop@host/main",
                                "start",
                                "1970-01-01T00:00:01Z",
                                "durationMillis",
                                1_500L,
                                "failure",
                                "why",
                                "lastSuccess",
                                Instant.ofEpochMilli(dayAgo).toString())));
    }
}
