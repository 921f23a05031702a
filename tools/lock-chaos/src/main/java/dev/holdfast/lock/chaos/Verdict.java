package dev.holdfast.lock.chaos;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * What the checker made of a history.
 *
 * @param excused the overlaps in cases that the guarantees list. The fence must stop these
 * @param gaps why too little happened to tell, if so
 * @param slowestResumption the longest time from a fault's end until all work had resumed
 * @param keptThroughShortFaults how many holds outlasted a fault of under a quarter of their lease
 */
record Verdict(
        History history,
        List<Finding> violations,
        List<Finding> excused,
        List<String> gaps,
        long slowestResumption,
        int keptThroughShortFaults) {
    private static final int MAX_SHOWN = 20;

    int status() {
        return !violations.isEmpty() ? 1 : gaps.isEmpty() ? 0 : 3;
    }

    List<String> details() {
        List<String> lines = new ArrayList<>();
        violations.stream().limit(MAX_SHOWN).forEach(violation -> lines.add("VIOLATION " + violation));
        gaps.forEach(gap -> lines.add("TOO LITTLE HAPPENED: " + gap));
        if (!history.undealt().isEmpty()) {
            lines.add("not dealt: " + String.join(", ", history.undealt()));
        }
        lines.add(String.format(
                Locale.ROOT,
                "%,d transfers, %,d refused by the fence, %,d holds lost, %,d timeouts, %,d calls failed by an outage",
                history.count("moved"),
                history.count("fenced"),
                history.count("lost"),
                history.count("timeout"),
                history.count("outage")));
        lines.add(String.format(
                Locale.ROOT,
                "%,d overlaps excused, %,d holds kept through a short fault; work resumed within %.1f s of each fault's end",
                excused.size(),
                keptThroughShortFaults,
                slowestResumption / 1e9));
        lines.add(String.format(
                Locale.ROOT,
                "%,d runs of an id, tick or ticket, and %,d calls of the recipes settled",
                history.count("began"),
                history.count("settled")));
        return lines;
    }

    String summary() {
        return String.format(
                Locale.ROOT,
                "%,d grants, %,d faults, %,d violations",
                history.holds.size(),
                history.faults().size(),
                violations.size());
    }
}
