package dev.holdfast.lock.chaos;

/** What a worker's thread does next. Together they use every lock type. */
enum Job {
    /** Moves money under {@code allOf}. */
    TRANSFER,
    /** Moves money under two exclusive locks, and re-enters one. */
    NESTED_TRANSFER,
    /** Moves money under {@code acquireAsync}, and sometimes gives up waiting. */
    ASYNC_TRANSFER,
    /** Moves money under {@code holdAtMost}, and sometimes overruns it. */
    BOUNDED_TRANSFER,
    /** Moves money with one of two permits. */
    LIMITED_TRANSFER,
    /** Reads an account under a shared lock. */
    AUDIT,
    /** Takes a key with {@code holdAtLeast}, if it is free now. */
    SCHEDULED
}
