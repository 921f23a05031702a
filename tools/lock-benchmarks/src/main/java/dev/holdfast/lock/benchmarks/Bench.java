package dev.holdfast.lock.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Runs the benchmark, one store at a time, and writes its report and its chart. */
public final class Bench {
    private static final Path PAGE = Path.of("docs", "performance.md");
    private static final Path RESULTS = Path.of("docs", "performance-results.md");
    private static final Path CHART = Path.of("docs", "performance.svg");

    private final Options options;
    private final String command;
    private final Results results = new Results();

    Bench(String... arguments) {
        this.options = new Options(arguments);
        this.command = ("scripts/bench " + String.join(" ", arguments)).strip();
    }

    /** See {@code scripts/bench --help}. */
    public static void main(String[] arguments) throws IOException {
        Bench bench;
        try {
            bench = new Bench(arguments);
        } catch (IllegalArgumentException e) {
            System.err.println("bench: " + e.getMessage() + ". See --help.");
            System.exit(2);
            return;
        }
        if (bench.options.help) {
            System.out.print(Options.HELP);
            return;
        }
        Results results = bench.run();
        new PrintStream(System.out, true, UTF_8).println("\n" + Report.of(results, bench.circumstances()));
        System.exit(results.failures.isEmpty() ? 0 : 1);
    }

    Results run() throws IOException {
        Files.createDirectories(options.out);
        if (options.publish) {
            Report.splice(Files.readString(PAGE), ""); // fails now, not after half an hour
        }
        for (Store store : options.stores) {
            if (options.workloads.stream()
                    .anyMatch(w -> !options.contenders(store, w).isEmpty())) {
                attempt(store.title, () -> measure(store));
                write();
            }
        }
        return results;
    }

    private void measure(Store store) {
        Map<Contender, Contestant> contestants = new EnumMap<>(Contender.class);
        try (Site site = Site.start(store)) {
            results.versions.put(store, site.version());
            for (Workload workload : options.workloads) {
                List<Contender> order = new ArrayList<>(options.contenders(store, workload));
                for (int run = 0; run < options.runs; run++) {
                    for (Contender contender : order) {
                        Contestant contestant =
                                contestants.computeIfAbsent(contender, first -> new Contestant(site, first, options));
                        if (!measure(store, workload, contender, contestant)) {
                            contestant.close();
                            contestants.remove(contender);
                        }
                    }
                    Collections.rotate(order, -1);
                }
            }
            contestants.values().forEach(Contestant::finish);
            if (options.wantsChecks(store)) {
                attempt(
                        store.title + ", side checks",
                        () -> results.sideChecks.addAll(SideChecks.measure(store, site, options)));
            }
        } finally {
            contestants.values().forEach(Contestant::close);
        }
    }

    private boolean measure(Store store, Workload workload, Contender contender, Contestant contestant) {
        String name = String.join(" ", Options.word(store), Options.word(workload), Options.word(contender));
        return attempt(name, () -> {
            Figures figures = contestant.measure(workload);
            results.add(store, workload, contender, figures);
            System.err.printf(
                    "%tT %-36s %8s grants/s, worst wait %s ms, %s commands, %,.0f bytes, %,.0f of log, warm in %s s%n",
                    System.currentTimeMillis(),
                    name,
                    Report.number(figures.rate()),
                    Report.number(figures.worst()),
                    Report.number(figures.commands()),
                    figures.bytes(),
                    figures.logBytes(),
                    figures.warmUp());
        });
    }

    /** One failure must not cost the rest of a long run. */
    private boolean attempt(String name, AutoCloseable step) {
        try {
            step.close();
            return true;
        } catch (Exception e) {
            System.err.println(name + " failed: " + e);
            results.failures.add(name + ": " + e.toString().replaceAll("[|\\s]+", " "));
            return false;
        }
    }

    private void write() throws IOException {
        String report = Report.of(results, circumstances());
        List<String> lines = new ArrayList<>(List.of("store\tworkload\tcontender\t" + Figures.HEADER));
        results.all()
                .forEach(s -> s.runs()
                        .forEach(run -> lines.add(String.join(
                                "\t",
                                Options.word(s.store()),
                                Options.word(s.workload()),
                                Options.word(s.contender()),
                                run.asLine()))));
        Files.write(options.out.resolve("runs.tsv"), lines);
        Files.writeString(options.out.resolve("report.md"), report);
        Files.writeString(options.out.resolve("chart.svg"), Chart.of(results));
        if (options.publish) {
            String picture = "![Grants per second](" + CHART.getFileName() + ")\n\n";
            Files.writeString(CHART, Chart.of(results));
            Files.writeString(
                    PAGE, Report.splice(Files.readString(PAGE), picture + Report.ratios(results, circumstances())));
            Files.writeString(RESULTS, Report.page(report));
        }
    }

    private String circumstances() throws IOException {
        OperatingSystemMXBean system = (OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        Path cpuInfo = Path.of("/proc/cpuinfo");
        String processor = (Files.exists(cpuInfo) ? Files.readAllLines(cpuInfo) : List.<String>of())
                .stream()
                        .filter(line -> line.startsWith("model name"))
                        .map(line -> line.substring(line.indexOf(':') + 1).strip())
                        .findFirst()
                        .orElse(system.getArch());
        return "Measured by `%s` on %s: %d cores (%s), %d GB, %s, Java %s. Runs of each lock: %d, of %s s."
                .formatted(
                        command,
                        LocalDate.now(ZoneOffset.UTC),
                        system.getAvailableProcessors(),
                        processor,
                        Math.round(system.getTotalMemorySize() / 1e9),
                        system.getName(),
                        System.getProperty("java.version"),
                        options.runs,
                        Report.exact(options.window().toMillis() / 1e3));
    }
}
