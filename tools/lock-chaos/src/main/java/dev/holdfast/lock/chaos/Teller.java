package dev.holdfast.lock.chaos;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One thread of a worker. It is careless on purpose: it writes even when it knows that its hold is lost. It leaves the
 * {@link Heap}'s shelter only to call the lock and to sleep.
 */
final class Teller implements Runnable {
    private static final Duration MINIMUM = Duration.ofMillis(700);
    private static final Duration MAXIMUM = Duration.ofMillis(60);
    private static final List<Job> STALLING = List.of(Job.TRANSFER, Job.NESTED_TRANSFER, Job.ASYNC_TRANSFER);

    private final Worker worker;
    private final Journal journal;
    private final Heap heap;
    private final int number;
    private final Bank bank;
    private final SplittableRandom random;
    private final List<Job> jobs;
    private int holds;
    private @Nullable Stall order;

    Teller(Worker worker, int number, Bank bank, SplittableRandom random) {
        this.worker = worker;
        this.journal = worker.journal;
        this.heap = worker.heap;
        this.number = number;
        this.bank = bank;
        this.random = random;
        this.jobs = Arrays.stream(Job.values()).filter(worker.setUp::offers).toList();
    }

    @Override
    public void run() {
        heap.enter();
        while (!worker.resting) {
            if (order == null || order.isEnded()) {
                order = worker.order.getAndSet(null);
            }
            try {
                if (order == null) {
                    work(jobs.get(random.nextInt(jobs.size())), random.nextInt(Rules.ACCOUNTS.size()));
                } else {
                    work(STALLING.get(random.nextInt(STALLING.size())), order.account);
                }
            } catch (RuntimeException | SQLException | Error e) {
                record(e instanceof CompletionException && e.getCause() != null ? e.getCause() : e);
            }
            pause();
        }
        heap.leave();
    }

    private void pause() {
        long left = order == null ? random.nextInt(350) : 20;
        do {
            heap.sleep(Math.min(left, 100));
            left -= 100;
        } while (left > 0 && worker.order.get() == null);
    }

    private void record(Throwable failure) {
        if (Heap.ranOut(failure)) {
            journal.write("starved", worker.name, failure);
        } else if (failure instanceof LockTimeoutException || failure instanceof TimeoutException) {
            journal.write("timeout", worker.name);
        } else if (failure instanceof LockStoreException) {
            journal.write("outage", worker.name, failure);
        } else if (!(failure instanceof LockLostException)) { // a lost hold was re-entered, and its witness tells of it
            journal.write("error", worker.name, failure);
            failure.printStackTrace();
        }
    }

    private void work(Job job, int index) throws SQLException {
        int other = (index + 1 + random.nextInt(Rules.ACCOUNTS.size() - 1)) % Rules.ACCOUNTS.size();
        String a = Rules.ACCOUNTS.get(Math.min(index, other));
        String b = Rules.ACCOUNTS.get(Math.max(index, other));
        LockRequest both = LockRequest.allOf(List.of(a, b));
        switch (job) {
            case TRANSFER, ASYNC_TRANSFER -> transfer(job, both);
            case BOUNDED_TRANSFER -> transfer(job, both.holdAtMost(MAXIMUM));
            case LIMITED_TRANSFER -> {
                try (Witness permit = take(job, LockRequest.permit(Rules.COUNTERS, 2))) {
                    transfer(job, both);
                }
            }
            case NESTED_TRANSFER -> {
                try (Witness first = take(job, LockRequest.exclusive(a));
                        Witness second = take(job, LockRequest.exclusive(b))) {
                    Witness.release(worker, heap.exposed(() -> worker.lock.acquire(a, Duration.ZERO)));
                    move(a, first, b, second);
                }
            }
            case AUDIT -> {
                String account = Rules.ACCOUNTS.get(index % 2);
                try (Witness reader = take(job, LockRequest.shared(account))) {
                    bank.read(account);
                    heap.sleep(random.nextInt(150));
                }
            }
            case SCHEDULED ->
                take(job, LockRequest.exclusive(Rules.SCHEDULED).holdAtLeast(MINIMUM))
                        .close();
        }
    }

    private void transfer(Job job, LockRequest both) throws SQLException {
        try (Witness hold = take(job, both)) {
            move(both.keys().get(0), hold, both.keys().get(1), hold);
        }
    }

    private void move(String a, Witness onA, String b, Witness onB) throws SQLException {
        long tokenA = onA.handle.fencingToken(a);
        long tokenB = onB.handle.fencingToken(b);
        OptionalLong balanceA = bank.readFenced(a, tokenA);
        OptionalLong balanceB = bank.readFenced(b, tokenB);
        if (order == null) {
            heap.sleep(random.nextInt(70));
        } else {
            stall(order, onA, onB);
        }
        long amount = random.nextLong(-50, 51);
        onA.booked(balanceA.isPresent()
                && balanceB.isPresent()
                && bank.write(
                        new Bank.Side(a, tokenA, balanceA.getAsLong(), -amount),
                        new Bank.Side(b, tokenB, balanceB.getAsLong(), amount)));
    }

    /** Keeps asking, so that the history shows how long the holds were believed in. */
    private void stall(Stall stall, Witness onA, Witness onB) {
        if (!stall.isEnded()) {
            journal.write("stalling", worker.name);
        }
        for (boolean held = true; stall.goesOn(journal.now(), held); heap.sleep(25)) {
            boolean heldA = onA.isHeld();
            held = onB.isHeld() || heldA;
        }
    }

    private Witness take(Job job, LockRequest request) {
        long askedAt = journal.now();
        boolean waits = job != Job.SCHEDULED && random.nextInt(10) > 0;
        Duration timeout = order != null
                ? Rules.LONGEST_WAIT
                : Duration.ofMillis(waits ? random.nextLong(Rules.LONGEST_WAIT.toMillis()) : 0);
        LockHandle handle = job == Job.ASYNC_TRANSFER
                ? await(heap.exposed(() -> worker.lock.acquireAsync(request, timeout)))
                : heap.exposed(() -> worker.lock.acquire(request, timeout));
        return new Witness(worker, worker.name + "/" + number + "/" + ++holds, job, request, askedAt, handle);
    }

    /** Sometimes it gives up waiting. No error makes it drop the future, which would leak a handle. */
    private LockHandle await(CompletableFuture<LockHandle> future) {
        if (order == null && random.nextInt(3) == 0) {
            Waits.exposed(heap, future, TimeUnit.MILLISECONDS.toNanos(random.nextInt(20)));
            future.completeExceptionally(new TimeoutException());
        } else if (!Waits.exposed(heap, future, Rules.RESUME_LIMIT.toNanos())) {
            future.completeExceptionally(new IllegalStateException("an async call never ended"));
        }
        return future.join();
    }
}
