package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockHandle;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Gives a locked method its own hold. */
public final class CurrentLock {
    /** Innermost last. The list is dropped when it empties, so pooled threads keep nothing. */
    private static final ThreadLocal<@Nullable List<ManagedHold>> HOLDS = new ThreadLocal<>();

    private CurrentLock() {}

    /**
     * Returns the hold of the innermost {@link WithLock} method or {@link LockTemplate} call that runs on this thread, or in this coroutine.
     * The handle may be passed to other threads. It cannot be released: it ends with the method and its transaction.
     *
     * @throws IllegalStateException if there is none
     */
    public static LockHandle handle() {
        List<ManagedHold> holds = holds();
        if (holds.isEmpty()) {
            throw new IllegalStateException("No @WithLock method or LockTemplate call is running on this thread."
                    + " A call from within the same bean bypasses its proxy, and takes no lock."
                    + " In a unit test, use CurrentLock.run");
        }
        return holds.get(holds.size() - 1);
    }

    /**
     * Runs {@code work} with {@code handle} as this thread's current hold, and leaves the handle open. A unit test can so
     * call a locked method with no Spring context, and a locked method can lend its hold to another thread.
     *
     * <pre>{@code
     * try (LockHandle held = store.newClient().acquire("account:42", Duration.ZERO)) {
     *     CurrentLock.run(held, lent -> new Accounts().debit(42, 100));
     * }
     * }</pre>
     */
    public static <T extends @Nullable Object, E extends Throwable> T execute(
            LockHandle handle, LockTemplate.Work<T, E> work) throws E {
        Objects.requireNonNull(handle, "handle");
        Objects.requireNonNull(work, "work");
        return with(handle instanceof ManagedHold managed ? managed : new ManagedHold(handle, List.of()), work);
    }

    /** Is {@link #execute} with no result. */
    public static <E extends Throwable> void run(LockHandle handle, LockTemplate.Action<E> action) throws E {
        Objects.requireNonNull(action, "action");
        execute(handle, held -> {
            action.run(held);
            return true;
        });
    }

    static List<ManagedHold> holds() {
        return Objects.requireNonNullElse(HOLDS.get(), List.of());
    }

    /** Runs {@code work} with {@code hold} as the thread's current one. */
    static <T extends @Nullable Object, E extends Throwable> T with(ManagedHold hold, LockTemplate.Work<T, E> work)
            throws E {
        enter(hold);
        try {
            return work.run(hold);
        } finally {
            exit(hold);
        }
    }

    static void enter(ManagedHold hold) {
        List<ManagedHold> holds = HOLDS.get();
        if (holds == null) {
            holds = new ArrayList<>(2);
            HOLDS.set(holds);
        }
        holds.add(hold);
    }

    static void exit(ManagedHold hold) {
        List<ManagedHold> holds = holds();
        holds.remove(holds.lastIndexOf(hold));
        if (holds.isEmpty()) {
            HOLDS.remove();
        }
    }
}
