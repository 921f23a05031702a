package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.compatibility.Client.Hold;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What the first release's real jars leave in a store when they go, today's code reads whole. */
class LeftBehindTest {

    @BeforeAll
    static void needsTheRelease() {
        FirstRelease.directory();
    }

    /** Also the other way round, for a deploy that is rolled back. */
    @ParameterizedTest
    @EnumSource(names = {"REDIS", "POSTGRES", "MARIADB"})
    void minimumHoldOutlastsTheVersionThatMadeIt(Store store) {
        for (Version version : Version.values()) {
            Hold kept;
            try (Client gone = version.jvm().open(store, "gone")) {
                kept = gone.acquire("minimum", "nightly");
                kept.release();
            }

            try (Client next = version.other().jvm().open(store, "next")) {
                assertThat(next.findsBusy("exclusive", "nightly"))
                        .as("whether the minimum hold of %s is kept", version)
                        .isTrue();
                assertThat(next.list("night")).isEqualTo("[nightly]");
                assertThat(next.inspect("nightly"))
                        .isEqualTo("held by [gone EXCLUSIVE " + kept.token() + "], awaited by []");
                next.forceRelease("nightly", kept.token());
                assertThat(next.takeAndRelease("nightly")).isGreaterThan(kept.token());
            }
        }
    }

    @Test
    @Execution(ExecutionMode.CONCURRENT)
    void linesOfAKilledInstanceAreReadAndThenClear() {
        List<Line> lines;
        try (Jvm doomed = Jvm.firstRelease()) {
            lines = Stream.of(Store.REDIS, Store.POSTGRES, Store.MARIADB, Store.ZOOKEEPER)
                    .map(store -> lineUp(store, doomed))
                    .toList();
        }

        for (Line line : lines) {
            try (Client next = line.next) {
                Hold hold = line.behind.join();
                assertThat(hold.token()).as("the token on %s", line.store).isGreaterThan(line.deadToken);
                assertThat(next.inspect("abandoned"))
                        .isEqualTo("held by [next EXCLUSIVE " + hold.token() + "], awaited by []");
                hold.release();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(
            mode = EnumSource.Mode.EXCLUDE,
            names = {"REDIS", "ZOOKEEPER"})
    @Execution(ExecutionMode.CONCURRENT)
    void tokensKeepRisingAfterTheReleaseSweptARow(Store store) throws SQLException {
        List<String> login = store.login();
        Duration lease = Duration.ofSeconds(4);
        try (Client today = Version.TODAY.jvm().open(store.kind + ", swept", "today", lease, login);
                Connection connection = store.connect()) {
            long last = today.takeAndRelease("swept");
            try (Client old = Version.FIRST_RELEASE.jvm().open(store.kind + ", sweeping", "old", lease, login)) {
                assertThat(old.takeAndRelease("swept")).isGreaterThan(last);
                last = old.takeAndRelease("swept");
                String rows = "SELECT COUNT(*) FROM swept_" + store.kind.replace('-', '_');
                await().atMost(Duration.ofMinutes(1))
                        .until(() -> Sql.row(connection, rows).equals(List.of("0")));
            }

            assertThat(today.takeAndRelease("swept")).isGreaterThan(last);
        }
    }

    private record Line(Store store, long deadToken, Client next, CompletableFuture<Hold> behind) {}

    /** Has the doomed JVM hold a key and wait for it twice, and today's wait behind that. */
    private static Line lineUp(Store store, Jvm doomed) {
        Client next = Version.TODAY.jvm().open(store, "next");
        Client old = doomed.open(store.kind, "strict", Duration.ofSeconds(8), store.login());
        long token = old.acquire("exclusive", "abandoned").token();
        String line = "held by [strict EXCLUSIVE " + token + "], awaited by [";
        old.acquireAsync("shared", "abandoned");
        awaitLine(next, line + "strict SHARED]");
        old.acquireAsync("permit", "abandoned");
        awaitLine(next, line + "strict SHARED, strict PERMIT]");
        CompletableFuture<Hold> behind = next.acquireAsync("exclusive", "abandoned");
        awaitLine(next, line + "strict SHARED, strict PERMIT, next EXCLUSIVE]");
        return new Line(store, token, next, behind);
    }

    private static void awaitLine(Client client, String line) {
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(client.inspect("abandoned")).isEqualTo(line));
    }
}
