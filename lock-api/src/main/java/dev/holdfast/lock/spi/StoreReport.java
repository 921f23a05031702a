package dev.holdfast.lock.spi;

import java.time.Duration;
import java.util.List;

/**
 * What a store's start check found. The lock logs it as one line, and each warning as another. No part holds a password.
 *
 * @param server the product and its version, such as {@code Redis 7.0.15}
 * @param place where the locks are kept, such as {@code table public.holdfast_lock}
 * @param lease the lease that is in force, which the store may have chosen
 * @param survives what a grant survives there, such as {@code a restart, but not a failover}
 * @param warnings each guarantee that this set-up cannot keep, in a sentence with the cause and the cure
 */
public record StoreReport(String server, String place, Duration lease, String survives, List<String> warnings) {

    /** Copies the warnings. */
    public StoreReport {
        warnings = List.copyOf(warnings);
    }
}
