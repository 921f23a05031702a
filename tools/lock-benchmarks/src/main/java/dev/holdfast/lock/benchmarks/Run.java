package dev.holdfast.lock.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.FaultRelay;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * One contender on one workload, in a JVM of its own. The relay and the count of commands stay in the parent, so that
 * the child's allocations are the lock's alone.
 *
 * <p>The warm-up runs with no delay and no hold, which gives the compiler many more calls in the same time.
 */
final class Run {
    private static final Duration SETTLING = Duration.ofMillis(150);

    private Run() {}

    static Figures measure(Site site, Contender contender, Workload workload, Options options) throws Exception {
        site.wipe();
        try (FaultRelay relay = new FaultRelay()) {
            Address address = site.at(workload.delay().isZero() ? site.port() : relay.route(site.port()));
            List<String> arguments = new ArrayList<>(address.asArguments());
            arguments.addAll(List.of(
                    contender.name(), workload.name(), options.warmUp(workload).toString()));
            try (ChildJvm child = ChildJvm.start(options.jvm(), Run.class, arguments.toArray(String[]::new))) {
                expect(child, "warm");
                relay.delayReplies(workload.delay());
                Thread.sleep(SETTLING.toMillis());
                long commands = site.commands();
                long grants = Long.parseLong(ask(child, "grants"));
                Figures figures = Figures.parse(ask(child, options.window().toString()));
                commands = site.commands() - commands;
                grants = Long.parseLong(ask(child, "grants")) - grants;
                child.send("exit");
                child.awaitExit(); // so that a profiler can write its file
                return figures.withCommands((double) commands / grants);
            }
        }
    }

    public static void main(String[] arguments) {
        try {
            serve(
                    Address.from(List.of(arguments)),
                    Contender.valueOf(arguments[4]),
                    Workload.valueOf(arguments[5]),
                    Duration.parse(arguments[6]));
            System.exit(0);
        } catch (Throwable e) {
            e.printStackTrace(System.err);
            System.exit(1);
        }
    }

    private static void serve(Address address, Contender contender, Workload workload, Duration warmUp)
            throws Exception {
        String prefix = "bench:";
        List<String> keys = IntStream.range(0, workload.threadsEach)
                .boxed()
                .flatMap(thread -> workload.keysOf(thread, prefix).stream())
                .distinct()
                .toList();
        SqlPeers.prepare(contender, address, keys);
        List<Client> clients = new ArrayList<>(List.of(contender.open(address))); // the first may make a table
        Stream.generate(() ->
                        CompletableFuture.supplyAsync(() -> contender.open(address), task -> new Thread(task).start()))
                .limit(workload.clients - 1)
                .toList()
                .forEach(opening -> clients.add(opening.join()));
        try (Load load = new Load(workload, clients, prefix)) {
            Thread.sleep(warmUp.toMillis());
            load.startHolding();
            reply("warm");
            BufferedReader parent = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String line = parent.readLine(); line != null && !line.equals("exit"); line = parent.readLine()) {
                reply(
                        line.equals("grants")
                                ? "" + load.grants()
                                : load.measure(Duration.parse(line)).asLine());
            }
        }
    }

    /** Marks a line as the child's own, since the JVM and the libraries write to standard output too. */
    static void reply(String text) {
        System.out.println("=" + text);
    }

    static String next(ChildJvm child) {
        while (true) {
            String line = child.nextLine(Duration.ofMinutes(15))
                    .orElseThrow(() -> new IllegalStateException("its JVM ended with status " + child.awaitExit()));
            if (line.startsWith("=")) {
                return line.substring(1);
            }
        }
    }

    private static String ask(ChildJvm child, String question) {
        child.send(question);
        return next(child);
    }

    private static void expect(ChildJvm child, String word) {
        String line = next(child);
        if (!line.equals(word)) {
            throw new IllegalStateException("its JVM said " + line + ", not " + word);
        }
    }
}
