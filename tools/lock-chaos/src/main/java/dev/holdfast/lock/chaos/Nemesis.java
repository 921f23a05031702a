package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;

/**
 * Deals faults from shuffled decks, so that every kind comes up. The seed decides their order, victims and lengths. A
 * round strikes while a worker stands in the middle of a transfer, and the next waits until work has resumed.
 */
final class Nemesis {
    private static final int LONG_LEASED = Rules.WORKERS - 1;
    /** Is longer than a fault takes to strike, so that it comes before the answer to a renewal sent at a hand-over. */
    private static final Duration ROUND_TRIP = Duration.ofMillis(150);

    private final Options options;
    private final Random random;
    private final Journal journal;
    private final Progress progress;
    private final List<WorkerProcess> workers;
    private final Deck workerFaults;
    private final List<Deck> cycle;
    private int dealt;

    private interface Round {
        void play(Fault fault);
    }

    private final class Deck {
        private final List<Fault> all = new ArrayList<>();
        private final Deque<Fault> left = new ArrayDeque<>();
        private final Round round;
        private int drawn;

        Deck(List<Fault> faults, String only, Round round) {
            faults.stream().filter(fault -> fault.name().contains(only)).forEach(all::add);
            this.round = round;
        }

        Fault draw() {
            if (left.isEmpty()) {
                Collections.shuffle(all, random);
                left.addAll(all);
            }
            drawn++;
            return left.remove();
        }

        boolean hasNewKinds() {
            return drawn < all.size();
        }
    }

    Nemesis(Options options, Journal journal, Progress progress, List<WorkerProcess> workers, Servers servers) {
        this.options = options;
        this.random = new Random(options.seed() * 0x9E3779B97F4A7C15L);
        this.journal = journal;
        this.progress = progress;
        this.workers = workers;
        String only = options.only();
        WorkerFaults ofWorkers = new WorkerFaults(workers);
        this.workerFaults = new Deck(ofWorkers.all(), only, this::hitWorker);
        Deck store = new Deck(servers.faults(), only.equals(History.STORE) ? "" : only, this::hitStore);
        Deck shortFaults = new Deck(ofWorkers.passing(), only, this::hitHandOver);
        Deck spikes = new Deck(List.of(ofWorkers.spike()), only, this::hitHeap);
        this.cycle = Stream.of(workerFaults, store, shortFaults, workerFaults, spikes, store)
                .filter(deck -> !deck.all.isEmpty())
                .toList();
        if (cycle.isEmpty()) {
            List<String> names = Stream.of(servers.faults(), ofWorkers.all(), List.of(ofWorkers.spike()))
                    .flatMap(List::stream)
                    .map(Fault::name)
                    .toList();
            throw new IllegalArgumentException("--only is \"" + only + "\", which is part of none of " + names);
        }
    }

    /** Deals rounds until {@code end}, and in a full run then the kinds that are left. It stops if work does. */
    void run(long end) {
        cycle.stream()
                .flatMap(deck -> deck.all.stream())
                .map(Fault::name)
                .distinct()
                .forEach(name -> journal.write("planned", name));
        boolean working = true;
        for (int round = 0; working && journal.now() < end; round++) {
            working = deal(cycle.get(round % cycle.size()));
        }
        for (Deck deck : cycle) {
            while (working && options.isFull() && deck.hasNewKinds()) {
                working = deal(deck);
            }
        }
    }

    /** Plays one round, and returns whether work resumed after it. */
    private boolean deal(Deck deck) {
        deck.round.play(deck.draw());
        long healedAt = journal.now();
        boolean resumed = Waits.atMost(Rules.RESUME_LIMIT.plusSeconds(1), () -> progress.hasResumed(healedAt));
        Waits.millis(random.nextInt(1_000));
        return resumed;
    }

    /** Most of these outlast their victim's lease, so few go to the worker with the long one. */
    private void hitWorker(Fault fault) {
        int victim = random.nextInt(6) == 0 ? LONG_LEASED : random.nextInt(LONG_LEASED);
        long millis = length(Rules.lease(workers.get(victim).slot));
        stall(victim, random.nextBoolean());
        Runnable end = begin(fault, victim);
        Waits.millis(millis);
        end.run();
        goOn(victim, List.of(fault));
    }

