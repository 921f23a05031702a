package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.benchmarks.Results.Series;
import java.util.List;
import java.util.Locale;

/** Grants per second as SVG bars: rows of panels for each store, and a panel with its own scale for each workload. */
final class Chart {
    private static final int LABELS = 160;
    private static final int PANEL = 160;
    private static final int LONGEST_BAR = 100;
    private static final int ROW = 18;

    private final StringBuilder shapes = new StringBuilder();
    private final Results results;
    private int y = 44;

    private Chart(Results results) {
        this.results = results;
    }

    static String of(Results results) {
        Chart chart = new Chart(results);
        chart.label(
                12,
                22,
                "",
                "Grants per second: the median, with a line from the slowest run to the fastest."
                        + " Longer is better. Each panel has its own scale.");
        for (Store store : results.versions.keySet()) {
            chart.panels(store, Workload.PLAIN);
            chart.panels(store, Workload.FURTHER);
        }
        int width = LABELS + PANEL * Workload.PLAIN.size();
        return "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 " + width + " " + chart.y + "' width='" + width
                + "' font-family='sans-serif' font-size='12'>\n<title>Grants per second</title>\n"
                + "<rect width='100%' height='100%' fill='white'/>\n" + chart.shapes + "</svg>\n";
    }

    private void panels(Store store, List<Workload> workloads) {
        List<Contender> contenders = results.all().stream()
                .filter(series -> series.store() == store && workloads.contains(series.workload()))
                .map(Series::contender)
                .distinct()
                .sorted()
                .toList();
        if (contenders.isEmpty()) {
            return;
        }
        y += ROW;
        label(12, y, " font-weight='bold'", store.title);
        for (int row = 0; row < contenders.size(); row++) {
            label(12, y + ROW * (row + 1), "", contenders.get(row).title);
        }
        for (int column = 0; column < workloads.size(); column++) {
            Workload workload = workloads.get(column);
            int x = LABELS + PANEL * column;
            label(x, y, " font-weight='bold'", workload.title());
            List<Series> panel = results.of(store, workload);
            double most =
                    panel.stream().mapToDouble(s -> s.most(Figures::rate)).max().orElse(1);
            panel.forEach(s -> bar(s, x, y + ROW * (contenders.indexOf(s.contender()) + 1), LONGEST_BAR / most));
        }
        y += ROW * (contenders.size() + 1);
    }

    private void bar(Series series, int x, int baseline, double scale) {
        String colour = switch (series.contender().kind) {
            case OURS -> series.contender() == Contender.HOLDFAST ? "#0b5fb0" : "#7fb2e0";
            case LIBRARY -> "#e08a1e";
            case FLOOR -> "#aaaaaa";
        };
        double fastest = x + series.most(Figures::rate) * scale;
        shapes.append(String.format(
                Locale.ROOT,
                "<rect x='%d' y='%d' width='%.1f' height='12' fill='%s'/><path d='M%.1f %dH%.1f' stroke='black'/>",
                x,
                baseline - 10,
                Math.max(0.5, series.rate() * scale),
                colour,
                x + series.least(Figures::rate) * scale,
                baseline - 4,
                fastest));
        label((int) fastest + 4, baseline, "", Report.number(series.rate()));
    }

    private void label(int x, int baseline, String style, String text) {
        shapes.append("<text x='" + x + "' y='" + baseline + "'" + style + ">" + text + "</text>\n");
    }
}
