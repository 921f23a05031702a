package dev.holdfast.lock.engine;

import dev.holdfast.lock.DistributedLock;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Notes where calls come from, for the report of a leaked handle. Walking the stack costs more than a local pass, so a
 * busy client notes only the first calls of each second. The count is racy, which only blurs that number.
 */
final class CallSites {
    private static final int CALLS_PER_SECOND = 500;
    private static final int FRAMES = 5;

    private final StackWalker walker = StackWalker.getInstance();
    private long second;
    private int calls;

    List<StackWalker.StackFrame> note() {
        long now = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime());
        if (now != second) {
            second = now;
            calls = 0;
        }
        if (calls >= CALLS_PER_SECOND) {
            return List.of();
        }
        calls++;
        return walker.walk(
                frames -> frames.dropWhile(CallSites::isOwn).limit(FRAMES).toList());
    }

    private static boolean isOwn(StackWalker.StackFrame frame) {
        return frame.getClassName().startsWith(CallSites.class.getPackageName())
                || frame.getClassName().equals(DistributedLock.class.getName());
    }
}
