package dev.holdfast.lock.testkit.servers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.holdfast.lock.testkit.Child;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A server as a local process, with a temporary directory of its own. It is ready when its log says so. */
final class LocalRunner implements Runner {
    private static final boolean ROOT = "root".equals(System.getProperty("user.name"));
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String LOG = "log";
    private static final String TOOL_LOG = "tool-log";

    final Path directory;
    private final boolean dropsRoot;
    private @Nullable FakeTime clock;
    private final Thread cleanUp = new Thread(this::remove);
    private List<String> command = List.of();
    private Pattern ready = Pattern.compile("");
    private boolean stopsGently;
    private volatile @Nullable Child child;

    /** PostgreSQL and PgBouncer refuse to run as root, so root may have them run as {@code nobody}. */
    LocalRunner(String name, boolean refusesRoot) {
        this.dropsRoot = refusesRoot && ROOT;
        try {
            directory = Files.createTempDirectory("holdfast-" + name + "-");
            if (dropsRoot) {
                var users = directory.getFileSystem().getUserPrincipalLookupService();
                Files.setOwner(directory, users.lookupPrincipalByName("nobody"));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        this.clock = FakeTime.isWanted() ? new FakeTime(directory) : null;
        Runtime.getRuntime().addShutdownHook(cleanUp);
    }

    /** Writes a file in the directory, and returns its path. */
    String write(String name, String... lines) {
        try {
            Path file = directory.resolve(name);
            Files.createDirectories(file.getParent());
            return Files.write(file, List.of(lines)).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a command to its end, as the server's user and in its directory, and returns what it printed. */
    String run(String... tool) {
        try (Child running = Child.start(builder(List.of(tool), TOOL_LOG))) {
            await(() -> !running.process().isAlive(), tool[0], TOOL_LOG);
            if (running.process().exitValue() != 0) {
                throw new IllegalStateException(tool[0] + " failed:\n" + read(TOOL_LOG));
            }
            return read(TOOL_LOG).strip();
        }
    }

    LocalRunner serving(String readyPattern, List<String> command, String... more) {
        this.ready = Pattern.compile(readyPattern);
        this.command = new ArrayList<>(command);
        this.command.addAll(List.of(more));
        return this;
    }

    /** For a server that hangs under faketime. */
    LocalRunner onTheRealClock() {
        clock = null;
        return this;
    }

    /** For a server that would leave shared memory behind if its last stop were a kill. */
    LocalRunner stoppingGently() {
        stopsGently = true;
        return this;
    }

    @Override
    public void start() {
        List<String> full = new ArrayList<>();
        if (clock != null) {
            full.add("env"); // after the change of user, since libfaketime's shared memory is private to one
            clock.environment().forEach((name, value) -> full.add(name + "=" + value));
        }
        full.addAll(command);
        Child started = Child.start(builder(full, LOG));
        child = started;
        Process process = started.process();
        await(() -> !process.isAlive() || ready.matcher(read(LOG)).find(), command.get(0), LOG);
        if (!process.isAlive()) {
            throw new IllegalStateException(command.get(0) + " did not start:\n" + read(LOG));
        }
    }

    @Override
    public void kill() {
        Child running = child;
        if (running != null && running.process().isAlive()) {
            running.freeze(); // so that it forks nothing while its children are listed
            List<ProcessHandle> children = running.process().descendants().toList();
            running.kill();
            await(
                    () -> children.stream().allMatch(old -> old.info().command().isEmpty()),
                    "The server's children",
                    LOG);
        }
        if (running != null && clock != null) {
            clock.forget(running.process().pid());
        }
    }

    @Override
    public void setClock(Duration offset) {
        if (clock == null) {
            throw new IllegalStateException("The server was started without the system property " + FakeTime.PROPERTY);
        }
        clock.set(offset);
    }

    @Override
    public void freeze() {
        Objects.requireNonNull(child).freeze();
    }

    @Override
    public void thaw() {
        Objects.requireNonNull(child).thaw();
    }

    @Override
    public void close() {
        remove();
        try {
            Runtime.getRuntime().removeShutdownHook(cleanUp);
        } catch (IllegalStateException shuttingDown) {
            // The hook finds nothing left to do.
        }
    }

    private synchronized void remove() {
        Child running = child;
        if (stopsGently && running != null && running.process().isAlive()) {
            running.thaw();
            running.quit();
        }
        kill();
        try (Stream<Path> files = Files.exists(directory) ? Files.walk(directory) : Stream.empty()) {
            files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private ProcessBuilder builder(List<String> arguments, String log) {
        List<String> full = new ArrayList<>();
        if (dropsRoot) {
            full.addAll(List.of("setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"));
        }
        full.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(full)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve(log).toFile());
        builder.environment().put("LC_ALL", "C");
        // A MariaDB that starts deletes all temporary tables that it finds there, also those of another server.
        builder.environment().put("TMPDIR", directory.toString());
        return builder;
    }

    private void await(BooleanSupplier done, String what, String log) {
        long start = System.nanoTime();
        while (!done.getAsBoolean()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException(what + " took over " + PATIENCE + ":\n" + read(log));
            }
            LockSupport.parkNanos(10_000_000);
        }
    }

    private String read(String log) {
        try {
            return Files.readString(directory.resolve(log), ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
