package dev.holdfast.lock.cli;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.recipes.ScheduledJob.Run;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        customSynopsis = "holdfast run [OPTIONS] KEY -- COMMAND...",
        description = {
            "Runs a command under a lock, with the fencing token in HOLDFAST_TOKEN.",
            "The key is held until the command and all that it started have ended. If the hold is lost, they get SIGTERM and then SIGKILL."
        },
        exitCodeListHeading = "%nThe status is the command's, or:%n",
        exitCodeList = {
            "  2:Bad input",
            " 69:The store is away, or refuses",
            " 75:The key is busy",
            " 76:The hold was lost",
            "124:--hold-at-most was reached",
            "126:The command cannot be run",
            "127:The command was not found"
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  holdfast run account:42 --wait 30s -- ./repair.sh 42",
            "  holdfast run encoder --permits 4 --wait 1h -- ffmpeg -i in.mov out.mp4",
            "  holdfast run backup --every 1d --hold-at-most 2h -- ./backup.sh"
        })
final class RunCommand implements Subcommand {
    /** In this time the host that has the key can note that the tick has begun. */
    private static final Duration LEAST_STAND_BY = Duration.ofSeconds(2);

    /** A tick that has begun skips every earlier one, so a mistyped year would stop the job on all hosts. */
    private static final Duration FURTHEST_TICK = Duration.ofDays(1);

