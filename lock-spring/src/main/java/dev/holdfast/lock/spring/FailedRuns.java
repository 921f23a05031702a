package dev.holdfast.lock.spring;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.WeakHashMap;
import org.springframework.aop.ProxyMethodInvocation;

/**
 * Keeps a retry of one method from being skipped for the {@code holdAtLeast} of its own failed attempt.
 *
 * <p>Retrying advice repeats clones of one invocation, which share their attributes. That is sure to be a retry, so the
 * failed attempt's minimum is ended and the method runs again. A retry further up the caller's stack might also be the
 * next tick of a job, so it gets the failure again, and the minimum stands.
 */
final class FailedRuns {
    private static final String ATTRIBUTE = FailedRuns.class.getName();
    /** Spring Retry's interceptor is not among them: it also stands before a bean's methods that are never retried. */
    private static final List<String> RETRY_LIBRARIES = List.of(
            "org.springframework.retry.support.RetryTemplate",
            "org.springframework.core.retry.",
            "io.github.resilience4j.retry.",
            "dev.failsafe.");

    private final Map<Thread, FailedRun> lastOfThread = Collections.synchronizedMap(new WeakHashMap<>());

    private record Attempt(FailedRun run, ManagedHold hold, boolean minimumEnded) {}

    /** Is told of each attempt that was granted and then failed. */
    void add(ProxyMethodInvocation invocation, Thread caller, LockCall call, ManagedHold hold, Throwable failure) {
        FailedRun run = FailedRun.of(call, hold, failure);
        if (run != null) {
            invocation.setUserAttribute(ATTRIBUTE, new Attempt(run, hold, false));
            lastOfThread.put(caller, run);
        }
    }

    /**
     * Is asked when {@code call} is about to be skipped. Returns true if it has made way for another try, and throws the
     * failure that a skip would hide.
     */
    boolean makeWay(ProxyMethodInvocation invocation, LockCall call) throws Throwable {
        if (invocation.getUserAttribute(ATTRIBUTE) instanceof Attempt attempt) {
            if (attempt.minimumEnded() || !attempt.hold().hasEnded()) {
                throw attempt.run().failure();
            }
            attempt.run().endMinimum();
            invocation.setUserAttribute(ATTRIBUTE, new Attempt(attempt.run(), attempt.hold(), true));
            return true;
        }
        FailedRun last = lastOfThread.get(Thread.currentThread());
        if (last == null) {
            return false;
        }
        if (!last.blocks(call)) {
            lastOfThread.remove(Thread.currentThread());
        } else if (isInRetryLibrary()) {
            throw last.failure();
        } else {
            call.warnings()
                    .warn("it failed, and the thread's next call was skipped for the holdAtLeast of that failure. If"
                            + " that call was a retry, retry inside the method, or put @Retryable on it");
        }
        return false;
    }

    private static boolean isInRetryLibrary() {
        return StackWalker.getInstance()
                .walk(frames ->
                        frames.anyMatch(frame -> RETRY_LIBRARIES.stream().anyMatch(frame.getClassName()::startsWith)));
    }
}
