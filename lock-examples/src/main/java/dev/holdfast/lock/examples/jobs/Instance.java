package dev.holdfast.lock.examples.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.redis.RedisBackend;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;

/** One instance of a service, whose clock is wrong. It starts every tick when that clock says so, and prints what came of it. */
final class Instance {
    static final Duration PERIOD = Duration.ofSeconds(2);
    static final int TICKS = 5;

    private Instance() {}

    /** Takes the store's URI and its clock's error, and then reads the first tick. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Clock clock = Clock.offset(Clock.systemUTC(), Duration.parse(arguments[1]));
        try (DistributedLock lock = DistributedLock.builder(RedisBackend.of(arguments[0]))
                .lease(Duration.ofSeconds(3))
                .build()) {
            ScheduledJob report = ScheduledJob.of(lock, "report").attempts(2);
            System.out.println("ready");
            Instant first = Instant.parse(new BufferedReader(new InputStreamReader(System.in, UTF_8)).readLine());
            for (int i = 1; i <= TICKS; i++) {
                int number = i;
                Instant tick = first.plus(PERIOD.multipliedBy(i - 1));
                Thread.sleep(Math.max(0, Duration.between(clock.instant(), tick).toMillis()));
                boolean ran = report.runOnce(tick, Duration.ofMinutes(1), held -> {
                    System.out.println("begins tick " + number);
                    Thread.sleep(PERIOD.toMillis() / 2);
                });
                System.out.println((ran ? "finishes" : "skips") + " tick " + number);
            }
        }
    }
}
