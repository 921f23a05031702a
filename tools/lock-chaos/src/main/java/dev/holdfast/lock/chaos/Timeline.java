package dev.holdfast.lock.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.chaos.History.Episode;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.LongStream;

/** Draws a history as one HTML page with no scripts or links: strips of 30 s, with a lane for each worker's thread. */
final class Timeline {
    private static final long SECOND = 1_000_000_000;
    private static final long STRIP = 30 * SECOND;
    private static final int LEFT = 50;
    private static final int WIDTH = 1_200;
    private static final int LANE = 13;
    /** The height of a fault's name, above a worker's lanes. */
    private static final int LABEL = 15;

    private static final int AXIS = 16;
    private static final int WORKER = LABEL + Rules.THREADS * LANE + 4;
    private static final int HEIGHT = AXIS + LABEL + 4 + Rules.WORKERS * WORKER;

    private final Options options;
    private final History history;
    private final Verdict verdict;
    private final StringBuilder body = new StringBuilder();
    private long from;

    Timeline(Options options, History history, Verdict verdict) {
        this.options = options;
        this.history = history;
        this.verdict = verdict;
    }

    String page() throws IOException {
        long first = history.holds.isEmpty() ? 0 : history.holds.get(0).grantedAt;
        long last = LongStream.concat(
                        history.holds.stream().mapToLong(hold -> hold.grantedAt),
                        verdict.violations().stream().mapToLong(Finding::time))
                .max()
                .orElse(0);
        for (from = first - first % (5 * SECOND); from <= last; from += STRIP) {
            strip();
        }
        list("Violations", verdict.violations());
        list("Overlaps excused", verdict.excused());
        try (InputStream template = Objects.requireNonNull(Timeline.class.getResourceAsStream("timeline.html"))) {
            return new String(template.readAllBytes(), UTF_8)
                    .replace("{title}", options.setUp() + ", seed " + options.seed())
                    .replace("{status}", verdict.status() == 0 ? "good" : "bad")
                    .replace("{summary}", verdict.summary())
                    .replace("{details}", escape(String.join("\n", verdict.details())))
                    .replace("{body}", body);
        }
    }

    private void strip() {
        add("<svg viewBox='0 0 %d %d' role='img' aria-label='From %d s'>", LEFT + WIDTH, HEIGHT, from / SECOND);
        add("<text class='name' x='0' y='%d'>store</text>", top(History.STORE) + 12);
        for (int i = 1; i <= Rules.WORKERS; i++) {
            int top = top("w" + i);
            add("<path class='grid' d='M0 %dH%d'/>", top, LEFT + WIDTH);
            add("<text class='name' x='0' y='%d'>w%d</text>", top + LABEL + 2 * LANE - 3, i);
        }
        for (long tick = from; tick < from + STRIP; tick += 5 * SECOND) {
            add("<path class='grid' d='M%.1f 2V%d'/>", x(tick), HEIGHT);
            add("<text class='tick' x='%.1f' y='11'>%d s</text>", x(tick) + 3, tick / SECOND);
        }
        history.faults().forEach(this::fault);
        history.holds.forEach(this::hold);
        history.holds.forEach(this::refusal);
        verdict.excused().forEach(finding -> mark("overlap", finding));
        verdict.violations().forEach(finding -> mark("violation", finding));
        add("</svg>\n");
    }

    private void fault(Episode fault) {
        if (shows(fault.start(), fault.end())) {
            int top = top(fault.target());
            int height = fault.target().equals(History.STORE) ? HEIGHT - top : WORKER;
            bar(
                    options.setUp().store.mayDropHolds(fault.effect()) ? "lossy" : "fault",
                    fault.start(),
                    fault.end(),
                    top,
                    height,
                    fault.name());
            double left = Math.min(
                    x(fault.start()) + 3, LEFT + WIDTH - 6.5 * fault.name().length());
            add("<text x='%.1f' y='%d'>%s</text>", left, top + 12, escape(fault.name()));
        }
    }

    private void hold(Hold hold) {
        long believed = Math.max(hold.grantedAt, hold.heldUntil);
        long end = Math.min(hold.endedAt, history.end);
        boolean permit = hold.mode == LockMode.PERMIT;
        int top = lane(hold) + (permit ? LANE - 4 : 0);
        int height = permit ? 3 : LANE - 5;
        if (shows(hold.grantedAt, believed)) {
            bar(hold.mode.name(), hold.grantedAt, believed, top, height, hold.key + ": " + hold);
        }
        if (hold.outcome == Hold.Outcome.LOST && shows(believed, end)) {
            bar("lost", believed, end, top, height, hold.key + " was lost: " + hold);
        }
    }

    private void refusal(Hold hold) {
        if (hold.fencedAt >= 0 && shows(hold.fencedAt, hold.fencedAt)) {
            add("<path class='fenced' d='M%.1f %dl8 8m0 -8l-8 8'/>", x(hold.fencedAt) - 4, lane(hold));
        }
    }

    private void mark(String style, Finding finding) {
        if (shows(finding.time(), finding.time())) {
            String title = escape(finding.toString());
            add(
                    "<path class='%s' d='M%.1f %dl5 -9h-10z'><title>%s</title></path>",
                    style, x(finding.time()), AXIS, title);
        }
    }

    private void bar(String style, long start, long end, int top, int height, String title) {
        add(
                "<rect class='%s' x='%.1f' y='%d' width='%.1f' height='%d'><title>%s</title></rect>",
                style, x(start), top, Math.max(0.8, x(end) - x(start)), height, escape(title));
    }

    private void list(String heading, List<Finding> findings) {
        if (!findings.isEmpty()) {
            add("<details><summary>%s: %d</summary><ul>", heading, findings.size());
            findings.forEach(finding -> add("<li>%s</li>", escape(finding.toString())));
            add("</ul></details>\n");
        }
    }

    private boolean shows(long start, long end) {
        return start < from + STRIP && end >= from;
    }

    private double x(long time) {
        return LEFT + (double) WIDTH * Math.max(0, Math.min(STRIP, time - from)) / STRIP;
    }

    private static int lane(Hold hold) {
        return top(hold.slot()) + LABEL + hold.thread() * LANE + 1;
    }

    private static int top(String target) {
        return target.equals(History.STORE)
                ? AXIS
                : AXIS + LABEL + 4 + (Integer.parseInt(target.substring(1)) - 1) * WORKER;
    }

    @SuppressWarnings("AnnotateFormatMethod") // the annotation would be a dependency
    private void add(String format, Object... values) {
        body.append(String.format(Locale.ROOT, format, values));
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace("{", "&#123;");
    }
}
