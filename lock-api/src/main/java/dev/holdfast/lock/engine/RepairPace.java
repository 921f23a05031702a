package dev.holdfast.lock.engine;

import static dev.holdfast.lock.engine.EngineState.MILLISECOND;

/**
 * Spaces out repairs whose cause keeps coming back, such as a process at its limit of threads. Each is followed by a pause,
 * and then by as long again in which a lapse waits, so that requests can be answered.
 */
final class RepairPace {
    private final long longest;
    private long pause;
    private long resumeAt;

    RepairPace(long lease, long now) {
        this.longest = Math.min(lease / 32, 250 * MILLISECOND);
        this.resumeAt = now - 2 * longest;
    }

    /** Counts a repair, and returns when work goes on after it. */
    long resumeAfterRepair(long now) {
        if (now - resumeAt >= 0) {
            boolean recurs = now - resumeAt < 2 * longest;
            pause = recurs ? Math.min(2 * pause + MILLISECOND, longest) : 0;
            resumeAt = now + pause;
        }
        return resumeAt;
    }

    /** Returns the time before which no lapse is repaired. */
    long nextRepair() {
        return resumeAt + pause;
    }
}
