package dev.holdfast.lock.chaos;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/** The program behind {@code scripts/chaos}. Campaigns side by side have a thread each, and share one {@link Stage}. */
public final class Chaos {

    private Chaos() {}

    /** Exits with 1 on a violation, else with 2 if a campaign could not run, or 3 if too little happened to tell. */
    public static void main(String[] args) {
        System.exit(run(List.of(args)));
    }

    private static int run(List<String> arguments) {
        if (arguments.contains("--help") || arguments.contains("-h")) {
            System.out.println(Options.USAGE);
            return 0;
        }
        List<Options> all;
        try {
            all = Options.parse(arguments, Path.of(System.getProperty("chaos.out", "target/chaos")));
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage() + "\n" + Options.USAGE);
            return 2;
        }
        // More at once would starve each other, which the checker takes for clients that do not come back.
        Executor threads = Executors.newFixedThreadPool(2 * Runtime.getRuntime().availableProcessors());
        try (Stage stage = new Stage()) {
            List<CompletableFuture<Optional<Verdict>>> runs = new ArrayList<>();
            for (Options options : all) {
                runs.add(CompletableFuture.supplyAsync(() -> run(options, stage), threads));
            }
            Summary summary = new Summary();
            for (int i = 0; i < all.size(); i++) {
                summary.add(all.get(i).setUp(), runs.get(i).join());
            }
            System.out.println("\n" + summary.table());
            return summary.status();
        } catch (RuntimeException e) {
            explain("", e);
            return 2;
        }
    }

    private static Optional<Verdict> run(Options options, Stage stage) {
        String name = options.setUp() + ": ";
        System.out.println(name + options.seconds() + " s of faults, from seed " + options.seed());
        try {
            Verdict verdict = new Campaign(options, stage).run();
            List<String> lines = new ArrayList<>(verdict.details());
            lines.addAll(List.of("timeline in " + options.file(".html"), verdict.summary()));
            System.out.println(name + String.join("\n" + name, lines));
            return Optional.of(verdict);
        } catch (IOException | SQLException | RuntimeException e) {
            explain(name, e);
            return Optional.empty();
        }
    }

    private static void explain(String name, Exception failure) {
        System.err.println(name + "the campaign could not run: " + failure);
        for (Throwable cause = failure.getCause(); cause != null; cause = cause.getCause()) {
            System.err.println(name + "  because of " + cause);
        }
    }
}