    @Parameters(index = "0", paramLabel = "KEY", description = "The key, or with --every or --tick the job's name.")
    String key = "";

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "COMMAND",
            description = "The program and its arguments. No shell reads them.")
    List<String> words = new ArrayList<>();

    @Option(
            names = {"-w", "--wait"},
            order = 1,
            paramLabel = "TIME",
            description = "How long to wait for a busy key (0).")
    Duration wait = Duration.ZERO;

    @Option(
            names = {"-s", "--shared"},
            order = 2,
            description = "Holds the key as one of any number of readers.")
    boolean shared;

    @Option(
            names = "--permits",
            order = 3,
            paramLabel = "N",
            description = "Holds the key as one of N holders at most.")
    @Nullable
    Integer permits;

    @Option(names = "--hold-at-most", order = 4, paramLabel = "TIME", description = "Ends the command after this time.")
    @Nullable
    Duration atMost;

    @Option(
            names = "--hold-at-least",
            order = 5,
            paramLabel = "TIME",
            description = "Keeps the key taken for this time, however soon the command ends.")
    @Nullable
    Duration atLeast;

    @Option(
            names = "--every",
            order = 6,
            paramLabel = "TIME",
            description = "Runs once over all hosts in each slot of this length, counted from 1970 in UTC.")
    @Nullable
    Duration every;

    @Option(
            names = "--tick",
            order = 7,
            paramLabel = "INSTANT",
            description = {"Runs once over all hosts for this planned time,", "such as 2026-01-31T03:00:00Z."})
    @Nullable
    String tick;

    @Option(
            names = "--attempts",
            order = 8,
            paramLabel = "N",
            description = "How many calls may try a tick until one succeeds (1).")
    @Nullable
    Integer attempts;

    @Option(
            names = "--kill-after",
            order = 9,
            paramLabel = "TIME",
            description =
                    "The time from SIGTERM to SIGKILL while the key is held (10s). After a loss it is 1s at most.")
    Duration killAfter = Duration.ofSeconds(10);

    @Option(
            names = "--leave-background",
            order = 10,
            description = "Frees the key when the command ends, and lets what it started run on.")
    boolean leaveBackground;

    @Option(
            names = {"-q", "--quiet"},
            order = 11,
            description = "Says nothing of a busy key, a tick that has run, or the store's warnings.")
    boolean quiet;

    @Override
    public int run(Holdfast holdfast) {
        Spawn command = new Spawn(holdfast.invocation, commandLength(holdfast.invocation.arguments()));
        LockRequest request = request();
        Optional<Instant> planned = tick();
        refuseIf(
                planned.isPresent() && planned.get().isAfter(Instant.now().plus(FURTHEST_TICK)),
                "--tick is over a day in the future, and the job would skip every tick until then");
        Consumer<String> remarks = quiet ? remark -> {} : holdfast.terminal::note;
        SignalRelay signals = SignalRelay.install();
        try (Watchdog watchdog = Watchdog.start();
                Store store = Store.toLock(holdfast.store)) {
            store.report().warnings().forEach(warning -> remarks.accept("Warning: " + warning));
            Supervisor.Terms terms = new Supervisor.Terms(store.report().lease(), atMost, killAfter, leaveBackground);
            Supervisor supervisor = new Supervisor(command, terms, signals, watchdog, holdfast.terminal, remarks);
            try {
                return planned.isPresent()
                        ? runOnce(store.lock, planned.get(), supervisor, remarks)
                        : runHolding(store.lock.acquire(request, wait), supervisor);
            } finally {
                signals.stopInterrupting();
            }
        } catch (RuntimeException e) {
            signals.exitIfInterrupted();
            if (quiet && e instanceof LockTimeoutException) {
                return Status.BUSY;
            }
            throw e;
        }
    }

    private int runHolding(LockHandle held, Supervisor supervisor) {
        int status;
        boolean wasHeld;
        try {
            status = supervisor.run(held, Map.of());
        } finally {
            wasHeld = held.release();
        }
        if (!wasHeld) {
            throw new Exit(
                    Status.LOST,
                    "The hold of " + Text.quoted(key) + " was lost before its release, so the"
                            + " command may have run unprotected. It ended with status " + status);
        }
        return status;
    }

    private int runOnce(DistributedLock lock, Instant planned, Supervisor supervisor, Consumer<String> remarks) {
        ScheduledJob job = ScheduledJob.of(lock, key).attempts(attempts == null ? 1 : attempts);
        boolean ranHere = job.runOnce(planned, wait.compareTo(LEAST_STAND_BY) > 0 ? wait : LEAST_STAND_BY, held -> {
            int status = supervisor.run(held, Map.of("HOLDFAST_TICK", planned.toString()));
            supervisor.confirm(held);
            if (status != Status.OK) {
                throw new Exit(status, "");
            }
        });
        if (!ranHere && !quiet) {
            remarks.accept("Skipped: the tick " + planned + " of " + Text.quoted(key) + whySkipped(job, planned));
        }
        return Status.OK;
    }

    private static String whySkipped(ScheduledJob job, Instant planned) {
        Optional<Run> last;
        try {
            last = job.lastRun();
        } catch (LockStoreException | UnsupportedOperationException unknown) {
            last = Optional.empty();
        }
        return last.map(run -> !run.tick().equals(planned)
                        ? " is older than " + run.tick() + ", which has begun"
                        : switch (run.state()) {
                            case RUNNING -> " is running on " + run.owner();
                            case SUCCEEDED -> " has succeeded already";
                            case FAILED, ABANDONED ->
                                " has failed. To try it again, give --attempts " + (run.attempt() + 1);
                        })
                .orElse(", or a later one, has begun already");
    }

    /** Without the {@code --}, the command's own options could be taken for this one's. */
    private int commandLength(List<String> arguments) {
        int dashes = arguments.indexOf("--");
        int length = words.get(0).equals("--") ? words.size() - 1 : words.size();
        if (dashes < 0 || dashes >= arguments.size() - length || length == 0) {
            throw Exit.badInput("Put -- between the key and the command: holdfast run KEY -- COMMAND...");
        }
        if (dashes == arguments.size() - words.size() - 2 && length == words.size() && !key.startsWith("-")) {
            throw Exit.badInput("The key is missing before the --: holdfast run KEY -- COMMAND...");
        }
        return length;
    }

    /** The supervisor keeps {@link #atMost} itself, since the lock would free the key while the command still runs. */
    private LockRequest request() {
        refuseIf(shared && permits != null, "--shared cannot go with --permits");
        refuseIf(permits != null && permits < 1, "--permits must be at least 1");
        refuseIf(atMost != null && atMost.isZero(), "--hold-at-most must be more than 0");
        refuseIf(
                atMost != null && atLeast != null && atLeast.compareTo(atMost) > 0,
                "--hold-at-least must not exceed --hold-at-most");
        LockRequest request = permits != null
                ? LockRequest.permit(key, permits)
                : shared ? LockRequest.shared(key) : LockRequest.exclusive(key);
        return atLeast == null ? request : request.holdAtLeast(atLeast);
    }

    @SuppressWarnings("UnusedException")
    private Optional<Instant> tick() {
        boolean once = every != null || tick != null;
        refuseIf(every != null && tick != null, "--every cannot go with --tick");
        refuseIf(
                once && (shared || permits != null || atLeast != null),
                "--every and --tick cannot go with --shared, --permits or --hold-at-least");
        refuseIf(!once && attempts != null, "--attempts needs --every or --tick");
        if (every != null) {
            refuseIf(every.toMillis() < 1, "--every must be at least 1ms");
            long now = System.currentTimeMillis();
            return Optional.of(Instant.ofEpochMilli(now - now % every.toMillis()));
        }
        try {
            return Optional.ofNullable(tick)
                    .map(text ->
                            OffsetDateTime.parse(text.strip().replace(' ', 'T')).toInstant());
        } catch (DateTimeParseException e) {
            throw Exit.badInput(
                    "--tick is '" + tick + "', but must be a time with its offset, such as 2026-01-31T03:00:00Z");
        }
    }

    private static void refuseIf(boolean bad, String message) {
        if (bad) {
            throw Exit.badInput(message);
        }
    }
}
