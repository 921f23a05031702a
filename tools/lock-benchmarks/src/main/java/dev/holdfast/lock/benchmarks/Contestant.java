package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;

/**
 * One contender's JVM, which lasts for all workloads on one store, so that its code is compiled once. The relay and the
 * server's counts stay in the parent, so that the child's allocations are the lock's alone.
 */
final class Contestant implements AutoCloseable {
    private static final Duration SETTLING = Duration.ofMillis(250);

    private final Site site;
    private final Options options;
    private final ChildJvm child;
    private boolean compiled;

    Contestant(Site site, Contender contender, Options options) {
        this.site = site;
        this.options = options;
        this.child = ChildJvm.start(options.jvm(), Clients.class, contender.name());
    }

    /** The warm-up has no delay and no hold, which gives the compiler many more calls in the same time. */
    Figures measure(Workload workload) throws Exception {
        if (!compiled && workload != Workload.SPREAD) {
            measure(
                    Workload.SPREAD,
                    Duration.ofMillis(100)); // no other makes enough calls for the compiler's last tier
        }
        compiled = true;
        return measure(workload, options.window());
    }

    /** Lets the JVM end by itself, so that a profiler can write its file. */
    void finish() {
        child.send("exit");
        child.awaitExit();
    }

    @Override
    public void close() {
        child.close();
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

    private Figures measure(Workload workload, Duration window) throws Exception {
        site.wipe();
        try (FaultRelay relay = new FaultRelay();
                SlowDisk disk = new SlowDisk(workload.hasSlowDisk())) {
            Address address = site.at(workload.delay().isZero() ? site.port() : relay.route(site.port()));
            double warmUp = Double.parseDouble(ask(
                    "start", workload.name(), options.warmUp().toString(), String.join("\t", address.asArguments())));
            relay.delayReplies(workload.delay());
            disk.begin();
            Thread.sleep(
                    SETTLING.toMillis() + workload.clients * (workload.hasSlowDisk() ? 10L : 4L)); // a round of turns
            long commands = site.commands();
            long logBytes = site.logBytes();
            long grants = Long.parseLong(ask("grants"));
            Figures figures = Figures.parse(ask("measure", window.toString()));
            double counted = (double) (Long.parseLong(ask("grants")) - grants);
            figures = figures.with(
                    (site.commands() - commands) / counted, (site.logBytes() - logBytes) / counted, warmUp);
            relay.heal();
            ask("stop");
            return figures;
        }
    }

    private String ask(String... words) {
        child.send(String.join("\t", words));
        return next(child);
    }
}
