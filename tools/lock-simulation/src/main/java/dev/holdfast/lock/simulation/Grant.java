package dev.holdfast.lock.simulation;

/** A grant as the store made it. A claim that a repeated join made again can have several. */
final class Grant {
    final Ticket ticket;
    final long token;

    /** The true time until which the store has promised to keep it. */
    long keptUntil;
    /** When the store first answered a request with it, which starts a minimum hold. */
    long answeredAt = -1;
    /** When a caller first got it. */
    long handedOutAt = -1;
    /** The store broke its promise, by a forced release or a loss of data, so exclusion does not cover it. */
    boolean betrayed;

    Grant(Ticket ticket, long token) {
        this.ticket = ticket;
        this.token = token;
    }
}
