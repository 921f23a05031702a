package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Runs work under a lock that cannot end before the work's transaction does. It is what {@link WithLock} uses, and the
 * starter provides one as a bean.
 *
 * <pre>{@code
 * locks.execute("account:" + id, Duration.ofSeconds(3), held -> accounts.debit(id, amount, held.fencingToken()));
 * }</pre>
 *
 * <ul>
 *   <li>Entities that this thread's Hibernate session read before the grant are brought up to date, in place. A change
 *       that the caller has not saved is kept. If someone else has changed the same number or embeddable, or the
 *       entity's version, or has deleted it, the call throws {@code OptimisticLockingFailureException} instead.
 *   <li>Called inside a transaction, it keeps the key until that transaction ends.
 *   <li>That transaction, and any that the work begins on this thread, is rolled back with a {@link LockLostException}
 *       if the hold has been lost by the time of its commit, after JPA's last flush.
 *   <li>Once a transaction that may write has committed, a loss is no longer thrown: it is a {@link
 *       dev.holdfast.lock.LockEvent} and a metric. If none has, a loss is thrown when the work returns.
 * </ul>
 *
 * <p>The hold covers the work until it returns, and not what it leaves running on other threads.
 */
public final class LockTemplate {
    /** By the class of the work, which is the nearest that a template has to a method. */
    private static final ClassValue<Warnings> WARNINGS = new ClassValue<>() {
        @Override
        protected Warnings computeValue(Class<?> work) {
            return new Warnings("LockTemplate in " + work.getNestHost().getSimpleName());
        }
    };

    private final DistributedLock lock;
    private final Supplier<ObservationRegistry> observations;
    private final Supplier<String> lockName;

    /**
     * What runs under the lock.
     *
     * @param <T> its result
     * @param <E> what it throws
     */
    @FunctionalInterface
    public interface Work<T extends @Nullable Object, E extends Throwable> {
        /** Does the work. The handle gives the token, and cannot be released. */
        T run(LockHandle held) throws E;
    }

    /**
     * What runs under the lock, with no result.
     *
     * @param <E> what it throws
     */
    @FunctionalInterface
    public interface Action<E extends Throwable> {
        /** Does the work. The handle gives the token, and cannot be released. */
        void run(LockHandle held) throws E;
    }

    /** Makes a template with no observations, for unit tests or a second lock. */
    public LockTemplate(DistributedLock lock) {
        this(lock, () -> ObservationRegistry.NOOP);
    }

    LockTemplate(DistributedLock lock, Supplier<ObservationRegistry> observations) {
        this(lock, observations, () -> "");
    }

    private LockTemplate(DistributedLock lock, Supplier<ObservationRegistry> observations, Supplier<String> lockName) {
        this.lock = Objects.requireNonNull(lock, "lock");
        this.observations = observations;
        this.lockName = lockName;
    }

    /** Makes the template of a lock bean. It looks into {@code beans} only at its first call. */
    static LockTemplate forBean(DistributedLock lock, ListableBeanFactory beans) {
        return new LockTemplate(
                lock,
                SingletonSupplier.of(() ->
                        beans.getBeanProvider(ObservationRegistry.class).getIfUnique(() -> ObservationRegistry.NOOP)),
                SingletonSupplier.of(() -> LockBeans.names(beans).size() > 1 ? LockBeans.nameOf(lock, beans) : ""));
    }

    /** Runs {@code work} with {@code key} held exclusively. */
    public <T extends @Nullable Object, E extends Throwable> T execute(String key, Duration timeout, Work<T, E> work)
            throws E {
        return execute(LockRequest.exclusive(key), timeout, work);
    }

    /** Runs {@code work} once the request is granted, or throws as {@link DistributedLock#acquire} does. */
    public <T extends @Nullable Object, E extends Throwable> T execute(
            LockRequest request, Duration timeout, Work<T, E> work) throws E {
        Objects.requireNonNull(work, "work");
        return call(request, timeout, work, work.getClass());
    }

    /** Runs {@code action} with {@code key} held exclusively. */
    public <E extends Throwable> void run(String key, Duration timeout, Action<E> action) throws E {
        run(LockRequest.exclusive(key), timeout, action);
    }

    /** Is {@link #execute(LockRequest, Duration, Work)} with no result. */
    public <E extends Throwable> void run(LockRequest request, Duration timeout, Action<E> action) throws E {
        Objects.requireNonNull(action, "action");
        Work<Boolean, E> work = held -> {
            action.run(held);
            return true;
        };
        call(request, timeout, work, action.getClass());
    }

    /** Is {@link #run(String, Duration, Action)}, but returns false if the key stayed busy. An outage throws. */
    public <E extends Throwable> boolean tryRun(String key, Duration timeout, Action<E> action) throws E {
        return tryRun(LockRequest.exclusive(key), timeout, action);
    }

    /** Is {@link #run(LockRequest, Duration, Action)}, but returns false if the key stayed busy. An outage throws. */
    public <E extends Throwable> boolean tryRun(LockRequest request, Duration timeout, Action<E> action) throws E {
        Objects.requireNonNull(action, "action");
        Work<Boolean, E> work = held -> {
            action.run(held);
            return true;
        };
        return BlockingCalls.call(callFor(request, timeout, true, action.getClass()), work, () -> false);
    }

    private LockCall callFor(LockRequest request, Duration timeout, boolean skipIfHeld, Class<?> origin) {
        List<LockCall.Part> parts = List.of(new LockCall.Part(this, request, timeout, skipIfHeld));
        return new LockCall("LockTemplate", parts, true, WARNINGS.get(origin));
    }

    private <T extends @Nullable Object, E extends Throwable> T call(
            LockRequest request, Duration timeout, Work<T, E> work, Class<?> origin) throws E {
        return BlockingCalls.call(callFor(request, timeout, false, origin), work, () -> {
            throw new AssertionError("a call without skipIfHeld was skipped");
        });
    }

    DistributedLock lock() {
        return lock;
    }

    /** Returns the lock's bean name, or nothing unless the application has several. */
    String lockName() {
        return lockName.get();
    }

    Observation newObservation() {
        Observation observation = Observation.createNotStarted("holdfast.call", observations.get());
        return lockName().isEmpty() ? observation : observation.lowCardinalityKeyValue("lock", lockName());
    }
}
