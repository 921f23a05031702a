package dev.holdfast.lock.shedlock;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.Optional;
import net.javacrumbs.shedlock.core.ClockProvider;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import org.jspecify.annotations.Nullable;

/**
 * One task's hold, and during a migration its lock from the old provider. An extension makes a new one over both. Unlike
 * ShedLock's own locks it can be unlocked after an extension was refused, since only one of the two may have been lost.
 */
final class TaskLock implements SimpleLock {
    /** The memo that says that a lock's minimum has not passed. Its first field is its format's version. */
    private static final String RESTING = "1 lockAtLeastFor";

    private static final Duration SHORTEST = Duration.ofMillis(1);
    static final Duration LONGEST = Duration.ofDays(365);

    private final LockConfiguration current;
    private final LockHandle held;
    private final boolean hasMemos;
    private final long since = System.nanoTime();
    private @Nullable SimpleLock old;
    private boolean oldRefused;
    private boolean ended;

    private TaskLock(LockConfiguration terms, LockHandle held, boolean hasMemos, @Nullable SimpleLock old) {
        this.current = terms;
        this.held = held;
        this.hasMemos = hasMemos;
        this.old = old;
    }

    /** The minimum begins last, so that a try which the old provider turns away leaves nothing. */
    static Optional<SimpleLock> begin(LockConfiguration terms, LockHandle held, @Nullable LockProvider provider) {
        SimpleLock old = null;
        TaskLock begun = null;
        try {
            boolean hasMemos = true;
            try {
                if (held.memo().filter(RESTING::equals).isPresent()) {
                    return Optional.empty();
                }
            } catch (UnsupportedOperationException none) {
                hasMemos = false;
            }
            old = provider == null ? null : provider.lock(terms).orElse(null);
            if (provider != null && old == null) {
                return Optional.empty();
            }
            if (hasMemos && hasMinimum(terms)) {
                held.keepMemo(RESTING, within(terms.getLockAtLeastFor()));
            }
            held.extend(limit(terms)); // which counts from now, and throws if the hold has been lost meanwhile
            begun = new TaskLock(terms, held, hasMemos, old);
            return Optional.of(begun);
        } finally {
            if (begun == null) {
                release(held, old);
            }
        }
    }

    private static Duration limit(LockConfiguration terms) {
        return within(terms.getLockAtMostFor());
    }

    /** A lock that was lost is unlocked in silence, as ShedLock's own are. Holdfast has logged the loss. */
    @Override
    public void unlock() {
        checkNotEnded();
        ended = true;
        Duration left = current.getLockAtLeastFor().minusNanos(System.nanoTime() - since);
        if (hasMemos || left.compareTo(SHORTEST) < 0) {
            release(held, old);
            return;
        }
        Threads timer = new Threads("shedlock");
        held.whenLost().thenRun(timer::close);
        timer.after(within(left), () -> held.releaseAsync().thenRun(timer::close));
        if (old != null) {
            old.unlock();
        }
    }

    @Override
    public Optional<SimpleLock> extend(Duration atMost, Duration atLeast) {
        checkNotEnded();
        Optional<SimpleLock> next = oldRefused
                ? Optional.empty()
                : extendTo(new LockConfiguration(ClockProvider.now(), current.getName(), atMost, atLeast));
        ended = next.isPresent();
        return next;
    }

    private Optional<SimpleLock> extendTo(LockConfiguration terms) {
        try {
            held.confirm();
            held.extend(limit(terms));
            if (hasMemos && hasMinimum(terms)) {
                held.keepMemo(RESTING, within(terms.getLockAtLeastFor()));
            } else if (hasMemos && hasMinimum(current)) {
                held.clearMemo();
            }
        } catch (LockLostException lost) {
            return Optional.empty();
        }
        if (old == null) {
            return Optional.of(new TaskLock(terms, held, hasMemos, null));
        }
        // It comes last, since the old lock is of no use once it has been asked.
        Optional<SimpleLock> extended = old.extend(terms.getLockAtMostFor(), terms.getLockAtLeastFor());
        old = null;
        oldRefused = extended.isEmpty();
        return extended.map(next -> new TaskLock(terms, held, hasMemos, next));
    }

    private void checkNotEnded() {
        if (ended) {
            throw new IllegalStateException(
                    "The lock " + current.getName() + " was unlocked, or replaced by an extension");
        }
    }

    private static void release(LockHandle held, @Nullable SimpleLock old) {
        try {
            if (old != null) {
                old.unlock();
            }
        } finally {
            held.release();
        }
    }

    private static boolean hasMinimum(LockConfiguration terms) {
        return terms.getLockAtLeastFor().compareTo(SHORTEST) >= 0;
    }

    /** ShedLock takes any time, and code that runs there must run here. */
    private static Duration within(Duration time) {
        return time.compareTo(SHORTEST) < 0 ? SHORTEST : time.compareTo(LONGEST) > 0 ? LONGEST : time;
    }
}
