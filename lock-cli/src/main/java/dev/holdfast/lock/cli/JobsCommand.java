package dev.holdfast.lock.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.recipes.ScheduledJob.Run;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "jobs",
        description = "Shows the last run of each scheduled job, on whichever host it was.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  holdfast jobs nightly-report backup",
            "  holdfast jobs --json backup | jq -r '.jobs[0].lastSuccess'"
        })
final class JobsCommand implements Subcommand {
    @Parameters(arity = "1..*", paramLabel = "NAME", description = "A job's name, as in @OncePerTick or run --every.")
    List<String> names = new ArrayList<>();

    @Option(names = "--json", order = 50, description = "Prints JSON.")
    boolean json;

    @Override
    public int run(Holdfast holdfast) {
        try (Store store = Store.toLook(holdfast.store)) {
            Map<String, Optional<Run>> runs = new LinkedHashMap<>();
            names.forEach(
                    name -> runs.put(name, ScheduledJob.of(store.lock, name).lastRun()));
            if (json) {
                holdfast.terminal.print(json(runs));
            } else {
                holdfast.terminal.print(table(runs));
            }
            return Status.OK;
        }
    }

    private static List<String> table(Map<String, Optional<Run>> runs) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("JOB", "STATE", "TICK", "ATTEMPT", "OWNER", "STARTED", "TOOK", "LAST SUCCESS", "FAILURE"));
        runs.forEach((name, last) -> rows.add(last.map(run -> List.of(
                        Text.key(name),
                        state(run),
                        run.tick().toString(),
                        "" + run.attempt(),
                        run.owner().toString(),
                        ago(run.start()),
                        run.duration().isZero() ? "-" : Durations.format(run.duration()),
                        run.lastSuccess().map(JobsCommand::ago).orElse("never"),
                        run.failure().orElse("-")))
                .orElse(List.of(Text.key(name), "no run", "-", "-", "-", "-", "-", "-", "-"))));
        return Text.table(rows);
    }

    private static JsonObject json(Map<String, Optional<Run>> runs) {
        JsonArray jobs = new JsonArray();
        runs.forEach((name, last) -> {
            JsonObject job = new JsonObject();
            job.addProperty("name", name);
            last.ifPresent(run -> {
                job.addProperty("state", state(run));
                job.addProperty("tick", run.tick().toString());
                job.addProperty("attempt", run.attempt());
                job.addProperty("owner", run.owner().toString());
                job.addProperty("start", run.start().toString());
                job.addProperty("durationMillis", run.duration().toMillis());
                run.lastSuccess().ifPresent(time -> job.addProperty("lastSuccess", time.toString()));
                run.failure().ifPresent(failure -> job.addProperty("failure", failure));
            });
            jobs.add(job);
        });
        JsonObject all = new JsonObject();
        all.add("jobs", jobs);
        return all;
    }

    private static String state(Run run) {
        return run.state().name().toLowerCase(Locale.ROOT);
    }

    private static String ago(Instant time) {
        return Durations.format(Duration.between(time, Instant.now())) + " ago";
    }
}
