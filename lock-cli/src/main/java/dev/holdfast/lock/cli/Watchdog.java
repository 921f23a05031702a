package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Starts a {@link WatchdogProcess}, and tells it that this process lives. Only a thread of its own waits for the pipe. */
final class Watchdog implements AutoCloseable {
    private static final long BEAT_MILLIS = 50;

    private final Process process;
    private final BlockingQueue<String> messages = new LinkedBlockingQueue<>();

    private Watchdog(Process process) {
        this.process = process;
    }

    /** It gets a session of its own if it can, so that a Ctrl-Z or a kill of the whole process group leaves it running. */
    static Watchdog start() {
        List<String> command = new ArrayList<>();
        Stream.of("/usr/bin/setsid", "/bin/setsid")
                .filter(path -> new File(path).canExecute())
                .limit(1)
                .forEach(command::add);
        command.addAll(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx32m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-Xlog:disable",
                "-cp",
                System.getProperty("java.class.path"),
                WatchdogProcess.class.getName()));
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(Redirect.INHERIT);
        // Without the marks it outlives an outer run's SIGKILL, and ends by itself.
        builder.environment()
                .keySet()
                .removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", ProcessTree.VARIABLE));
        try {
            return new Watchdog(builder.start());
        } catch (IOException e) {
            throw new IllegalStateException("The watchdog could not be started: " + e.getMessage(), e);
        }
    }

    /** Returns once the watchdog would end the processes that have {@code mark}. */
    void arm(String mark, Duration longestSilence, Duration grace) {
        messages.add(mark + ' ' + longestSilence.toMillis() + ' ' + grace.toMillis());
        Thread sender = new Thread(this::send, "watchdog");
        sender.setDaemon(true);
        sender.start();
        try {
            if (process.getInputStream().read() != WatchdogProcess.ARMED) {
                throw new IOException("it ended at its start");
            }
        } catch (IOException e) {
            throw new IllegalStateException("The command was not run, since its watchdog failed: " + e.getMessage(), e);
        }
    }

    void watch(ProcessHandle member) {
        if (process.isAlive()) {
            messages.add("" + member.pid());
        }
    }

    /** Throws if nothing would end the command, were this process killed now. */
    void ensureWatching() {
        if (!process.isAlive()) {
            throw process.exitValue() == Status.LOST
                    ? stoodStill()
                    : new Exit(Status.UNEXPECTED, "The watchdog process was killed");
        }
    }

    /** Says that the command has ended, and throws if that may have been the watchdog's doing. */
    void dismiss() {
        messages.add(WatchdogProcess.DISMISSED);
        Process ended = process.onExit()
                .completeOnTimeout(process, 10, TimeUnit.SECONDS)
                .join();
        if (ended.isAlive() || ended.exitValue() == Status.LOST) {
            throw stoodStill();
        }
    }

    private static Exit stoodStill() {
        return new Exit(Status.LOST, "This process stood still for over a third of its lease");
    }

    /** By now the command has ended, or never started. */
    @Override
    public void close() {
        process.destroyForcibly();
    }

    private void send() {
        try {
            while (true) {
                String message = messages.poll(BEAT_MILLIS, TimeUnit.MILLISECONDS);
                process.getOutputStream().write(((message == null ? "" : message) + '\n').getBytes(US_ASCII));
                process.getOutputStream().flush();
            }
        } catch (IOException | InterruptedException ended) {
            messages.clear();
        }
    }
}
