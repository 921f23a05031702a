package dev.holdfast.lock.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The program in a {@link Contestant}'s JVM. It opens new clients for each workload, and does as its parent asks. */
final class Clients {
    private static final String PREFIX = "bench:";
    private static final int OPENING_AT_ONCE = 8;

    private final BufferedReader parent = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    private final ExecutorService helpers = Executors.newFixedThreadPool(OPENING_AT_ONCE);
    private final Contender contender;

    private Clients(Contender contender) {
        this.contender = contender;
    }

    public static void main(String[] arguments) {
        try {
            new Clients(Contender.valueOf(arguments[0])).serve();
            System.exit(0);
        } catch (Throwable e) {
            e.printStackTrace(System.err);
            System.exit(1);
        }
    }

    private void serve() throws Exception {
        for (List<String> order = read(); order.get(0).equals("start"); order = read()) {
            Workload workload = Workload.valueOf(order.get(1));
            Address address = Address.from(order.subList(3, order.size())).forClientsOf(workload);
            List<Parts> parts =
                    Stream.generate(Parts::new).limit(workload.clients).toList();
            try (Load load = new Load(workload, open(address, workload, parts), PREFIX)) {
                run(load, Duration.parse(order.get(2)));
            }
            parts.stream()
                    .map(part -> CompletableFuture.runAsync(part::close, helpers))
                    .toList()
                    .forEach(CompletableFuture::join);
            Contestant.reply("stopped");
        }
    }

    private List<Client> open(Address address, Workload workload, List<Parts> parts) throws IOException {
        SqlPeers.prepare(
                contender,
                address,
                IntStream.range(0, workload.threadsEach)
                        .boxed()
                        .flatMap(thread -> workload.turnsOf(thread, PREFIX).stream())
                        .flatMap(turn -> turn.keys().stream())
                        .distinct()
                        .toList());
        List<Client> clients = new ArrayList<>(List.of(contender.open(address, parts.get(0)))); // it may make a table
        parts.stream()
                .skip(1)
                .map(part -> CompletableFuture.supplyAsync(() -> contender.open(address, part), helpers))
                .toList()
                .forEach(opening -> clients.add(opening.join()));
        return clients;
    }

    private void run(Load load, Duration leastWarmUp) throws Exception {
        double warmUp = WarmUp.await(
                load::grants, ManagementFactory.getCompilationMXBean()::getTotalCompilationTime, leastWarmUp);
        load.startHolding();
        Contestant.reply("" + warmUp);
        for (List<String> order = read(); !order.get(0).matches("stop|exit"); order = read()) {
            Contestant.reply(
                    order.get(0).equals("grants")
                            ? "" + load.grants()
                            : load.measure(Duration.parse(order.get(1))).asLine());
        }
        load.finish();
    }

    private List<String> read() throws IOException {
        return List.of(Objects.requireNonNullElse(parent.readLine(), "exit").split("\t", -1));
    }
}
