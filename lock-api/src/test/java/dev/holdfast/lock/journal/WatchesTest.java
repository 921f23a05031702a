package dev.holdfast.lock.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.*;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WatchesTest {
    private long now;

    private final Runner.Worker worker = stub(Runner.Worker.class, null);
    private final Watches watches = new Watches(stub(Runner.class, null), worker, worker);
    private final Journal.Row row = new Journal.Row("id", 1, "", "", "");

    @Test
    void waitersThatSleptTooLongDoNotMakeTheNextSleepLonger() {
        Line line = line(60);
        long micros = 0;
        for (int i = 0; i < 10; i++) {
            micros += i % 3 == 0 ? 300_000 : 4_000;
            line.advanceTo(micros);
            line.leave("c" + i, true);
        }

        watch("c59", line); // behind the holder and 48 waiters

        assertThat(Duration.ofNanos(watches.nanosUntilDue()))
                .isBetween(Duration.ofMillis(48 * 3), Duration.ofMillis(48 * 4));
    }

    @Test
    void keyIsNotReadWhileItIsBeingWritten() {
        watch("c1", line(2));

        now += 1_000_000_000;
        assertThat(watches.takeDue(key -> true, new ArrayList<>())).isEmpty();
        now += 1_000_000_000;
        assertThat(watches.takeDue(key -> false, new ArrayList<>())).hasSize(1);
    }

    @ParameterizedTest
    @CsvSource({"3, true", "30, false"})
    void onlyTheFrontOfAShortLineSubscribes(int claims, boolean subscribes) {
        watch("c1", line(claims));

        now += 1_000_000_000;
        watches.takeDue(key -> false, new ArrayList<>());

        assertThat(watches.wasUsedWithin(1)).isEqualTo(subscribes);
    }

    @Test
    void onlyTheFirstEightWaitersAskWhenAClaimExpires() {
        Line line = line(8);
        StoreSettings settings =
                new StoreSettings("", "", Duration.ofSeconds(30), Duration.ofSeconds(3), Duration.ZERO, false);
        line.advanceTo(9_900_000);

        assertThat(Stream.of("eighth", "ninth")
                        .map(id -> new RowFormat.Recorded(
                                id, LockMode.EXCLUSIVE, 1, Owner.parse("o"), true, Duration.ZERO))
                        .map(claim -> ((Standing.Waiting) line.join(claim, settings)).recheckIn()))
                .containsExactly(Duration.ofMillis(100), Duration.ofSeconds(3));
    }

    @Test
    void keysWithoutWaitersDoNotSlowTheOneThatHasOne() {
        for (int i = 0; i < 1_000; i++) {
            Claim once = stub(Claim.class, "k" + i);
            watches.add(once, row);
            watches.remove(once);
        }
        for (int round = 0; round < 20; round++) { // ten seconds of writes that find each key free
            for (int i = 0; i < 1_000; i++) {
                watches.saw("k" + i, 1, new Line(List.of(), 0));
            }
            now += 500_000_000;
            watches.takeDue(key -> false, new ArrayList<>());
        }
        watches.add(stub(Claim.class, "w"), row);
        Line.Entry next = new Line.Entry("w", LockMode.EXCLUSIVE, 1, Owner.parse("o"), 0, 1, 0, 0);
        watches.saw("w", 1, new Line(List.of(next), 0));

        assertThat(Duration.ofNanos(watches.nanosUntilDue())).isLessThan(Duration.ofMillis(10));
    }

    /** Returns a holder and its waiters, which all last for ten seconds. */
    private static Line line(int claims) {
        return new Line(
                IntStream.range(0, claims)
                        .mapToObj(i -> new Line.Entry(
                                "c" + i, LockMode.EXCLUSIVE, 1, Owner.parse("o"), 0, 10_000_000, i == 0 ? 1 : 0, 0))
                        .toList(),
                1);
    }

    private void watch(String claim, Line line) {
        watches.add(stub(Claim.class, claim), row);
        watches.saw(claim, 1, line);
    }

    private <T> T stub(Class<T> type, String name) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (self, method, arguments) -> method.getName().equals("nanoTime") ? (Object) now : name));
    }
}
