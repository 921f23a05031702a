package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.gson.JsonObject;
import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockStoreException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "watch",
        description = "Shows the keys in use live, longest lines first and then longest holds. Ctrl-C ends it.",
        footerHeading = "%nExamples:%n",
        footer = {"  holdfast watch account:", "  holdfast watch --json --interval 10s >> locks.jsonl"})
final class WatchCommand implements Subcommand {
    private static final Comparator<KeyStatus> WORST_FIRST = Comparator.comparingInt(
                    (KeyStatus line) -> line.waiters().size())
            .thenComparing(line -> oldest(line.holders()).map(ClaimInfo::age).orElse(Duration.ZERO))
            .reversed();

    @Parameters(arity = "0..1", paramLabel = "PREFIX", description = "How the keys start, as plain text.")
    String prefix = "";

    @Option(names = "--interval", order = 1, paramLabel = "TIME", description = "The pause between two looks (1s).")
    Duration interval = Duration.ofSeconds(1);

    @Option(names = "--count", order = 2, paramLabel = "N", description = "Ends after so many looks.")
    long count = Long.MAX_VALUE;

    @Option(names = "--json", order = 50, description = "Prints a line of JSON for each look.")
    boolean json;

    @Override
    public int run(Holdfast holdfast) {
        if (interval.toMillis() < 100 || count < 1) {
            throw Exit.badInput(count < 1 ? "--count must be at least 1" : "--interval must be at least 100ms");
        }
        try (Store store = Store.toLook(holdfast.store)) {
            int status = look(store, holdfast.terminal);
            for (long looks = 1; looks < count; looks++) {
                LockSupport.parkNanos(interval.toNanos());
                status = look(store, holdfast.terminal);
            }
            return status;
        }
    }

    /** An outage is shown, and does not end the watch. */
    private int look(Store store, Terminal terminal) {
        Instant now = Instant.now().truncatedTo(json ? ChronoUnit.MILLIS : ChronoUnit.SECONDS);
        JsonObject frame = new JsonObject();
        List<String> lines = new ArrayList<>();
        int status = Status.OK;
        try {
            List<KeyStatus> keys = store.lock.list(prefix, Lines.MOST_KEYS).stream()
                    .sorted(WORST_FIRST)
                    .toList();
            frame = Lines.json(keys);
            lines.add(now + "  In use: " + keys.size() + (keys.size() == Lines.MOST_KEYS ? " or more " : " ")
                    + store.place());
            lines.addAll(table(keys));
        } catch (LockStoreException e) {
            String error = terminal.inOneLine(String.valueOf(e.getMessage()));
            frame.addProperty("error", error);
            lines.add(now + "  " + error);
            status = Status.STORE_AWAY;
        }
        if (json) {
            frame.addProperty("time", now.toString());
            terminal.print(frame);
        } else if (Proc.outputIsTerminal() && !"dumb".equals(System.getenv("TERM"))) {
            terminal.redraw(fitted(lines, screenHeight() - 1));
        } else {
            lines.add("");
            terminal.print(lines);
        }
        return status;
    }

    /** A row for each key, with its oldest holder, so that one long line cannot fill the screen. */
    private static List<String> table(List<KeyStatus> keys) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("KEY", "HOLDERS", "HELD", "WAITERS", "WAITED", "OWNER", "TOKEN"));
        for (KeyStatus line : keys) {
            Optional<ClaimInfo> holder = oldest(line.holders());
            rows.add(List.of(
                    Text.key(line.key()),
                    "" + line.holders().size(),
                    age(holder),
                    "" + line.waiters().size(),
                    age(oldest(line.waiters())),
                    holder.map(claim -> claim.owner().toString()).orElse("-"),
                    holder.map(claim -> "" + claim.token()).orElse("-")));
        }
        return Text.table(rows);
    }

    private static Optional<ClaimInfo> oldest(List<ClaimInfo> claims) {
        return claims.stream().max(Comparator.comparing(ClaimInfo::age));
    }

    private static String age(Optional<ClaimInfo> claim) {
        return claim.map(ClaimInfo::age).map(Durations::format).orElse("-");
    }

    private static List<String> fitted(List<String> lines, int height) {
        if (lines.size() <= height) {
            return lines;
        }
        List<String> shown = new ArrayList<>(lines.subList(0, height - 1));
        shown.add("and " + (lines.size() - shown.size()) + " more");
        return shown;
    }

    private static int screenHeight() {
        ProcessBuilder stty = new ProcessBuilder("stty", "size").redirectInput(new File("/dev/tty"));
        try (InputStream size = stty.start().getInputStream()) {
            int rows = Integer.parseInt(new String(size.readAllBytes(), US_ASCII).split(" ", 2)[0]);
            return rows > 3 ? rows : 24;
        } catch (IOException | NumberFormatException unknown) {
            return 24;
        }
    }
}
