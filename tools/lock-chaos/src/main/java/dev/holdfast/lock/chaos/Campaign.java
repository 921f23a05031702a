package dev.holdfast.lock.chaos;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One run: it starts everything, lets the {@link Nemesis} loose, stops everything, and judges the history. */
final class Campaign {
    private final Options options;
    private final Stage stage;
    private final Progress progress = new Progress();

    Campaign(Options options, Stage stage) {
        this.options = options;
        this.stage = stage;
    }

    /** Leaves the history, the workers' logs and the timeline in the output directory. */
    Verdict run() throws IOException, SQLException {
        Files.createDirectories(options.directory());
        try (PrintWriter file = new PrintWriter(Files.newBufferedWriter(options.file(".log")), true);
                Servers servers = options.setUp().start()) {
            Journal journal = new Journal(System.nanoTime(), line -> {
                file.println(line);
                progress.read(line);
            });
            record(journal, servers);
        }
        History history = new History(Files.readAllLines(options.file(".log")));
        Verdict verdict = new Checker(history, options).check();
        Files.writeString(options.file(".html"), new Timeline(options, history, verdict).page());
        return verdict;
    }

    private void record(Journal journal, Servers servers) throws SQLException, IOException {
        List<String> bankAddress = stage.bankAddress(options.setUp());
        List<WorkerProcess> workers = new ArrayList<>();
        try (Bank bank = new Bank(bankAddress);
                PauseMeter relays = new PauseMeter((from, to) -> journal.paused(History.STORE, from, to));
                Inspector inspector = new Inspector(options, servers, journal)) {
            bank.openAccounts(options.setUp().name());
            for (int i = 0; i < Rules.WORKERS; i++) {
                workers.add(new WorkerProcess(i, options, journal, bankAddress, servers));
            }
            Nemesis nemesis = new Nemesis(options, journal, progress, workers, servers);
            Waits.atMost(Rules.START_LIMIT, () -> workers.stream().allMatch(WorkerProcess::hasStarted));
            if (Waits.atMost(Rules.RESUME_LIMIT, () -> progress.hasResumed(0))) {
                nemesis.run(
                        journal.now() + Duration.ofSeconds(options.seconds()).toNanos());
            }
            workers.forEach(WorkerProcess::rest);
            inspector.expectEmptyStore();
            Bank.Books books = bank.books();
            journal.write("books", books.total(), books.wrongAccounts());
        } finally {
            workers.forEach(WorkerProcess::close);
        }
    }
}
