package dev.holdfast.lock.benchmarks;

import static dev.holdfast.lock.benchmarks.Contender.HOLDFAST;
import static dev.holdfast.lock.benchmarks.Contender.REDISSON;
import static dev.holdfast.lock.benchmarks.Contender.SET_NX;
import static dev.holdfast.lock.benchmarks.Contender.SPRING;
import static dev.holdfast.lock.benchmarks.Store.REDIS;
import static dev.holdfast.lock.benchmarks.Workload.RELAY;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Collections.nCopies;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.LockMode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchTest {
    @Test
    void runEndsInAReportAndAChart(@TempDir Path out) throws Exception {
        String arguments = "--store redis --workload solo --contender holdfast --runs 1 --seconds 1 --out";
        List<String> all = new ArrayList<>(List.of(arguments.split(" ")));
        all.add(out.toString());

        Results results = new Bench(all.toArray(String[]::new)).run();

        assertThat(results.failures).isEmpty();
        assertThat(results.all()).singleElement().matches(series -> series.median(Figures::commands) > 1);
        assertThat(out.resolve("report.md")).content(UTF_8).contains("| solo, 1 ms | Holdfast |");
        var chart = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(out.resolve("chart.svg").toFile());
        assertThat(chart.getElementsByTagName("path").getLength()).isEqualTo(1);
    }

    @Test
    void lockThatExcludesNobodyFailsItsRun() {
        Client open = key -> () -> {};

        try (Load load = new Load(Workload.WORK, nCopies(4, open), "k")) {
            load.startHolding();
            await().untilAsserted(() -> assertThatThrownBy(() -> load.measure(Duration.ofMillis(10)))
                    .hasMessageContaining("conflicting holders of k0"));
        }
    }

    @Test
    void witnessAdmitsWhatEachModeAllowsAndNoMore() {
        Witness witness = new Witness();
        Workload.Turn permit = new Workload.Turn(LockMode.PERMIT, List.of("p"));
        Workload.Turn reader = new Workload.Turn(LockMode.SHARED, List.of("r"));
        nCopies(Workload.PERMIT_LIMIT, permit).forEach(witness::enter);
        nCopies(32, reader).forEach(witness::enter);

        assertThatThrownBy(() -> witness.enter(permit)).hasMessage("conflicting holders of p");
        assertThatThrownBy(() -> witness.enter(new Workload.Turn(LockMode.EXCLUSIVE, List.of("free", "r"))))
                .hasMessage("conflicting holders of r");
    }

    @Test
    void warmUpLastsWhileTheRateRisesOrTheCompilerWorks() throws Exception {
        Iterator<Long> grants =
                Stream.of(0L, 10L, 30L, 60L, 90L, 120L, 150L, 180L).iterator();
        Iterator<Long> compiling =
                Stream.of(0L, 0L, 0L, 0L, 0L, 200L, 200L, 200L).iterator();

        assertThat(WarmUp.await(grants::next, compiling::next, Duration.ZERO)).isEqualTo(3.5);
    }

    @Test
    void starvedClientShowsInTheWorstWaitAndTheShares() throws Exception {
        CountDownLatch starving = new CountDownLatch(1);
        CountDownLatch end = new CountDownLatch(1);
        ReentrantLock lock = new ReentrantLock();
        List<Client> clients = new ArrayList<>(nCopies(7, key -> Client.take(lock)));
        clients.add(key -> {
            starving.countDown();
            end.await();
            return Client.take(lock);
        });

        try (Load load = new Load(RELAY, clients, "k")) {
            starving.await();
            await().until(() -> load.grants() > 0);
            Figures figures = load.measure(Duration.ofMillis(500));

            assertThat(figures.worst()).isGreaterThanOrEqualTo(499);
            assertThat(figures.leastShare()).isZero();
        } finally {
            end.countDown();
        }
    }

    @Test
    void medianMeetsTheFastestLibraryAndAFasterFloorIsListed() {
        Results results = new Results();
        for (double rate : new double[] {900, 100, 240}) {
            results.add(REDIS, RELAY, HOLDFAST, run(rate));
        }
        results.add(REDIS, RELAY, REDISSON, run(100));
        results.add(REDIS, RELAY, SPRING, run(200));
        results.add(REDIS, RELAY, SET_NX, run(480));

        assertThat(Report.of(results, ""))
                .contains("| Redis | relay, 1 ms | 240 | Spring Integration | 200 | 1.20× | 1.3× | **no** |")
                .contains("| Redis | relay, 1 ms | 240 | bare SET NX | 480 | 0.50× |")
                .contains("| Redis | Worst wait in ms on relay | 300 | under 250 | **no** |");
    }

    @Test
    void publishingReplacesOnlyTheMarkedPartOfThePage() {
        String page = "before\n" + Report.BEGIN + "\nold\n" + Report.END + "\nafter\n";

        assertThat(Report.splice(page, "new\n"))
                .isEqualTo("before\n" + Report.BEGIN + "\n\nnew\n\n" + Report.END + "\nafter\n");
    }

    @ParameterizedTest
    @CsvSource({
        "--store mongo, mongo",
        "--runs 0, from 1 to 99",
        "--seconds soon, from 0.1 to 120",
        "--seconds, needs a value",
        "--fast, no option --fast",
        "--store Redis --contender=curator, none of these"
    })
    void badOptionIsRefusedWithTheCause(String arguments, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Options(arguments.split(" ")))
                .withMessageContaining(cause);
    }

    private static Figures run(double rate) {
        return new Figures(rate, 1, 2, 300, 1, 1, 100, 2, 0, 1);
    }
}
