package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.testkit.servers.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Runs lines of sh in a directory, as cron does: with no terminal, no locale and no home. There {@code holdfast} is the
 * real jar. Closing it kills what it started.
 */
final class Shell implements AutoCloseable {
    static final Duration LONG = Duration.ofSeconds(90);

    /** Writes its token to {@code started}, and ends once there is a file {@code done}. */
    static final String JOB = "sh -c 'echo $HOLDFAST_TOKEN >started; until [ -e done ]; do sleep 0.05; done'";

    /** Writes to {@code pids} the ids of a shell, its child and an orphan in another session. All ignore SIGTERM. */
    static final String STUBBORN_TREE = "sh -c 'trap \"\" TERM; (setsid sleep 300 & echo $! >orphan); sleep 300 &"
            + " echo $$ $! $(cat orphan) >pids; wait'";

    private static final Path PROGRAMS = install();

    private final Path directory;
    private final Map<String, String> variables = new HashMap<>();
    private final List<ProcessHandle> started = new ArrayList<>();

    record Result(int status, String out, String err) {}

    /** A line that was started. With {@code exec holdfast}, its process is the command's JVM. */
    record Started(Process process, Path out, Path err) {

        Result result() {
            until(() -> !process.isAlive());
            return new Result(process.exitValue(), text(out), text(err));
        }
    }

    Shell(Path directory, Map<String, String> variables) {
        this.directory = directory;
        this.variables.putAll(variables);
    }

    Result run(String line) {
        return start(line).result();
    }

    /** The line goes through a file, so that it is UTF-8 whatever this JVM's locale. */
    Started start(String line) {
        try {
            Path script = Files.writeString(Files.createTempFile(directory, "line", ""), line);
            Path out = Path.of(script + ".out");
            Path err = Path.of(script + ".err");
            // A job in the background of a script, as this JVM may be, inherits some signals as ignored.
            ProcessBuilder builder = new ProcessBuilder("env", "--default-signal", "setsid", "sh", script.toString())
                    .directory(directory.toFile())
                    .redirectOutput(out.toFile())
                    .redirectError(err.toFile());
            builder.environment().clear();
            builder.environment().putAll(Map.of("PATH", PROGRAMS + ":/usr/bin:/bin", "HOME", "/nonexistent"));
            builder.environment().putAll(variables);
            Process process = builder.start();
            started.add(process.toHandle());
            return new Started(process, out, err);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for a file to have a whole line, and returns it. */
    String awaitLine(String file) {
        until(() -> has(file) && text(directory.resolve(file)).endsWith("\n"));
        return text(directory.resolve(file)).strip();
    }

    /** Waits for a line of process ids. */
    List<ProcessHandle> awaitProcesses(String file) {
        List<ProcessHandle> processes = new ArrayList<>();
        for (String pid : awaitLine(file).split(" ", -1)) {
            processes.add(ProcessHandle.of(Long.parseLong(pid)).orElseThrow());
        }
        started.addAll(processes);
        return processes;
    }

    boolean has(String file) {
        return Files.exists(directory.resolve(file));
    }

    @Override
    public void close() {
        for (ProcessHandle process : started) {
            List<ProcessHandle> below = process.descendants().toList();
            process.destroyForcibly();
            below.forEach(ProcessHandle::destroyForcibly);
        }
    }

    static void until(Callable<Boolean> condition) {
        await().atMost(LONG).pollInterval(Duration.ofMillis(25)).until(condition);
    }

    static String text(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** An archive of the classes that one run loads takes a third off each later one. */
    private static Path install() {
        try (RedisServer redis = RedisServer.start()) {
            Path target = Path.of("target").toAbsolutePath();
            Path programs = Files.createDirectories(target.resolve("programs"));
            Path program = Files.writeString(
                    programs.resolve("holdfast"), """
                    #!/bin/sh
                    exec '%s/bin/java' -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xlog:disable $JVM \\
                        "-XX:${ARCHIVE:-SharedArchiveFile}="'%s/classes.jsa' -jar '%s/holdfast.jar' "$@"
                    """.formatted(System.getProperty("java.home"), programs, target));
            program.toFile().setExecutable(true);
            ProcessBuilder first =
                    new ProcessBuilder(program.toString(), "run", "--store", redis.uri(), "key", "--", "true");
            first.environment().put("ARCHIVE", "ArchiveClassesAtExit");
            Process process = first.redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("The jar does not run: " + output);
            }
            return programs;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
