package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/**
 * A second JVM that ends the command when {@code run} is killed or stands still, and so renews nothing.
 *
 * <p>Its input's first line has the run's mark, the longest silence and the grace. Each further one is empty, a member's
 * process id, or {@link #DISMISSED}. The input's end is the death of {@code run}.
 */
final class WatchdogProcess {
    static final int ARMED = '+';
    static final String DISMISSED = "dismissed";

    private static final String ENDED = "ended";

    private WatchdogProcess() {}

    public static void main(String[] args) throws InterruptedException {
        Signals.ENDING.keySet().forEach(name -> Signals.handle(name, () -> {}));
        BlockingQueue<String> input = new LinkedBlockingQueue<>();
        Thread reader = new Thread(() -> read(input));
        reader.setDaemon(true);
        reader.start();
        String first = input.take();
        if (first.equals(ENDED)) {
            return;
        }
        String[] terms = first.split(" ", -1);
        // This loads the classes that end the command, since an upgrade may overwrite the jar before they are needed.
        ProcessTree tree = new ProcessTree(terms[0]);
        Proc.isRunning(ProcessHandle.current());
        System.out.write(ARMED);
        System.out.flush();

        String line = "";
        while (line != null && !line.equals(ENDED)) {
            if (line.equals(DISMISSED)) {
                return;
            } else if (!line.isEmpty()) {
                ProcessHandle.of(Long.parseLong(line)).ifPresent(tree::add);
            }
            line = input.poll(Long.parseLong(terms[1]), TimeUnit.MILLISECONDS);
        }
        tree.terminate();
        tree.killAfter(Duration.ofMillis(Long.parseLong(terms[2])));
        if (line != null) {
            System.err.println("holdfast: run was killed, so its command was stopped");
        }
        System.exit(Status.LOST);
    }

    /** It stops reading at the dismissal, since a JVM is slow to exit while a thread is in a read. */
    private static void read(BlockingQueue<String> input) {
        try {
            BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, US_ASCII));
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                input.add(line);
                if (line.equals(DISMISSED)) {
                    return;
                }
            }
            input.add(ENDED);
        } catch (IOException e) {
            input.add(ENDED);
        }
    }
}
