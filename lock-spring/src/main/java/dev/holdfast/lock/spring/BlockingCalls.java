package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockTimeoutException;
import io.micrometer.observation.Observation;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Holds a lock until the work returns, and until the transactions that it ran in have ended. */
final class BlockingCalls {

    private BlockingCalls() {}

    /** What a call does instead of its work, when it is skipped. */
    interface Skip<T extends @Nullable Object, E extends Throwable> {
        T run() throws E;
    }

    static <T extends @Nullable Object, E extends Throwable> T call(
            LockCall call, LockTemplate.Work<T, E> work, Skip<T, E> skip) throws E {
        Observation observation = call.observation().start();
        try (Observation.Scope scope = observation.openScope()) {
            ManagedHold hold = acquire(call, observation);
            if (hold == null) {
                return skip.run();
            }
            T result;
            try {
                result = enter(call, hold, work);
            } catch (Throwable failure) {
                hold.leave().ifPresent(failure::addSuppressed);
                throw failure;
            }
            Optional<LockLostException> loss = hold.leave();
            if (loss.isPresent()) {
                throw loss.get();
            }
            return result;
        } catch (Throwable failure) {
            observation.error(failure);
            throw failure;
        } finally {
            observation.stop();
        }
    }

    /** Waits on this thread, and returns null if the call is to be skipped. */
    static @Nullable ManagedHold acquire(LockCall call, Observation observation) {
        Acquisition acquisition = new Acquisition(call);
        try {
            return call.granted(acquisition.take(), observation);
        } catch (LockTimeoutException busy) {
            if (acquisition.skipped()) {
                return null;
            }
            throw busy;
        }
    }

    /** Does all that lies between a grant and the work, and then the work. The caller leaves the hold, come what may. */
    static <T extends @Nullable Object, E extends Throwable> T enter(
            LockCall call, ManagedHold hold, LockTemplate.Work<T, E> work) throws E {
        EarlierReads.renew(call);
        TransactionGuard.join(hold);
        return CurrentLock.with(hold, work);
    }
}
