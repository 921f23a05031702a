package dev.holdfast.lock.chaos;

/**
 * An order to stop between the read and the write of a transfer on {@code account}, an index into the accounts. One
 * thread ends it while another obeys it.
 */
final class Stall {
    final int account;
    private volatile boolean ended;
    private volatile long lingerUntil;

    Stall(int account) {
        this.account = account;
    }

    /** Lets the transfer go on at the time {@code lingerUntil}, or before it as soon as the hold is lost. */
    void end(long lingerUntil) {
        this.lingerUntil = lingerUntil;
        this.ended = true;
    }

    boolean isEnded() {
        return ended;
    }

    boolean goesOn(long now, boolean held) {
        return !ended || (held && now < lingerUntil);
    }
}
