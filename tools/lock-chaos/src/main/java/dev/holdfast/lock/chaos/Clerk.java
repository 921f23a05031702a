package dev.holdfast.lock.chaos;

import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.recipes.Once;
import dev.holdfast.lock.recipes.Reservations;
import dev.holdfast.lock.recipes.ScheduledJob;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.SplittableRandom;

/**
 * The thread of a worker that calls the recipes over memos. Ids, ticks and seats are named after the time, so that all
 * workers meet on them. {@link Recipes} describes what it writes to the history.
 */
final class Clerk implements Runnable {
    private static final Duration KEEP = Duration.ofHours(1);
    private static final Duration STAND_BY = Duration.ofSeconds(2);

    private final Worker worker;
    private final Journal journal;
    private final Heap heap;
    private final SplittableRandom random;
    private final Once once;
    private final ScheduledJob job;
    private final Reservations seats;
    private int calls;

    private static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    Clerk(Worker worker, SplittableRandom random) {
        this.worker = worker;
        this.journal = worker.journal;
        this.heap = worker.heap;
        this.random = random;
        this.once = Once.of(worker.lock, KEEP);
        this.job = ScheduledJob.of(worker.lock, "job").attempts(Recipes.ATTEMPTS);
        this.seats = Reservations.of(worker.lock);
    }

    @Override
    public void run() {
        heap.enter();
        while (!worker.resting) {
            long slot = journal.now() / 3_000_000_000L;
            long recent = Math.max(0, slot - random.nextInt(4));
            String call = worker.name + "/" + ++calls;
            try {
                switch (calls % 3) {
                    case 0 -> once("id:" + recent, call);
                    case 1 -> tick(slot, call);
                    default -> seat(recent, call);
                }
            } catch (Failure | LockTimeoutException | LockLostException expected) {
                // The history shows what was begun and not settled.
            } catch (RuntimeException | Error e) {
                journal.write(
                        Heap.ranOut(e) ? "starved" : e instanceof LockStoreException ? "outage" : "error",
                        worker.name,
                        e);
            }
            heap.sleep(random.nextInt(400));
        }
        heap.leave();
    }

    private void once(String id, String call) {
        long askedAt = journal.now();
        String result = heap.exposed(() -> String.valueOf(once.run(id, Rules.LONGEST_WAIT, held -> {
            work(id, askedAt, true);
            return call;
        })));
        journal.write("settled", id, result);
    }

    private void tick(long slot, String call) {
        String name = "tick:" + slot;
        long askedAt = journal.now();
        Instant tick = Instant.ofEpochMilli(slot);
        if (heap.exposed(() -> job.runOnce(tick, STAND_BY, held -> work(name, askedAt, true)))) {
            journal.write("settled", name, call);
        } else if (journal.now() - askedAt < STAND_BY.toNanos()) {
            boolean over = heap.exposed(job::lastRun)
                    .filter(last -> last.tick().isAfter(tick)
                            || (last.tick().equals(tick)
                                    && (last.state() == ScheduledJob.State.SUCCEEDED
                                            || last.attempt() >= Recipes.ATTEMPTS)))
                    .isPresent();
            journal.write(over ? "skipped" : "dropped", name, askedAt);
        }
    }

    /** Every other seat is only reserved. The rest are redeemed, twice. */
    private void seat(long slot, String call) {
        String seat = "seat:" + slot;
        Optional<String> ticket = heap.exposed(() -> seats.reserve(seat, KEEP));
        if (ticket.isPresent() && slot % 2 == 0) {
            journal.write("settled", seat, call);
            return;
        }
        for (int i = 0; ticket.isPresent() && i < 2; i++) {
            String name = "ticket:" + call;
            long askedAt = journal.now();
            try {
                heap.exposed(
                        () -> seats.redeem(seat, ticket.get(), Rules.LONGEST_WAIT, held -> work(name, askedAt, false)));
                journal.write("settled", name, call);
            } catch (Reservations.InvalidTicketException | LockLostException spent) {
                journal.write("spent", name);
            }
        }
    }

    private boolean work(String name, long askedAt, boolean mayFail) {
        heap.enter();
        try {
            journal.write("began", name, askedAt);
            heap.sleep(random.nextInt(400));
            if (mayFail && random.nextInt(4) == 0) {
                throw new Failure();
            }
            return true;
        } finally {
            heap.leave();
        }
    }
}
