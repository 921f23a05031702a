package dev.holdfast.lock.chaos;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What some campaigns came to, as one Markdown table and one exit status. */
final class Summary {
    private final List<String> rows = new ArrayList<>(List.of(
            "| Set-up | Grants | Faults | Holds lost | Holds kept through a short fault | Writes refused by the fence"
                    + " | Overlaps excused | Violations |",
            "|---|---|---|---|---|---|---|---|"));
    private final List<Integer> statuses = new ArrayList<>();

    /** Takes no verdict for a campaign that could not run. */
    void add(SetUp setUp, Optional<Verdict> verdict) {
        statuses.add(verdict.map(Verdict::status).orElse(2));
        rows.add("| " + setUp + " | " + verdict.map(Summary::cells).orElse("| | | | | | could not run") + " |");
    }

    String table() {
        return String.join("\n", rows);
    }

    int status() {
        return statuses.stream()
                .filter(status -> status > 0)
                .min(Integer::compare)
                .orElse(0);
    }

    private static String cells(Verdict verdict) {
        History history = verdict.history();
        return String.format(
                Locale.ROOT,
                "%,d | %,d | %,d | %,d | %,d | %,d | %,d%s",
                history.holds.size(),
                history.faults().size(),
                history.count("lost"),
                verdict.keptThroughShortFaults(),
                history.count("fenced"),
                verdict.excused().size(),
                verdict.violations().size(),
                verdict.status() == 3 ? ", but too little happened" : "");
    }
}
