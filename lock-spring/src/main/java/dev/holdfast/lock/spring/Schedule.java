package dev.holdfast.lock.spring;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.format.annotation.DurationFormat;
import org.springframework.format.datetime.standard.DurationFormatterUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.CronExpression;
import org.springframework.util.StringUtils;

/** Works out from a method's {@code @Scheduled} annotations which tick a call is for, so that all instances name the same. */
interface Schedule {

    /**
     * One planned run.
     *
     * @param next when the one after it is due
     * @param waitsForEarlier whether it is made up for, if an earlier one is still running
     */
    record Tick(Instant time, Instant next, boolean waitsForEarlier) {}

    /** Returns null if none has been due, or the schedule is switched off. */
    @Nullable
    Tick tickAt(ZonedDateTime now);

    /** Throws {@link IllegalArgumentException} for a schedule that has no ticks. */
    static Schedule of(Collection<Scheduled> annotations, UnaryOperator<String> resolve) {
        List<Schedule> all = annotations.stream().map(one -> of(one, resolve)).toList();
        if (all.isEmpty()) {
            throw new IllegalArgumentException("it has no @Scheduled, from which its ticks would come");
        }
        if (all.size() > 1 && all.stream().anyMatch(Slots.class::isInstance)) {
            throw new IllegalArgumentException("of several @Scheduled, all must be cron expressions");
        }
        return now -> all.stream()
                .map(one -> one.tickAt(now))
                .filter(Objects::nonNull)
                .max(Comparator.comparing(Tick::time))
                .orElse(null);
    }

    private static Schedule of(Scheduled scheduled, UnaryOperator<String> resolve) {
        String cron = resolve.apply(scheduled.cron()).strip();
        String zone = resolve.apply(scheduled.zone()).strip();
        if (cron.equals(Scheduled.CRON_DISABLED)) {
            return now -> null;
        } else if (!cron.isEmpty()) {
            return new Cron(
                    CronExpression.parse(cron),
                    zone.isEmpty()
                            ? null
                            : StringUtils.parseTimeZoneString(zone).toZoneId());
        }
        long rate = millis(scheduled, scheduled.fixedRate(), resolve.apply(scheduled.fixedRateString()));
        long delay = millis(scheduled, scheduled.fixedDelay(), resolve.apply(scheduled.fixedDelayString()));
        if (rate < 1 && delay < 1) {
            throw new IllegalArgumentException("its @Scheduled needs a cron, or a rate or delay of 1 ms or more");
        }
        return new Slots(Math.max(rate, delay), rate > 0);
    }

    private static long millis(Scheduled scheduled, long number, String text) {
        DurationFormat.Unit unit =
                DurationFormat.Unit.fromChronoUnit(scheduled.timeUnit().toChronoUnit());
        return text.isBlank()
                ? scheduled.timeUnit().toMillis(number)
                : DurationFormatterUtils.detectAndParse(text.strip(), unit).toMillis();
    }

    /** The latest time that an expression names. Without a zone it is in the scheduler's. */
    record Cron(CronExpression expression, @Nullable ZoneId zone) implements Schedule {
        private static final Duration LONGEST_GAP = Duration.ofDays(40 * 366);
        /** A timer counts on another clock than the calendar's, so a long wait can end early. */
        private static final Duration EARLIEST = Duration.ofSeconds(30);

        @Override
        public @Nullable Tick tickAt(ZonedDateTime given) {
            ZonedDateTime now = zone == null ? given : given.withZoneSameInstant(zone);
            ZonedDateTime due = latest(now);
            ZonedDateTime coming = expression.next(now);
            if (coming != null) {
                Duration early = Duration.between(now, coming);
                if (early.compareTo(EARLIEST) < 0
                        && (due == null || early.multipliedBy(10).compareTo(Duration.between(due, coming)) < 0)) {
                    due = coming;
                }
            }
            if (due == null) {
                return null;
            }
            ZonedDateTime next = Objects.requireNonNullElse(expression.next(due), now);
            return new Tick(
                    (isHourly(due) ? due : due.withEarlierOffsetAtOverlap()).toInstant(), next.toInstant(), true);
        }

        private @Nullable ZonedDateTime latest(ZonedDateTime now) {
            ZonedDateTime latest = null;
            for (Duration back = Duration.ofSeconds(1);
                    latest == null && back.compareTo(LONGEST_GAP) < 0;
                    back = back.multipliedBy(2)) {
                for (ZonedDateTime time = expression.next(now.minus(back));
                        time != null && !time.isAfter(now);
                        time = expression.next(time)) {
                    latest = time;
                }
            }
            return latest;
        }

        /** Returns whether it names this minute in every hour, so that a repeated hour is two. */
        private boolean isHourly(ZonedDateTime time) {
            return IntStream.range(0, 24)
                    .mapToObj(time.toLocalDateTime()::withHour)
                    .allMatch(other -> other.equals(expression.next(other.minusNanos(1))));
        }
    }

    /** Slots of one length since the epoch, whenever an instance was started. */
    final class Slots implements Schedule {
        private final long length;
        private final boolean fixedRate;
        private long origin;
        /** From the origin to the last call, or negative before the first. */
        private long periods = -1;

        Slots(long length, boolean fixedRate) {
            this.length = length;
            this.fixedRate = fixedRate;
        }

        /**
         * A rate is counted from one of its calls, or calls near a slot's edge would fall now on one side, now on the other. If
         * that call was late, they can do so too. So the count begins anew when two fall in one period.
         */
        @Override
        public synchronized Tick tickAt(ZonedDateTime now) {
            long millis = now.toInstant().toEpochMilli();
            long counted = Math.floorDiv(millis - origin + length / 10, length);
            if (fixedRate && periods >= 0 && counted > periods) {
                periods = counted;
            } else {
                origin = millis;
                periods = 0;
            }
            return new Tick(
                    Instant.ofEpochMilli((origin / length + periods) * length),
                    Instant.ofEpochMilli(origin + (periods + 1) * length),
                    fixedRate);
        }
    }
}
