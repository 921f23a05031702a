package dev.holdfast.lock.benchmarks;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Waits until a load is steady: its last second was no faster than an earlier one, and the JIT compiler has nearly
 * stopped. A slow contender can pass the first test alone long before it is compiled.
 */
final class WarmUp {
    static final Duration LONGEST = Duration.ofSeconds(40);
    private static final long STEP_MILLIS = 500;
    private static final int STEPS_A_SECOND = 2;
    private static final double NOISE = 1.05;
    private static final long COMPILING_MILLIS_A_SECOND = 100;

    private WarmUp() {}

    /** Returns the seconds that it took. That is {@link #LONGEST} or more if the load never became steady. */
    static double await(LongSupplier grants, LongSupplier compilingMillis, Duration least) throws InterruptedException {
        List<Long> counts = new ArrayList<>(List.of(grants.getAsLong()));
        List<Long> compiling = new ArrayList<>(List.of(compilingMillis.getAsLong()));
        long best = 0;
        for (long millis = STEP_MILLIS; ; millis += STEP_MILLIS) {
            Thread.sleep(STEP_MILLIS);
            counts.add(grants.getAsLong());
            compiling.add(compilingMillis.getAsLong());
            long rate = inLastSecond(counts);
            boolean steady = rate > 0 && rate <= best * NOISE && inLastSecond(compiling) < COMPILING_MILLIS_A_SECOND;
            if (millis >= least.toMillis() && (steady || millis >= LONGEST.toMillis())) {
                return millis / 1e3;
            }
            best = Math.max(best, rate);
        }
    }

    private static long inLastSecond(List<Long> totals) {
        int last = totals.size() - 1;
        return totals.get(last) - totals.get(Math.max(0, last - STEPS_A_SECOND));
    }
}
