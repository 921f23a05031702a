package dev.holdfast.lock.examples;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockedTask;
import dev.holdfast.lock.recipes.ScheduledJob;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;

/** Every instance starts the night's job. One does it, and another takes over if that one fails or dies. */
final class NightlyJob {
    private NightlyJob() {}

    /** Returns whether this instance did the work. */
    static <E extends Exception> boolean run(DistributedLock lock, LocalDate night, LockedTask<E> work) throws E {
        Instant tick = night.atStartOfDay(ZoneOffset.UTC).toInstant();
        return ScheduledJob.of(lock, "interest").attempts(3).runOnce(tick, Duration.ofHours(1), work);
    }
}
