package dev.holdfast.lock.chaos;

import dev.holdfast.lock.LockMode;

/** One handle's hold of one key, as the history tells it. */
final class Hold {
    enum Outcome {
        OPEN,
        RELEASED,
        LOST,
        KILLED
    }

    /** The worker, its thread and a number, as in {@code w2.1/0/57}. */
    final String id;

    final Job job;
    final LockMode mode;
    final int limit;
    final String key;
    final long token;
    final long askedAt;
    final long minimum;
    final long grantedAt;
    private final long lease;

    /** The last time at which {@code isHeld()} was known to be true, or -1. It was then true from the grant on. */
    long heldUntil = -1;

    long endedAt = Long.MAX_VALUE;
    Outcome outcome = Outcome.OPEN;
    /** When the fence refused its transfer, or -1. */
    long fencedAt = -1;

    Hold(String id, Job job, LockMode mode, int limit, String key, long token, long askedAt, long minimum, long at) {
        this.id = id;
        this.job = job;
        this.mode = mode;
        this.limit = limit;
        this.key = key;
        this.token = token;
        this.askedAt = askedAt;
        this.minimum = minimum;
        this.grantedAt = at;
        this.lease = Rules.lease(id).toNanos();
    }

    /** Returns the name that a worker shares with those that replace it. */
    String slot() {
        return History.slot(id);
    }

    long lease() {
        return lease;
    }

    String worker() {
        return id.substring(0, id.indexOf('/'));
    }

    int thread() {
        return Integer.parseInt(id.substring(id.indexOf('/') + 1, id.lastIndexOf('/')));
    }

    boolean wasHeld() {
        return heldUntil >= 0;
    }

    boolean conflictsWith(Hold other) {
        return mode == LockMode.EXCLUSIVE || mode != other.mode;
    }

    @Override
    public String toString() {
        return id + " (" + mode + ", token " + token + ")";
    }
}
