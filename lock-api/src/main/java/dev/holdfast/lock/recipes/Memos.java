package dev.holdfast.lock.recipes;

import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.RefusedException;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the recipes that keep memos have in common. */
final class Memos {
    static final Duration LONGEST = Duration.ofDays(365);

    private static final long MILLIS_AFTER_REFUSAL = 100;
    private static final Logger LOG = LoggerFactory.getLogger(Memos.class);

    private Memos() {}

    /** Returns the request for a user's name under a recipe's prefix. A nested call must wait, not walk in. */
    static LockRequest request(String prefix, String what, String name) {
        if (Arguments.present(what, name).isBlank()) {
            throw new IllegalArgumentException(what + " is " + Arguments.quote(name) + ", but must not be blank");
        }
        return LockRequest.exclusive("holdfast:" + prefix + ':' + name).nonReentrant();
    }

    static String keyOf(LockRequest request) {
        return request.keys().get(0);
    }

    /** Refuses a time that no memo could be kept for, before anything is done. */
    static Duration limit(String name, Duration time) {
        if (Arguments.present(name, time).compareTo(Duration.ofMillis(1)) < 0 || time.compareTo(LONGEST) > 0) {
            throw new IllegalArgumentException(name + " is " + time + ", but must be from 1 ms to 365 days");
        }
        return time;
    }

    /** Is {@link #insist(Supplier)} for a write with no answer. */
    static void store(Runnable write) {
        insist(() -> {
            write.run();
            return true;
        });
    }

    /**
     * Is {@link #store} for the note that work has been done, which outlasts a refusal too. A full store has room again
     * later, and would then let the next holder repeat the work.
     */
    static void storeDone(Runnable write) {
        repeat(true, () -> {
            write.run();
            return true;
        });
    }

    /** Repeats a use of a memo through outages and interrupts, until it is answered or refused, or its hold is lost. */
    static <T> T insist(Supplier<T> write) {
        return repeat(false, write);
    }

    private static <T> T repeat(boolean throughRefusals, Supplier<T> write) {
        boolean interrupted = Thread.interrupted();
        try {
            for (boolean told = false; ; ) {
                try {
                    return write.get();
                } catch (LockInterruptedException e) {
                    interrupted |= Thread.interrupted();
                } catch (LockStoreException e) {
                    if (isFinal(e) && !throughRefusals) {
                        throw e;
                    } else if (!told) {
                        told = true;
                        LOG.warn("{}. It is tried again for as long as the key is held", e.getMessage());
                    }
                    try {
                        Thread.sleep(isFinal(e) ? MILLIS_AFTER_REFUSAL : 0);
                    } catch (InterruptedException again) {
                        interrupted = true;
                    }
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    static boolean isFinal(LockStoreException failure) {
        return failure.getCause() instanceof RefusedException;
    }

    static LockStoreException unreadable(String key, String recipe) {
        String why =
                "The memo of " + Arguments.quote(key) + " is damaged, or was not written by this version of " + recipe;
        return new LockStoreException(key, why, new RefusedException(why, null));
    }
}
