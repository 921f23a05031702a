package dev.holdfast.lock.chaos;

/** What a fault does, whatever the store. {@link Store} says which of these may give a key two holders. */
enum Effect {
    /** Nothing that a holder should notice, however long it lasts. */
    NONE,
    /** Something does not answer until the fault is healed. */
    OUTAGE,
    /** An outage in which connections end. */
    ENDED_CONNECTION,
    /** Connections stay silent after the fault is healed, so it has no length. */
    STRANDED_CONNECTION,
    DEATH_OF_WORKER,
    MEMORY_SPIKE,
    EMPTY_RESTART,
    UNACKNOWLEDGED_FAILOVER,
    CLOCK_AHEAD,
    /** It disturbs no hold, except where a write that read the clock before the step lands behind one that did after. */
    CLOCK_BACK
}
