package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.recipes.KeyLock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.springframework.integration.support.locks.DistributedLock;

/**
 * A key as Spring Integration's lock with a time to live. Holds belong to the thread, as with {@link KeyLock}. A thread
 * that locks again does so on its first terms, since a hold's terms cannot change, and then moves the limit.
 */
final class TtlLock implements DistributedLock {
    /** One entry for each time that the thread has locked. It is dropped when it empties. */
    private static final ThreadLocal<@Nullable List<Taken>> TAKEN = new ThreadLocal<>();

    private final HoldfastLockRegistry registry;
    private final LockRequest request;
    private final KeyLock plain;
    private final BooleanSupplier renewsItself;

    private record Taken(
            KeyLock plain, KeyLock view, @Nullable Duration ttl) {}

    @FunctionalInterface
    private interface Attempt<E extends Exception> {
        boolean on(KeyLock view) throws E;
    }

    TtlLock(HoldfastLockRegistry registry, LockRequest request, BooleanSupplier renewsItself) {
        this.registry = registry;
        this.request = request;
        this.plain = registry.view(request);
        this.renewsItself = renewsItself;
    }

    @Override
    public void lock() {
        take(null, TtlLock::waitFor);
    }

    @Override
    public void lock(Duration ttl) {
        take(Objects.requireNonNull(ttl, "ttl"), TtlLock::waitFor);
    }

    @Override
    public void lockInterruptibly() throws InterruptedException {
        take(null, view -> {
            view.lockInterruptibly();
            return true;
        });
    }

    @Override
    public boolean tryLock() {
        return take(null, KeyLock::tryLock);
    }

    @Override
    public boolean tryLock(long time, TimeUnit unit) throws InterruptedException {
        return take(null, view -> view.tryLock(time, unit));
    }

    @Override
    public boolean tryLock(Duration waitTime, Duration ttl) throws InterruptedException {
        long nanos = TimeUnit.NANOSECONDS.convert(waitTime);
        return take(Objects.requireNonNull(ttl, "ttl"), view -> view.tryLock(nanos, TimeUnit.NANOSECONDS));
    }

    @Override
    public void unlock() {
        Taken taken = taken();
        List<Taken> all = TAKEN.get();
        if (all != null && all.remove(taken) && all.isEmpty()) {
            TAKEN.remove();
        }
        try {
            (taken == null ? plain : taken.view).unlock();
        } catch (LockLostException e) {
            throw new ConcurrentModificationException(e.getMessage(), e);
        }
    }

    @Override
    public Condition newCondition() {
        return plain.newCondition();
    }

    void renew(@Nullable Duration ttl) {
        Taken taken = taken();
        LockHandle handle = (taken == null ? plain : taken.view).handle();
        HoldfastLockRegistry.renewing(() -> {
            if (taken != null && taken.ttl != null) {
                handle.extend(ttl != null ? ttl : taken.ttl);
            }
            handle.confirm();
        });
    }

    @Override
    public String toString() {
        return plain.toString();
    }

    private <E extends Exception> boolean take(@Nullable Duration ttl, Attempt<E> attempt) throws E {
        Taken taken = taken();
        if (taken == null) {
            taken = ttl == null || renewsItself.getAsBoolean()
                    ? new Taken(plain, plain, null)
                    : new Taken(plain, registry.view(request.holdAtMost(ttl)), ttl);
        } else if (taken.ttl != null) {
            taken.view.handle().extend(ttl != null ? ttl : taken.ttl);
        }
        if (!attempt.on(taken.view)) {
            return false;
        }
        List<Taken> all = Objects.requireNonNullElseGet(TAKEN.get(), ArrayList::new);
        all.add(taken);
        TAKEN.set(all);
        return true;
    }

    private @Nullable Taken taken() {
        List<Taken> all = Objects.requireNonNullElse(TAKEN.get(), List.of());
        return all.stream().filter(taken -> taken.plain.equals(plain)).findAny().orElse(null);
    }

    private static boolean waitFor(KeyLock view) {
        view.lock();
        return true;
    }
}
