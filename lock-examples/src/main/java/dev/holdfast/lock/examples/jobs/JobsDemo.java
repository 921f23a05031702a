package dev.holdfast.lock.examples.jobs;

import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.io.PrintStream;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Three JVMs with clocks that disagree share one job. The one that begins the third tick is killed half-way. */
final class JobsDemo {
    private static final List<Duration> ERRORS =
            List.of(Duration.ofMillis(1_500), Duration.ZERO, Duration.ofMillis(-2_500));

    private final PrintStream out;
    private final List<String> finished = new CopyOnWriteArrayList<>();
    private final AtomicBoolean killed = new AtomicBoolean();

    private JobsDemo(PrintStream out) {
        this.out = out;
    }

    public static void main(String[] arguments) {
        if (arguments.length > 0) {
            System.out.println("Bad input: the demo of jobs takes no options. See scripts/demo --help.");
            System.exit(2);
        }
        System.exit(run(System.out) ? 0 : 1);
    }

    /** Returns whether each tick finished once, although an instance was killed. */
    static boolean run(PrintStream out) {
        JobsDemo demo = new JobsDemo(out);
        List<ChildJvm> instances = new ArrayList<>();
        try (RedisServer redis = RedisServer.start()) {
            ERRORS.forEach(error -> instances.add(ChildJvm.start(Instance.class, redis.uri(), error.toString())));
            instances.forEach(ChildJvm::readLine);
            Instant first = Instant.now().plus(Instance.PERIOD).truncatedTo(ChronoUnit.MILLIS);
            instances.forEach(instance -> instance.send(first.toString()));
            IntStream.range(0, instances.size())
                    .mapToObj(i -> CompletableFuture.runAsync(
                            () -> demo.follow(i, instances.get(i)), task -> new Thread(task).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
        } finally {
            instances.forEach(ChildJvm::close);
        }
        long distinct = demo.finished.stream().distinct().count();
        out.printf("%nFinished %d of %d ticks, in %d runs.%n", distinct, Instance.TICKS, demo.finished.size());
        return demo.killed.get() && distinct == Instance.TICKS && demo.finished.size() == Instance.TICKS;
    }

    private void follow(int index, ChildJvm instance) {
        String name = String.format(
                Locale.ROOT,
                "%c (clock %+.1f s)",
                'A' + index,
                ERRORS.get(index).toMillis() / 1e3);
        Stream.generate(() -> instance.nextLine(Duration.ofMinutes(2)))
                .takeWhile(Optional::isPresent)
                .map(Optional::get)
                .forEach(line -> {
                    out.println(name + " " + line);
                    if (line.startsWith("finishes")) {
                        finished.add(line);
                    } else if (line.equals("begins tick 3") && !killed.getAndSet(true)) {
                        instance.kill();
                        out.println(name + " IS KILLED");
                    }
                });
    }
}
