package dev.holdfast.lock.benchmarks;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The command line. */
final class Options {
    static final String HELP = """
            Usage: scripts/bench [options]
            Measures Holdfast and its peers on servers that it starts. The whole takes about 30 minutes.

              --store LIST      redis, redis-replica, zookeeper, zookeeper-ensemble, postgres, mariadb, mongodb
              --workload LIST   spread, solo, relay, hot, work, pair, batch, readers, permits, skewed;
                                crowd and throng are relay with 80 and 300 clients;
                                slow-relay, slow-crowd and slow-throng have commits of 5 ms
              --contender LIST  holdfast, strict, for-update, redisson, redisson-fair, redisson-fenced,
                                spring, curator, shedlock, set-nx, bare-for-update
              --seconds N       the measured time of a run (2)
              --warm-up N       the least seconds before it (1); the warm-up goes on until the rate is steady
              --runs N          runs of each contender, of which the median counts (3)
              --checks          also measure heap, idle requests and renewals; on unless there is a
                                --workload or a --contender
              --jvm OPTION      an option for the measured JVMs, such as a profiler's; may be repeated
              --out DIRECTORY   where report.md, chart.svg and runs.tsv go (tools/lock-benchmarks/target/bench)
              --publish         also put the ratios and the chart into docs/performance.md, and the report beside it

            It exits with 1 if a run failed or two holders overlapped. A missed target is only reported.
            """;

    List<Store> stores = List.of(Store.values());
    List<Workload> workloads = List.of(Workload.values());
    List<Contender> contenders = List.of(Contender.values());
    int runs = 3;
    Path out = Path.of("tools", "lock-benchmarks", "target", "bench");
    boolean publish;
    boolean help;

    private final List<String> jvm = new ArrayList<>(List.of("-Xms1g", "-Xmx1g", "-XX:+UseParallelGC"));
    private Duration window = Duration.ofSeconds(2);
    private Duration warmUp = Duration.ofSeconds(1);
    private boolean filtered;
    private boolean checks;

    Options(String... arguments) {
        Deque<String> rest = new ArrayDeque<>();
        for (String argument : arguments) {
            rest.addAll(argument.startsWith("--") ? List.of(argument.split("=", 2)) : List.of(argument));
        }
        while (!rest.isEmpty()) {
            read(rest.remove(), rest);
        }
        if (stores.stream()
                .allMatch(s -> workloads.stream().allMatch(w -> contenders(s, w).isEmpty()))) {
            throw new IllegalArgumentException("none of these contenders runs these workloads on these stores");
        }
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    List<Contender> contenders(Store store, Workload workload) {
        return store.contenders(workload).stream().filter(contenders::contains).toList();
    }

    List<String> jvm() {
        return jvm;
    }

    Duration window() {
        return window;
    }

    Duration warmUp() {
        return warmUp;
    }

    /** Further servers change nothing of what the side checks measure. */
    boolean wantsChecks(Store store) {
        return (checks || !filtered) && store != Store.REDIS_REPLICA && store != Store.ZOOKEEPER_ENSEMBLE;
    }

    private void read(String option, Deque<String> rest) {
        filtered |= option.equals("--workload") || option.equals("--contender");
        switch (option) {
            case "--store" -> stores = choose(option, rest, Store.values());
            case "--workload" -> workloads = choose(option, rest, Workload.values());
            case "--contender" -> contenders = choose(option, rest, Contender.values());
            case "--seconds" -> window = seconds(option, rest, "0.1");
            case "--warm-up" -> warmUp = seconds(option, rest, "0");
            case "--runs" -> runs = count(option, value(option, rest));
            case "--checks" -> checks = true;
            case "--jvm" -> jvm.add(value(option, rest));
            case "--out" -> out = Path.of(value(option, rest));
            case "--publish" -> publish = true;
            case "--help", "-h" -> help = true;
            default -> throw new IllegalArgumentException("there is no option " + option);
        }
    }

    private static String value(String option, Deque<String> rest) {
        if (rest.isEmpty()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return rest.remove();
    }

    private static int count(String option, String text) {
        if (!text.matches("[1-9][0-9]?")) {
            throw new IllegalArgumentException(option + " is " + text + ", but must be from 1 to 99");
        }
        return Integer.parseInt(text);
    }

    private static Duration seconds(String option, Deque<String> rest, String least) {
        String text = value(option, rest);
        double seconds =
                text.matches("(?i)[0-9]+(\\.[0-9]+)?s?") ? Double.parseDouble(text.replaceAll("[sS]", "")) : -1;
        if (seconds < Double.parseDouble(least) || seconds > 120) {
            throw new IllegalArgumentException(option + " is " + text + ", but must be from " + least + " to 120");
        }
        return Duration.ofMillis(Math.round(seconds * 1_000));
    }

    private static <E extends Enum<E>> List<E> choose(String option, Deque<String> rest, E[] all) {
        List<String> words = Stream.of(all).map(Options::word).toList();
        List<String> chosen =
                List.of(value(option, rest).toLowerCase(Locale.ROOT).split("\\s*,\\s*", -1));
        for (String word : chosen) {
            if (!words.contains(word)) {
                throw new IllegalArgumentException(option + " has \"" + word + "\", but must be among " + words);
            }
        }
        return Stream.of(all).filter(each -> chosen.contains(word(each))).toList();
    }
}
