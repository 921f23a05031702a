package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.FaultRelay;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** What Holdfast costs while it is idle, takes 1,000 keys at once and holds 10,000, measured in a JVM of its own. */
final class SideChecks {
    private static final int HOLDS = 10_000;
    private static final int STEP = 250;
    private static final Duration IDLE = Duration.ofSeconds(4);
    /** Shorter than the default only so that two periods of renewal pass quickly. */
    private static final Duration LEASE = Duration.ofSeconds(9);

    private SideChecks() {}

    static List<Check> measure(Store store, Site site, Options options) throws Exception {
        site.wipe();
        try (FaultRelay relay = new FaultRelay()) {
            String[] arguments = site.at(relay.route(site.port())).asArguments().toArray(String[]::new);
            try (ChildJvm child = ChildJvm.start(options.jvm(), SideChecks.class, arguments)) {
                Contestant.next(child);
                double idle = roundTrips(relay, IDLE) / IDLE.toSeconds();
                double sweep = sweepSlowly(store, relay, child);
                child.send("hold");
                Contestant.next(child);
                Duration period = LEASE.dividedBy(store == Store.ZOOKEEPER ? 6 : 3);
                double renewals = roundTrips(relay, period.multipliedBy(2)) / 2;
                child.send("count");
                double heap = Double.parseDouble(Contestant.next(child));
                double lost = Double.parseDouble(Contestant.next(child));
                return List.of(
                        Check.atMost(store, "Requests a second from an idle client", idle, 1),
                        Check.under(
                                store,
                                "Milliseconds for allOf 1,000 keys, with no timeout and 5 ms writes",
                                sweep,
                                2_000),
                        Check.under(store, "Bytes of heap for a held key", heap, 1_024),
                        Check.atMost(store, "Round trips a period to renew 10,000 holds", renewals, 100),
                        Check.atMost(store, "Of those holds, lost meanwhile", lost, 0));
            }
        }
    }

    public static void main(String[] arguments) {
        try {
            serve(Address.from(List.of(arguments)));
            System.exit(0);
        } catch (Throwable e) {
            e.printStackTrace(System.err);
            System.exit(1);
        }
    }

    private static void serve(Address address) throws Exception {
        DistributedLock lock = HoldfastClients.lock(address, new Parts(), builder -> builder.lease(LEASE));
        take(lock, "warm:", STEP).forEach(LockHandle::close);
        Contestant.reply("idle");
        awaitParent();
        Contestant.reply("" + sweep(lock));
        awaitParent();
        long before = heap();
        List<LockHandle> holds = take(lock, "held:", HOLDS);
        Contestant.reply("holding");
        awaitParent();
        Contestant.reply("" + (double) (heap() - before) / HOLDS);
        Contestant.reply("" + holds.stream().filter(hold -> !hold.isHeld()).count());
        awaitParent();
    }

    private static double sweepSlowly(Store store, FaultRelay relay, ChildJvm child) throws IOException {
        try (SlowDisk disk = new SlowDisk(store.hasJournal())) {
            disk.begin();
            relay.delayReplies(Duration.ofMillis(store.hasJournal() ? 0 : 5));
            child.send("sweep");
            return Double.parseDouble(Contestant.next(child));
        } finally {
            relay.heal();
        }
    }

    private static double sweep(DistributedLock lock) {
        LockRequest keys = LockRequest.allOf(
                IntStream.range(0, 1_000).mapToObj(i -> "swept:" + i).toList());
        long start = System.nanoTime();
        try (var unused = lock.acquire(keys, Duration.ZERO)) {
            return (System.nanoTime() - start) / 1e6;
        }
    }

    private static List<LockHandle> take(DistributedLock lock, String prefix, int count) {
        List<LockHandle> holds = new ArrayList<>();
        for (int from = 0; from < count; from += STEP) {
            List<CompletableFuture<LockHandle>> step = IntStream.range(from, from + STEP)
                    .mapToObj(i -> lock.acquireAsync(LockRequest.exclusive(prefix + i), Client.TIMEOUT))
                    .toList();
            step.forEach(grant -> holds.add(grant.join()));
        }
        return holds;
    }

    private static double roundTrips(FaultRelay relay, Duration time) throws InterruptedException {
        relay.delayReplies(Duration.ofMillis(1));
        long before = relay.roundTrips();
        Thread.sleep(time.toMillis());
        long count = relay.roundTrips() - before;
        relay.heal();
        return (double) count;
    }

    private static void awaitParent() throws IOException {
        int c;
        do {
            c = System.in.read();
        } while (c != '\n' && c != -1);
    }

    /** Is the least of several, since a renewal may be under way in any one. */
    private static long heap() throws InterruptedException {
        long least = Long.MAX_VALUE;
        for (int i = 0; i < 4; i++) {
            System.gc();
            long live = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getType() == MemoryType.HEAP)
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
            least = Math.min(least, live);
            Thread.sleep(150);
        }
        return least;
    }
}
