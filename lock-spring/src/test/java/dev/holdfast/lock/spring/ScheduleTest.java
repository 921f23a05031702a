package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.support.CronExpression;

class ScheduleTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    private static Schedule schedule(Map<String, Object> attributes) {
        return Schedule.of(
                List.of(AnnotationUtils.synthesizeAnnotation(attributes, Scheduled.class, null)), text -> text);
    }

    private static Instant tick(Schedule schedule, Instant now) {
        return schedule.tickAt(now.atZone(ZoneOffset.UTC)).time();
    }

    /** Returns the ticks of instances that start at each quarter of an hour, and fire as Spring has them. */
    private static Set<Instant> ticksOfADay(String cron, String day) {
        Schedule schedule = schedule(Map.of("cron", cron, "zone", "Europe/Berlin"));
        ZonedDateTime midnight = LocalDate.parse(day).atStartOfDay(BERLIN);
        Set<Instant> ticks = new TreeSet<>();
        for (ZonedDateTime start = midnight.minusMinutes(1);
                start.isBefore(midnight.plusDays(1));
                start = start.plusMinutes(15)) {
            ZonedDateTime fires = CronExpression.parse(cron).next(start);
            if (fires.isBefore(midnight.plusDays(1))) {
                for (int late : List.of(-2_000, 0, 5, 90_000)) {
                    ticks.add(tick(schedule, fires.toInstant().plusMillis(late)));
                }
            }
        }
        return ticks;
    }

    @Test
    void timeOfDayThatIsRepeatedIsOneTickAndAnHourlyJobLosesNone() {
        assertThat(ticksOfADay("0 30 2 * * *", "2027-10-31")).containsExactly(Instant.parse("2027-10-31T00:30:00Z"));
        assertThat(ticksOfADay("0 0 * * * *", "2027-10-31")).hasSize(25);
        assertThat(ticksOfADay("0 0 * * * *", "2027-03-28")).hasSize(23);
        assertThat(ticksOfADay("0 0 3 * * *", "2027-03-28")).containsExactly(Instant.parse("2027-03-28T01:00:00Z"));
    }

    @Test
    void repeatedTimeOfDayIsOneTickThoughTheHoursBesideItAreNamed() {
        assertThat(ticksOfADay("0 30 1-3 * * *", "2027-10-31")).hasSize(3);
    }

    @Test
    void rareTickIsFoundAndAScheduleThatIsOffHasNone() {
        Instant now = Instant.parse("2027-06-01T00:00:00Z");
        assertThat(tick(schedule(Map.of("cron", "0 0 0 29 2 *")), now)).isEqualTo("2024-02-29T00:00:00Z");
        assertThat(schedule(Map.of("cron", "-")).tickAt(now.atZone(BERLIN))).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"60000", "1m", "PT1M"})
    void rateThatFiresOnASlotsEdgeSkipsAndRepeatsNoTick(String rate) {
        Schedule schedule = schedule(Map.of("fixedRateString", rate));
        Instant edge = Instant.parse("2027-01-01T00:00:00Z");
        for (int i = 0; i < 6; i++) {
            Instant slot = edge.plusSeconds(60L * i);
            assertThat(tick(schedule, slot.plusMillis(i % 2 == 0 ? 3 : -3))).isEqualTo(slot);
        }
    }

    /** On a scheduler of one thread, another job delays each call, and the first most of all. */
    @Test
    void rateWhoseFirstCallWasLateLosesNoTick() {
        Schedule schedule = schedule(Map.of("fixedRateString", "1m"));
        Instant start = Instant.parse("2027-01-01T00:00:20Z");
        Set<Instant> ticks = new TreeSet<>();
        for (int i = 0; i < 20; i++) {
            int late = i == 0 ? 10 : i % 2 == 0 ? 5 : 3;
            ticks.add(tick(schedule, start.plusSeconds(60L * i + late)));
        }
        assertThat(ticks).hasSize(20);
    }

    @ParameterizedTest
    @ValueSource(strings = {"fixedRate", "fixedDelay"})
    void instancesThatStartedAtDifferentTimesNameTheSameTick(String kind) {
        Instant slot = Instant.parse("2027-01-01T00:10:00Z");
        for (int seconds : List.of(0, 200, 599)) {
            assertThat(tick(schedule(Map.of(kind, 10L, "timeUnit", TimeUnit.MINUTES)), slot.plusSeconds(seconds)))
                    .isEqualTo(slot);
        }
    }
}
