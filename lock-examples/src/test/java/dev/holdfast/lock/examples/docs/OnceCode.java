package dev.holdfast.lock.examples.docs;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.recipes.Once;
import dev.holdfast.lock.recipes.Reservations;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.spring.OncePerTick;
import java.time.Duration;
import java.time.Instant;
import org.springframework.scheduling.annotation.Scheduled;

/** The code of docs/once.md. */
@SuppressWarnings("UnusedVariable")
abstract class OnceCode {
    DistributedLock lock;
    Duration wait;

    abstract void export(LockHandle held);

    abstract String pay(LockHandle held);

    abstract String importAfter(String cursor);

    void job(Instant tick) {
        ScheduledJob report = ScheduledJob.of(lock, "nightly-report").attempts(3);
        boolean ranHere = report.runOnce(tick, Duration.ofHours(1), held -> export(held));
    }

    void once(String requestId) {
        Once payouts = Once.of(lock, Duration.ofDays(1));
        String receipt = payouts.run("payout:" + requestId, wait, held -> pay(held));
    }

    void reservation() {
        Reservations seats = Reservations.of(lock);
        String ticket = seats.reserve("seat:14C", Duration.ofMinutes(10)).orElseThrow();
        boolean extended = seats.extend("seat:14C", ticket, Duration.ofMinutes(5));
        String booking = seats.redeem("seat:14C", ticket, wait, held -> pay(held));
    }

    void memo() {
        try (var l = lock.acquire("import", wait)) {
            String cursor = l.memo().orElse("");
            l.keepMemo(importAfter(cursor), Duration.ofDays(7));
        }
    }

    static class Reports {
        @Scheduled(cron = "0 0 3 * * *", zone = "Europe/Berlin")
        @OncePerTick(name = "nightly-report", attempts = 3, holdAtMost = "1h")
        public void report() {
            // ...
        }
    }
}
