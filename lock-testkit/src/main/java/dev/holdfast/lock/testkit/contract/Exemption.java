package dev.holdfast.lock.testkit.contract;

/** A documented way in which a backend departs from the contract. The suite checks a refusal instead, and reports as skipped a case that cannot apply. */
public enum Exemption {
    /** It refuses {@code holdAtLeast}. */
    NO_MINIMUM_HOLD,
    /** It refuses shared holds and permits. */
    EXCLUSIVE_ONLY,
    /** It refuses {@code strictOrder()}, and serves clients in an order of its own. */
    NO_ORDER,
    /** It refuses {@code inspect}, {@code list} and {@code forceRelease}, and timeouts do not name the holder. */
    NO_INSPECTION,
    /** A dead waiter stays in line for a lease, not for five seconds. */
    WAITERS_LAST_A_LEASE,
    /** Each key that is held or awaited takes a connection, and dropping that connection frees the key. */
    CONNECTION_IS_THE_HOLD,
    /** Taking or releasing a free key may need more than one round trip. */
    EXTRA_ROUND_TRIPS
}
