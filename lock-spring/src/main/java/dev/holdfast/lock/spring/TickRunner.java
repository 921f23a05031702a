package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Threads;
import dev.holdfast.lock.spring.Schedule.Tick;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.util.ReflectionUtils;

/**
 * Runs one {@link OncePerTick} method. The scheduler's thread makes an attempt only if the key is free. All waiting is left
 * to one thread of the job's own, which lives while it has a tick to stand by for, and always takes the latest.
 */
final class TickRunner {
    private static final Logger LOG = LoggerFactory.getLogger(OncePerTick.class);
    private static final ThreadFactory THREADS = new Threads("").factory("stand-by");
    private static final String FAILED = TickRunner.class.getName();
    private static final Duration LEAST_STAND_BY = Duration.ofSeconds(1);
    /** An instance that has just failed lets the others go first, and the cause a moment to pass. */
    private static final Duration PAUSE = Duration.ofSeconds(1);

    final TickedMethod method;

    private final AtomicReference<@Nullable Attempt> pending = new AtomicReference<>();

    /** The method's body, with the advice inside the lock. It may be called again, and on any thread. */
    interface Body {
        void run() throws Throwable;
    }

    /** Carries what the body threw through the recipe, which notes it by its text. */
    private static final class Thrown extends Exception {
        private static final long serialVersionUID = 1;

        final Throwable failure;

        Thrown(Throwable failure) {
            super(failure);
            this.failure = failure;
        }

        @Override
        @SuppressWarnings("OverrideThrowableToString") // the record of the run must not name this wrapper
        public String toString() {
            return failure.toString();
        }
    }

    private static final class Attempt {
        final Tick tick;
        final Body body;
        final boolean afterFailure;
        boolean began;
        /** The work is done, so this instance never repeats it, even if that could not be noted. */
        boolean returned;

        Attempt(Tick tick, Body body, boolean afterFailure) {
            this.tick = tick;
            this.body = body;
            this.afterFailure = afterFailure;
        }

        void run(LockHandle held) throws Thrown {
            began = true;
            try {
                CurrentLock.run(held, current -> body.run());
                returned = true;
            } catch (Throwable failure) {
                throw new Thrown(failure);
            }
        }
    }

    private record Failed(Attempt attempt, Throwable failure) {}

    TickRunner(TickedMethod method) {
        this.method = method;
    }

    /** Retrying advice repeats clones of one invocation, which share their attributes. It must not take a skip for success. */
    void call(ProxyMethodInvocation invocation, Body body) throws Throwable {
        if (TransactionGuard.inTransaction()) {
            throw new IllegalStateException("@OncePerTick on " + method.method
                    + ": its caller has a transaction, which could roll back after the run has been noted");
        }
        Failed earlier = (Failed) invocation.getUserAttribute(FAILED);
        if (earlier != null && earlier.attempt.returned) {
            throw earlier.failure;
        }
        Attempt attempt = new Attempt(earlier == null ? method.tick() : earlier.attempt.tick, body, false);
        boolean ran = false;
        try {
            ran = make(attempt, Duration.ZERO);
            if (!ran && method.attempts > 1) {
                standBy(new Attempt(attempt.tick, body, false));
            }
        } catch (Throwable failure) {
            if (attempt.began || !isPassing(failure)) {
                invocation.setUserAttribute(FAILED, new Failed(attempt, failure));
                tryAgain(attempt);
                throw failure;
            }
            standBy(new Attempt(attempt.tick, body, false));
        }
        if (!ran && earlier != null) {
            throw earlier.failure;
        }
    }

    private boolean make(Attempt attempt, Duration standBy) throws Throwable {
        try {
            return method.job().runOnce(attempt.tick.time(), standBy, attempt::run);
        } catch (Thrown thrown) {
            for (Throwable also : thrown.getSuppressed()) {
                thrown.failure.addSuppressed(also);
            }
            throw thrown.failure;
        }
    }

    private static boolean isPassing(Throwable failure) {
        return failure instanceof LockTimeoutException
                || failure instanceof LockLostException
                || (failure instanceof LockStoreException && !(failure.getCause() instanceof RefusedException));
    }

    private void tryAgain(Attempt failed) {
        if (failed.began && !failed.returned && method.attempts > 1) {
            standBy(new Attempt(failed.tick, failed.body, true));
        }
    }

    private void standBy(Attempt attempt) {
        Attempt before = pending.getAndUpdate(
                waiting -> waiting != null && waiting.tick.time().isAfter(attempt.tick.time()) ? waiting : attempt);
        if (before == null) {
            try {
                THREADS.newThread(this::serve).start();
            } catch (Error e) {
                pending.set(null);
                throw e;
            }
        }
    }

    private void serve() {
        Thread.currentThread().setContextClassLoader(method.classLoader());
        boolean done = false;
        try {
            while (!done) {
                Attempt attempt = pending.get();
                if (attempt != null) {
                    takeOver(attempt);
                }
                done = pending.compareAndSet(attempt, null);
            }
        } finally {
            if (!done) {
                pending.set(null);
            }
        }
    }

    private void takeOver(Attempt attempt) {
        try {
            if (attempt.afterFailure) {
                Thread.sleep(PAUSE.toMillis());
            }
            if (!attempt.tick.waitsForEarlier() && isEarlierRunning(attempt.tick)) {
                return;
            }
            Duration left = Duration.between(method.clock().instant(), attempt.tick.next());
            make(attempt, left.compareTo(LEAST_STAND_BY) > 0 ? left : LEAST_STAND_BY);
        } catch (Throwable failure) {
            if (!attempt.began && failure instanceof LockTimeoutException) {
                LOG.warn(
                        "The tick {} of {} is missed, since an earlier run went on. {}",
                        attempt.tick.time(),
                        method.method,
                        failure.getMessage());
            } else if (!attempt.began && failure instanceof IllegalStateException) {
                LOG.debug("{} no longer stands by: {}", method.method, failure.getMessage()); // the lock is closing
            } else {
                tryAgain(attempt);
                report(failure);
            }
        } finally {
            Thread.interrupted(); // whatever the body left
        }
    }

    private boolean isEarlierRunning(Tick tick) {
        return method.job()
                .lastRun()
                .filter(run ->
                        run.state() == ScheduledJob.State.RUNNING && run.tick().isBefore(tick.time()))
                .isPresent();
    }

    /** A scheduler gives no access to its error handler, but calls it for a task that throws. */
    private void report(Throwable failure) {
        try {
            TaskScheduler scheduler = method.scheduler();
            if (scheduler != null) {
                scheduler.schedule(
                        () -> ReflectionUtils.rethrowRuntimeException(failure),
                        scheduler.getClock().instant());
            }
        } catch (RejectedExecutionException | IllegalStateException stopping) {
            failure.addSuppressed(stopping);
        }
        LOG.error("{} failed while it stood by, or took over: {}", method.method, failure.toString(), failure);
    }
}
