package dev.holdfast.lock.cli;

import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.logging.LogManager;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The entry point. */
@Command(
        name = "holdfast",
        description = "Takes, shows and frees the distributed locks of your services.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {
            RunCommand.class,
            ListCommand.class,
            ShowCommand.class,
            WatchCommand.class,
            ReleaseCommand.class,
            JobsCommand.class,
            CheckCommand.class,
            CompletionCommand.class
        },
        footerHeading = "%nExamples:%n",
        footer = {
            "  export HOLDFAST_STORE=redis://localhost:6379",
            "  holdfast run nightly-backup -- ./backup.sh",
            "  holdfast list account:",
            "  holdfast run --help"
        })
public final class Holdfast {
    final Invocation invocation;
    final Terminal terminal;

    @Mixin
    final StoreOptions store;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Shows the version.")
    boolean version;

    private Holdfast(Invocation invocation) {
        Secrets secrets = new Secrets();
        invocation.arguments().forEach(secrets::addThoseOf);
        this.invocation = invocation;
        this.terminal = new Terminal(secrets);
        this.store = new StoreOptions(invocation, secrets);
    }

    /** Runs one command, and ends the JVM with its status. */
    public static void main(String[] args) {
        configureLibraries();
        Holdfast holdfast = new Holdfast(new Invocation(args));
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> holdfast.terminal.note(failure.toString()));
        int status;
        try {
            status = holdfast.execute();
        } catch (RuntimeException | Error e) {
            Exit exit = explain(e);
            holdfast.terminal.note(String.valueOf(exit.getMessage()));
            status = exit.status;
        }
        System.exit(status);
    }

    /** No logs: they may quote a URL, and the streams are those of the user's command. The rest shortens the start. */
    private static void configureLibraries() {
        System.setProperty("io.lettuce.core.jfr", "false");
        System.setProperty("io.netty.jfr.enabled", "false");
        System.setProperty("io.netty.transport.noNative", "true");
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java\\.(sql|time)\\..*");
        System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
        System.setProperty("slf4j.internal.verbosity", "ERROR");
        LogManager.getLogManager().reset();
    }

    private int execute() {
        CommandLine parser = new CommandLine(this)
                .setExpandAtFiles(false)
                .setInterpolateVariables(false)
                .setUsageHelpWidth(100)
                .setUsageHelpLongOptionsMaxWidth(28)
                .registerConverter(Duration.class, Durations::parse);
        ParseResult parsed = parser.parseArgs(invocation.arguments().toArray(String[]::new));
        for (CommandLine command : parsed.asCommandLineList()) {
            if (command.isUsageHelpRequested()) {
                command.getCommandSpec().usageMessage().abbreviateSynopsis(true).sortOptions(false);
                terminal.print(command.getUsageMessage(CommandLine.Help.Ansi.OFF)
                        .lines()
                        .toList());
                return Status.OK;
            }
        }
        if (version) {
            terminal.print(List.of("holdfast " + Holdfast.class.getPackage().getImplementationVersion()));
            return Status.OK;
        }
        if (!parsed.hasSubcommand()) {
            throw Exit.badInput("Name a command: "
                    + String.join(", ", parser.getSubcommands().keySet()));
        }
        return ((Subcommand) parsed.subcommand().commandSpec().userObject()).run(this);
    }

    private static Exit explain(Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        if (failure instanceof Exit exit) {
            return exit;
        } else if (failure instanceof UnmatchedArgumentException unmatched) {
            return Exit.badInput(describe(unmatched) + ". See "
                    + unmatched.getCommandLine().getCommandSpec().qualifiedName() + " --help");
        } else if (failure instanceof ParameterException
                || failure instanceof IllegalArgumentException
                || failure instanceof UnsupportedOperationException) {
            return Exit.badInput(message.replace("an unpaired surrogate", "a byte that is not UTF-8"));
        } else if (failure instanceof LockTimeoutException) {
            return new Exit(Status.BUSY, message);
        } else if (failure instanceof LockStoreException) {
            return new Exit(Status.STORE_AWAY, message.replace("a RedisClusterClient", "a redis-cluster:// URL"));
        } else if (failure instanceof LockLostException) {
            return new Exit(Status.LOST, message);
        }
        return new Exit(Status.UNEXPECTED, failure.toString());
    }

    /** It leaves out an unknown option's value and what stands before an {@code @}, which may be passwords. */
    private static String describe(UnmatchedArgumentException unmatched) {
        String first = unmatched.getUnmatched().stream().findFirst().orElse("");
        return first.startsWith("-")
                ? "Unknown option " + first.replaceFirst("(?s)^(--[^=]*|-.).*", "$1")
                : "Unexpected argument '" + first.replaceFirst("(?s).*@", "***@") + "'";
    }
}
