package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.benchmarks.Results.Match;
import dev.holdfast.lock.benchmarks.Results.Series;
import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** The results as Markdown. */
final class Report {
    static final String BEGIN = "<!-- scripts/bench --publish writes from here -->";
    static final String END = "<!-- to here -->";

    private final StringBuilder text = new StringBuilder();

    private Report() {}

    static String of(Results results, String circumstances) {
        Report report = new Report();
        report.text.append(circumstances).append('\n');
        report.table(
                "Against the fastest peer library",
                "Store | Workload | Holdfast, grants/s | Fastest peer | Its grants/s | Ratio | Target | Met",
                results.matches(),
                match -> compared(match) + " | " + exact(match.target()) + "× | "
                        + verdict(match.ratio() >= match.target()));
        report.table(
                "Where another lock is faster",
                "Store | Workload | Holdfast, grants/s | Faster lock | Its grants/s | Ratio",
                results.defeats(),
                Report::compared);
        report.table(
                "Other targets",
                "Store | Figure | Measured | Target | Met",
                results.checks(),
                check -> cells(
                        check.store().title,
                        check.what(),
                        number(check.figure()),
                        check.target(),
                        verdict(check.met())));
        report.table("Runs that failed", "Run and cause", results.failures, Function.identity());
        results.versions.forEach((store, version) -> report.table(
                store.title + " " + version,
                "Workload | Lock | Grants/s | Range | p50, ms | p99, ms | Worst, ms | Shares | Commands | Bytes | Log | Warm-up, s",
                results.all().stream().filter(series -> series.store() == store).toList(),
                Report::row));
        return report.text.toString();
    }

    /** Returns the one table of the manual. */
    static String ratios(Results results, String circumstances) {
        Report report = new Report();
        report.text.append(circumstances).append("\n\n");
        report.rows(
                "Store | Workload | Holdfast, grants/s | Fastest peer | Its grants/s | Ratio",
                results.matches(),
                Report::compared);
        return report.text.toString();
    }

    /** Returns a report as a page of its own. */
    static String page(String report) {
        return """
                # Benchmark results

                `scripts/bench --publish` writes this page. [Performance](performance.md) has the workloads and the method.

                | Column | Meaning |
                |---|---|
                | Grants/s, Range | The median of the runs, then the slowest and the fastest. |
                | p50, p99 | The wait from the call to the grant; the median of the runs. |
                | Worst | The longest wait in any run, finished or not. It cannot exceed the length of a run, so it understates starvation. |
                | Shares | The smallest and the largest client's grants in any run, over an equal share. |
                | Commands | For each grant, by the server's own count: Redis commands, those inside scripts included; ZooKeeper and MongoDB requests; SQL statements, `BEGIN` and `COMMIT` included. |
                | Bytes | Allocated for each grant, by all threads of the clients' JVM. |
                | Log | Bytes of write-ahead log for each grant, by the server's own count. |
                | Warm-up | The longest that a run took to become steady. At 40 it never did. |

                ## Figures

                """ + report;
    }

    /** Returns a page with new text between its two marks. */
    static String splice(String page, String report) {
        int begin = page.indexOf(BEGIN);
        int end = page.indexOf(END);
        if (begin < 0 || end < begin) {
            throw new IllegalArgumentException("the page must have the lines " + BEGIN + " and " + END);
        }
        return page.substring(0, begin) + BEGIN + "\n\n" + report + "\n" + page.substring(end);
    }

    static String number(double value) {
        return String.format(Locale.ROOT, value >= 100 || value == 0 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
    }

    static String exact(double value) {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
    }

    private <T> void table(String title, String header, List<T> rows, Function<T, String> row) {
        if (!rows.isEmpty()) {
            text.append("\n### ").append(title).append("\n\n");
            rows(header, rows, row);
        }
    }

    private <T> void rows(String header, List<T> rows, Function<T, String> row) {
        text.append("| ").append(header).append(" |\n|");
        text.append("---|".repeat(header.split("\\|", -1).length)).append('\n');
        rows.forEach(each -> text.append("| ").append(row.apply(each)).append(" |\n"));
    }

    private static String compared(Match match) {
        return cells(
                match.ours().store().title,
                match.ours().workload().title(),
                number(match.ours().rate()),
                match.peer().contender().title,
                number(match.peer().rate()),
                number(match.ratio()) + "×");
    }

    private static String row(Series series) {
        String shares = number(series.least(Figures::leastShare)) + "–" + number(series.most(Figures::mostShare));
        return cells(
                series.workload().title(),
                series.contender().title,
                number(series.rate()),
                number(series.least(Figures::rate)) + "–" + number(series.most(Figures::rate)),
                number(series.median(Figures::p50)),
                number(series.median(Figures::p99)),
                number(series.most(Figures::worst)),
                series.workload().isContended() ? shares : "",
                number(series.median(Figures::commands)),
                String.format(Locale.ROOT, "%,.0f", series.median(Figures::bytes)),
                series.store().hasJournal() ? number(series.median(Figures::logBytes)) : "",
                exact(series.most(Figures::warmUp)));
    }

    private static String cells(String... cells) {
        return String.join(" | ", cells);
    }

    private static String verdict(boolean met) {
        return met ? "yes" : "**no**";
    }
}