    /** Is just under a quarter of the long lease, and begins when the key has just been handed over. */
    private void hitHandOver(Fault fault) {
        long quarter = Rules.LONG_LEASE.toMillis() / 4;
        long millis = random.nextLong(quarter - 1_000, quarter - 400);
        FaultRelay link = workers.get(LONG_LEASED).relay;
        link.delayReplies(ROUND_TRIP);
        stall(LONG_LEASED, true);
        Runnable end = begin(fault, LONG_LEASED);
        Waits.millis(millis);
        end.run();
        link.heal();
        goOn(LONG_LEASED, List.of(fault));
    }

    private void hitHeap(Fault fault) {
        int victim = random.nextInt(workers.size());
        stall(victim, false);
        begin(fault, victim).run();
        goOn(victim, List.of(fault));
    }

    /** A third of these come with a fault of the worker. */
    private void hitStore(Fault fault) {
        int victim = random.nextInt(4) == 0 ? LONG_LEASED : random.nextInt(LONG_LEASED);
        int pick = random.nextInt(1_000);
        long millis = length(Rules.SHORT_LEASE);
        List<Fault> faults = random.nextInt(3) == 0 && !workerFaults.all.isEmpty() && !mustComeAlone(fault)
                ? List.of(fault, workerFaults.draw())
                : List.of(fault);
        boolean handedOver = random.nextBoolean();
        boolean preludes = fault.prelude() != Fault.NO_PRELUDE;

        if (!preludes) {
            stall(victim, handedOver);
        }
        int number = announce(fault, History.STORE);
        if (preludes) {
            fault.prelude().run();
            stall(victim, handedOver);
        }
        Runnable endOfWorkers = faults.size() > 1 ? begin(faults.get(1), victim) : () -> {};
        Runnable end = fault.begin().apply(pick);
        Waits.millis(millis);
        end.run(); // the store first, which a worker needs in order to start
        journal.write("healed", number);
        endOfWorkers.run();
        goOn(victim, faults);
    }

    /** Only the clock keeps a token that was rolled back, so the guarantees let a step back repeat it. */
    private boolean mustComeAlone(Fault fault) {
        return options.setUp().store == Store.FOR_UPDATE && fault.effect() == Effect.CLOCK_AHEAD;
    }

    private long length(Duration lease) {
        long millis = lease.toMillis();
        return random.nextInt(3) == 0 ? random.nextLong(200, millis) : random.nextLong(millis + 500, millis + 3_000);
    }

    /** For a hand-over, another worker holds the account until the victim has waited for it a while. */
    private void stall(int victim, boolean handedOver) {
        int account = random.nextInt(Rules.ACCOUNTS.size());
        WorkerProcess blocker = workers.get((victim + 1) % workers.size());
        if (handedOver) {
            blocker.stall(account);
            blocker.awaitStall();
        }
        workers.get(victim).stall(account);
        if (handedOver) {
            Waits.millis(500);
            blocker.goOn(Duration.ZERO);
        }
        workers.get(victim).awaitStall();
    }

    /** Where the store may have dropped the hold, it is kept for long enough to show whether its holder ever learns. */
    private void goOn(int victim, List<Fault> faults) {
        WorkerProcess worker = workers.get(victim);
        boolean dropped = faults.stream().map(Fault::effect).anyMatch(options.setUp().store::mayDropHolds);
        Waits.millis(500);
        worker.goOn(dropped ? Rules.lease(worker.slot) : Duration.ZERO);
    }

    private Runnable begin(Fault fault, int victim) {
        int number = announce(fault, workers.get(victim).slot);
        Runnable end = fault.begin().apply(victim);
        return () -> {
            end.run();
            journal.write("healed", number);
        };
    }

    private int announce(Fault fault, String target) {
        journal.write("fault", ++dealt, target, fault.effect(), fault.name());
        return dealt;
    }
}
