package dev.holdfast.lock.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.spring.HoldfastAutoConfiguration;
import dev.holdfast.lock.spring.OncePerTick;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import dev.holdfast.lock.testkit.servers.Programs;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.scheduling.annotation.Scheduled;

/** Scrapes the starter once in each minute of a fake clock, and has promtool run the rules over those very samples. */
class AlertRulesTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock lock = store.newClient();
    private final AnnotationConfigApplicationContext service = new AnnotationConfigApplicationContext();
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Map<String, String> samples = new TreeMap<>();
    private int minute = -1;

    @TempDir
    Path directory;

    static class Reports {
        @Scheduled(cron = "@daily")
        @OncePerTick(name = "report")
        public void report() {}
    }

    private void start() {
        service.registerBean(DistributedLock.class, () -> lock);
        service.register(HoldfastAutoConfiguration.class);
        service.refresh();
        service.getBeansOfType(MeterBinder.class).values().forEach(meters -> meters.bindTo(registry));
        scrape();
    }

    @AfterEach
    void stop() {
        store.close();
        service.close();
    }

    @Test
    void firstLossFiresAndLaterResolves() throws IOException {
        start();
        lock.acquire("key", MINUTE);
        store.loseHold("key");
        pass(1);
        assertOnly("HoldfastHoldLost", "shop:8080 lost a hold before its release");

        pass(11);
        assertNone();
    }

    @Test
    void holdFiresOnceItIsOld() throws IOException {
        start();
        LockHandle held = lock.acquire("key", MINUTE);
        pass(14);
        assertNone();

        pass(2);
        assertOnly("HoldfastHoldGrowsOld", "shop:8080 has held a key for 16m 0s");

        held.close();
        pass(1);
        assertNone();
    }

    @Test
    void outageFiresButABlipDoesNot() throws IOException {
        start();
        outage(1);
        for (int i = 0; i < 6; i++) {
            pass(1);
            assertNone();
        }

        outage(7);
        assertOnly("HoldfastStoreErrors", "The lock store keeps failing for shop:8080");
    }

    @Test
    void dailyJobFiresOnceItHasMissedADay() throws IOException {
        service.register(Reports.class);
        start();
        lastSucceeded(25);
        assertNone();

        lastSucceeded(48);
        assertOnly("HoldfastJobStopped", "The job report has not succeeded for 2d 0h 0m");
    }

    private void outage(int minutes) {
        store.stall();
        for (int i = 0; i < minutes; i++) {
            lock.acquireAsync(LockRequest.exclusive("key"), Duration.ZERO);
            pass(1);
        }
        store.resume();
    }

    /** A job's times are those of the real clock, so this stores a run as an earlier instance would have. */
    private void lastSucceeded(int hoursAgo) {
        long millis = Instant.now().minus(Duration.ofHours(hoursAgo)).toEpochMilli();
        try (LockHandle held = lock.acquire("holdfast:job:report", MINUTE)) {
            held.keepMemo("1 failed 0 1 77 1000 1500 " + millis + "\nshop@host/main\nwhy", Duration.ofDays(1));
        }
        await().atMost(MINUTE)
                .until(() -> (int) registry.get("holdfast.job.since.success")
                                .timeGauge()
                                .value(TimeUnit.HOURS)
                        == hoursAgo);
        for (int i = 0; i < 3; i++) {
            scrape();
        }
    }

    private void pass(int minutes) {
        for (int i = 0; i < minutes; i++) {
            store.advance(MINUTE);
            scrape();
        }
    }

    private void scrape() {
        minute++;
        registry.scrape().lines().filter(line -> !line.startsWith("#")).forEach(line -> {
            String[] sample = line.split(" ", 2);
            String series = sample[0].contains("{") ? sample[0].replace("}", ",") : sample[0] + '{';
            samples.merge(series + "job=\"shop\",instance=\"shop:8080\"}", sample[1], (old, next) -> old + ' ' + next);
        });
    }

    private void assertNone() throws IOException {
        assertThat(firing()).isEmpty();
    }

    private void assertOnly(String alert, String summary) throws IOException {
        assertThat(firing()).containsOnlyOnce("Labels:").contains("alertname=\"" + alert + '"', "summary=\"" + summary);
    }

    /** promtool is told to expect none of the alerts now, and so prints those that fire. */
    private String firing() throws IOException {
        Path rules = Path.of("holdfast.rules.yml").toAbsolutePath();
        StringBuilder test =
                new StringBuilder("rule_files: ['%s']\ntests:\n- interval: 1m\n  input_series:\n".formatted(rules));
        samples.forEach(
                (series, values) -> test.append("  - {series: '%s', values: '%s'}\n".formatted(series, values)));
        test.append("  alert_rule_test:\n");
        for (String line : Files.readAllLines(rules)) {
            if (line.contains("- alert: ")) {
                test.append("  - {eval_time: " + minute + "m, alertname: " + line.replace("- alert: ", "") + "}\n");
            }
        }
        Path file = Files.writeString(directory.resolve("test.yml"), test);
        Process promtool = new ProcessBuilder(Programs.find("prometheus", "promtool"), "test", "rules", file.toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(promtool.getInputStream().readAllBytes(), UTF_8);
        return promtool.onExit().join().exitValue() == 0 ? "" : output;
    }
}
