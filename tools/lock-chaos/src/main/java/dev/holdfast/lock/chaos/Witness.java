package dev.holdfast.lock.chaos;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;

/**
 * A handle that records what it believed, and when. The clock is read before each {@code isHeld()}, and false is final,
 * so the recorded span lies within the time in which the hold answered true, wherever the process is frozen.
 */
final class Witness implements AutoCloseable {
    private static final long REPORT_EVERY = 100_000_000;

    final LockHandle handle;
    private final Worker worker;
    private final Journal journal;
    private final String id;
    private long heldAt = -1;
    private long reportedAt = -1;

    Witness(Worker worker, String id, Job job, LockRequest request, long askedAt, LockHandle handle) {
        this.worker = worker;
        this.journal = worker.journal;
        this.id = id;
        this.handle = handle;
        long now = journal.now();
        long minimum = request.minimumHold().toNanos();
        for (String key : request.keys()) {
            long token = handle.fencingToken(key);
            journal.writeAt(now, "grant", id, job, request.mode(), request.limit(), key, token, askedAt, minimum);
        }
        isHeld();
    }

    boolean isHeld() {
        long now = journal.now();
        if (!handle.isHeld()) {
            return false;
        }
        heldAt = now;
        if (reportedAt < 0 || now - reportedAt > REPORT_EVERY) {
            report();
        }
        return true;
    }

    /** Records what the bank did with this hold's transfer. */
    void booked(boolean accepted) {
        journal.write(accepted ? "moved" : "fenced", id);
    }

    @Override
    public void close() {
        boolean held = isHeld();
        if (heldAt > reportedAt) {
            report();
        }
        boolean released = release(worker, handle);
        journal.write(held && released ? "released" : "lost", id);
        if (!held && released) {
            journal.write("error", worker.name, id + " was lost, but release() answered true");
        }
        long lease = Rules.lease(id).toNanos();
        if (!held && !Waits.exposed(worker.heap, handle.whenLost().toCompletableFuture(), lease)) {
            journal.write("error", worker.name, id + " was lost, but whenLost() did not complete within a lease");
        }
    }

    /** A release that ran out of memory is made again, so that the worker leaks no handle. */
    static boolean release(Worker worker, LockHandle handle) {
        try {
            return worker.heap.exposed(handle::release);
        } catch (RuntimeException | Error failure) {
            if (!Heap.ranOut(failure)) {
                throw failure;
            }
            worker.journal.write("starved", worker.name, failure);
            return handle.release();
        }
    }

    private void report() {
        reportedAt = heldAt;
        journal.writeAt(heldAt, "held", id);
    }
}
