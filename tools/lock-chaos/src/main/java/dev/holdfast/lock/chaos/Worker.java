package dev.holdfast.lock.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A worker's JVM: one lock, a few {@link Teller}s and a {@link Clerk}. It writes its history to standard output, and takes commands.
 *
 * <pre>
 * stall ACCOUNT   has a teller begin a transfer on that account, and stop between its read and its write
 * go MILLIS       lets that transfer go on once its hold is lost, and after that long at the latest
 * spike MILLIS    fills the heap for that long
 * rest 0          ends the tellers and leaves the lock open, so that whatever it still renews stays to be found
 * </pre>
 */
public final class Worker {
    final String name;
    final SetUp setUp;
    final Journal journal;
    final DistributedLock lock;
    final Heap heap = new Heap();
    /** An order that no teller has taken up. */
    final AtomicReference<@Nullable Stall> order = new AtomicReference<>();

    volatile boolean resting;

    private final List<Thread> threads = new ArrayList<>();
    private Stall stall = new Stall(0);

    private Worker(String name, SetUp setUp, Journal journal, DistributedLock lock) {
        this.name = name;
        this.setUp = setUp;
        this.journal = journal;
        this.lock = lock;
    }

    /** Takes a name, a set-up, a seed, the clock's origin, a log file, the bank's address and the store's. */
    public static void main(String[] args) throws Exception {
        String name = args[0];
        SetUp setUp = SetUp.named(args[1]);
        SplittableRandom random = new SplittableRandom(Long.parseLong(args[2]));
        Journal journal = new Journal(Long.parseLong(args[3]), System.out::println);
        System.setErr(new PrintStream(new FileOutputStream(args[4], true), true, UTF_8));
        List<String> addresses = List.of(args).subList(5, args.length);

        Backends backends = new Backends(setUp, addresses.subList(3, addresses.size()), true);
        DistributedLock lock = connect(backends.builder(name), journal, name);
        Worker worker = new Worker(name, setUp, journal, lock);
        for (int i = 0; i < Rules.THREADS; i++) {
            worker.start("teller-" + i, new Teller(worker, i, new Bank(addresses), random.split()));
        }
        if (setUp.hasMemos()) {
            worker.start("clerk", new Clerk(worker, random.split()));
        }
        try (PauseMeter meter = new PauseMeter(worker::paused)) {
            journal.write("ready", name);
            BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String command = commands.readLine(); command != null; command = commands.readLine()) {
                String[] words = command.split(" ", 2);
                worker.obey(words[0], Integer.parseInt(words[1]));
            }
        }
        System.exit(0);
    }

    private void obey(String command, int number) throws InterruptedException {
        switch (command) {
            case "stall" -> {
                stall.end(0);
                stall = new Stall(number);
                order.set(stall);
            }
            case "go" -> stall.end(journal.now() + number * 1_000_000L);
            case "spike" -> {
                int errors = heap.spike(number, () -> {
                    start("churn-0", new Churn(lock, heap, Rules.ACCOUNTS.subList(0, 5)));
                    start("churn-1", new Churn(lock, heap, Rules.ACCOUNTS.subList(3, 8)));
                });
                journal.write("spiked", name, errors);
            }
            case "rest" -> {
                resting = true;
                stall.end(0);
                for (Thread thread : threads) {
                    thread.join();
                }
                journal.write("resting", name);
            }
            default -> throw new IllegalArgumentException("Unknown command " + command);
        }
    }

    private void start(String threadName, Runnable task) {
        Thread thread = new Thread(task, threadName);
        thread.setDaemon(true);
        threads.add(thread);
        thread.start();
    }

    private void paused(long from, long to) {
        heap.enter();
        journal.paused(name, from, to);
        heap.leave();
    }

    /** A worker may start in the middle of an outage. */
    private static DistributedLock connect(DistributedLock.Builder builder, Journal journal, String name) {
        while (true) {
            try {
                return builder.build();
            } catch (LockStoreException away) {
                journal.write("outage", name, away);
                Waits.millis(500);
            }
        }
    }
}
