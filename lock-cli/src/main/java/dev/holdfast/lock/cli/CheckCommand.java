package dev.holdfast.lock.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.holdfast.lock.spi.StoreReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "check",
        description = {
            "Says what a grant survives on this store, what could give a key two holders, and the cure.",
            "It starts as a service does, so it creates a missing table. Status 0 unless the store cannot be used."
        },
        footerHeading = "%nExamples:%n",
        footer = {"  holdfast check --store redis://localhost:6379", "  holdfast check --json | jq -e '.warnings == []'"
        })
final class CheckCommand implements Subcommand {
    private static final int TRIALS = 5;

    @Option(names = "--json", order = 50, description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Holdfast holdfast) {
        try (Store store = Store.toLock(holdfast.store)) {
            List<Double> millis = timeTrials(store);
            List<Hazards.Hazard> hazards = Hazards.of(holdfast.store.url(), holdfast.store.forUpdate());
            if (json) {
                holdfast.terminal.print(json(store.report(), hazards, millis));
            } else {
                holdfast.terminal.print(words(store, hazards, millis));
            }
            return Status.OK;
        }
    }

    /** The first is not timed, since it loads the classes. */
    private static List<Double> timeTrials(Store store) {
        String key = "holdfast:check:" + UUID.randomUUID();
        List<Double> millis = new ArrayList<>();
        for (int i = 0; i <= TRIALS; i++) {
            long start = System.nanoTime();
            store.lock.acquire(key, Duration.ofSeconds(10)).close();
            millis.add(Math.round((System.nanoTime() - start) / 1e4) / 100.0);
        }
        return millis.stream().skip(1).sorted().toList();
    }

    private static List<String> words(Store store, List<Hazards.Hazard> hazards, List<Double> millis) {
        StoreReport report = store.report();
        List<String> lines = new ArrayList<>();
        lines.add(report.server() + " can be used " + store.place() + ", with a lease of "
                + Durations.format(report.lease()) + ".");
        lines.add("A grant survives " + report.survives() + ".");
        lines.add(String.format(
                Locale.ROOT,
                "%d trial locks were taken and freed in %.1f ms at the median, and %.1f ms at most.",
                TRIALS,
                millis.get(TRIALS / 2),
                millis.get(TRIALS - 1)));
        lines.add("");
        lines.add(report.warnings().isEmpty() ? "The check found nothing to warn of." : "The check found:");
        report.warnings().forEach(warning -> lines.add("  - " + warning + "."));
        lines.add("");
        lines.add("On any such store, a key can have two holders after:");
        hazards.forEach(hazard -> lines.add("  - " + hazard.cause() + ". " + hazard.cure() + "."));
        return lines;
    }

    private static JsonObject json(StoreReport report, List<Hazards.Hazard> hazards, List<Double> millis) {
        JsonArray warnings = new JsonArray();
        report.warnings().forEach(warnings::add);
        JsonArray causes = new JsonArray();
        for (Hazards.Hazard hazard : hazards) {
            JsonObject json = new JsonObject();
            json.addProperty("cause", hazard.cause());
            json.addProperty("cure", hazard.cure());
            causes.add(json);
        }
        JsonArray trials = new JsonArray();
        millis.forEach(trials::add);
        JsonObject json = new JsonObject();
        json.addProperty("server", report.server());
        json.addProperty("place", report.place());
        json.addProperty("leaseMillis", report.lease().toMillis());
        json.addProperty("survives", report.survives());
        json.add("warnings", warnings);
        json.add("hazards", causes);
        json.add("trialMillis", trials);
        return json;
    }
}
