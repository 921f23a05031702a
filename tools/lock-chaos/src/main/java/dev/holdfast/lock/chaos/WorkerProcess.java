package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.FaultRelay;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The campaign's end of one worker: its relay, and its JVM, which is replaced under a new name when it is killed. One
 * thread for each JVM copies its lines to the journal.
 */
final class WorkerProcess implements AutoCloseable {
    private static final int SPIKE_MILLIS = 400;
    private static final List<String> JVM = Stream.concat(
                    Rules.SMALL_JVM.stream(),
                    Stream.of(
                            "-Xmx64m",
                            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
                            "-Dorg.slf4j.simpleLogger.log.dev.holdfast=info",
                            "-Dorg.slf4j.simpleLogger.log.org.apache.zookeeper=error",
                            "-Dorg.slf4j.simpleLogger.showDateTime=true"))
            .toList();

    final String slot;
    final FaultRelay relay = new FaultRelay();

    private final Options options;
    private final Journal journal;
    private final Path log;
    private final List<String> addresses;
    private int lives;
    private Life life;

    private final class Life {
        final String name = slot + "." + ++lives;
        final CompletableFuture<Boolean> drained = new CompletableFuture<>();
        final long launchedAt = journal.now();
        final ChildJvm jvm;
        volatile boolean killed;
        volatile boolean ready;
        volatile boolean stalling;
        volatile boolean spiked;
        volatile boolean resting;

        Life() {
            long seed = options.seed() * 1_000_003 + name.hashCode();
            List<String> arguments =
                    new ArrayList<>(List.of(name, options.setUp().toString(), "" + seed, "" + journal.origin()));
            arguments.add(log.toString());
            arguments.addAll(addresses);
            jvm = ChildJvm.start(JVM, Worker.class, arguments.toArray(String[]::new));
            Thread reader = new Thread(this::copyLines, "history-" + name);
            reader.setDaemon(true);
            reader.start();
        }

        private void copyLines() {
            Duration patience = Duration.ofDays(1);
            for (Optional<String> line = jvm.nextLine(patience); line.isPresent(); line = jvm.nextLine(patience)) {
                copy(line.get());
            }
            if (!killed) {
                journal.write("error", name, "its JVM ended by itself: see " + log);
            }
            drained.complete(true);
        }

        private void copy(String line) {
            String[] fields = line.split(" ", 3);
            if (fields.length < 3 || !fields[0].matches("-?\\d+")) {
                journal.write("error", name, "it printed " + line);
                return;
            }
            long time = Long.parseLong(fields[0]);
            if (time < launchedAt || time > journal.now()) {
                journal.write("error", name, "its monotonic clock is not the campaign's");
            }
            ready |= fields[1].equals("ready");
            stalling |= fields[1].equals("stalling");
            spiked |= fields[1].equals("spiked");
            resting |= fields[1].equals("resting");
            journal.lines().accept(line);
        }
    }

    WorkerProcess(int index, Options options, Journal journal, List<String> bank, Servers servers) throws IOException {
        this.slot = "w" + (index + 1);
        this.log = Files.writeString(options.file("-" + slot + ".txt"), "");
        this.options = options;
        this.journal = journal;
        this.addresses = new ArrayList<>(bank);
        addresses.addAll(servers.address(index, relay::route));
        this.life = new Life();
    }

    boolean hasStarted() {
        return life.ready || life.drained.isDone();
    }

    /** Has the worker begin a transfer on an account, and stop in the middle of it. */
    void stall(int account) {
        life.stalling = false;
        life.jvm.send("stall " + account);
    }

    /** Gives it a moment to get there. */
    void awaitStall() {
        Waits.atMost(Duration.ofSeconds(3), () -> life.stalling);
    }

    /** Lets that transfer go on once its hold is lost, and after {@code linger} at the latest. */
    void goOn(Duration linger) {
        life.jvm.send("go " + linger.toMillis());
    }

    /** Returns when the worker has had a full heap for a moment, and has freed it. */
    void spike() {
        life.spiked = false;
        life.jvm.send("spike " + SPIKE_MILLIS);
        if (!Waits.atMost(Rules.RESUME_LIMIT, () -> life.spiked)) {
            journal.write("error", life.name, "its memory spike never ended");
        }
    }

    void freeze() {
        life.jvm.freeze();
    }

    void thaw() {
        life.jvm.thaw();
    }

    void kill() {
        life.killed = true;
        life.jvm.kill();
        life.drained.join();
        journal.write("killed", life.name);
    }

    void restart() {
        life = new Life();
        Waits.atMost(Rules.START_LIMIT, this::hasStarted);
    }

    /** Ends its work, and leaves its lock open. */
    void rest() {
        Life current = life;
        current.jvm.send("rest 0");
        if (!Waits.atMost(Rules.RESUME_LIMIT, () -> current.resting)) {
            journal.write("error", current.name, "a call never ended");
        }
    }

    @Override
    public void close() {
        kill();
        relay.close();
    }
}
