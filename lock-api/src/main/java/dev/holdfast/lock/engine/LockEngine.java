package dev.holdfast.lock.engine;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockInterruptedException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStats;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The lock over any store. This class drives calls and shuts down; the rules are in its parts.
 *
 * <p>A {@link Call} waits in a {@link LocalQueue} for each of its keys. The queue keeps one {@link LiveClaim} in the
 * store's line and turns its grant into a {@link Hold}, which the caller gets in a {@link Handle}. A claim that is over
 * becomes a {@link Departure}. One {@link Guard} protects them all, and one {@link Agenda} keeps their times.
 */
public final class LockEngine implements DistributedLock {
    private static final int MAX_WAITERS = 250_000;
    private static final long WITHDRAWAL_WAIT = 250 * Core.MILLISECOND;

    private final Core core;
    private final Inspector inspector;
    private final AtomicBoolean stopping = new AtomicBoolean();
    private volatile boolean closing;

    private LockEngine(Core core) {
        this.core = core;
        this.inspector = new Inspector(core);
    }

    public static DistributedLock start(LockBackend backend, Settings settings, boolean lazily) {
        Environment environment =
                backend instanceof Environment.Source source ? source.newEnvironment() : new SystemEnvironment();
        try {
            String clientId = environment.clientId();
            return new LockEngine(new Core(settings, environment, backend.open(settings.forStore(clientId)), clientId));
        } catch (RuntimeException e) {
            environment.close();
            boolean saysWhy = e instanceof LockException
                    || e instanceof IllegalArgumentException
                    || e instanceof UnsupportedOperationException;
            throw saysWhy ? e : new LockStoreException("", "The store cannot be used: " + e, e);
        }
    }

    @Override
    public LockHandle acquire(LockRequest request, Duration timeout) {
        Call call = newCall(request, timeout, true);
        try {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            Handle handle = core.guard.get(() -> begin(call));
            while (handle == null) {
                core.environment.await(call.signal(), call.wakeAt());
                handle = core.guard.get(call::poll);
            }
            return handle;
        } catch (InterruptedException e) {
            String key = core.guard.get(call::nextKey);
            core.guard.run(() -> call.fail(CancellationException::new));
            Thread.currentThread().interrupt();
            throw new LockInterruptedException(key, Words.quote(key) + " not acquired: the thread was interrupted");
        } catch (LockTimeoutException e) {
            // Where the bound leaves time, see the claims out, so that the caller's next step does not meet them.
            core.awaitUninterruptibly(
                    core.guard.get(call::whenWithdrawn), Agenda.earlier(call.bound(), core.now() + WITHDRAWAL_WAIT));
            throw e;
        }
    }

    @Override
    public Optional<LockHandle> tryAcquire(LockRequest request, Duration timeout) {
        try {
            return Optional.of(acquire(request, timeout));
        } catch (LockTimeoutException busy) {
            return Optional.empty();
        }
    }

    @Override
    public CompletableFuture<LockHandle> acquireAsync(LockRequest request, Duration timeout) {
        Call call = newCall(request, timeout, false);
        CompletableFuture<LockHandle> result = new CompletableFuture<>();
        drive(call, () -> begin(call), result);
        result.whenComplete((handle, failure) -> core.guard.run(() -> call.fail(CancellationException::new)));
        return result;
    }

    private void drive(Call call, Supplier<@Nullable Handle> step, CompletableFuture<LockHandle> result) {
        Handle handle;
        try {
            handle = core.guard.get(step);
        } catch (RuntimeException e) {
            result.completeExceptionally(e);
            return;
        }
        if (handle == null) {
            core.whenDone(call.signal(), call.wakeAt(), () -> drive(call, call::poll, result));
        } else if (!result.complete(handle)) {
            handle.releaseAsync(false);
        }
    }

    private Call newCall(LockRequest request, Duration timeout, boolean blocking) {
        long nanos = Checks.waitNanos("timeout", timeout);
        core.store.checkSupported(Checks.present("request", request));
        return new Call(core, request, nanos, blocking);
    }

    private @Nullable Handle begin(Call call) {
        String key = call.nextKey();
        checkOpen(key);
        if (core.calls.size() >= MAX_WAITERS) {
            throw new LockException(
                    key, Words.quote(key) + " not acquired: " + MAX_WAITERS + " calls wait already, the limit", null);
        }
        return call.begin();
    }

    @Override
    public void checkSupported(LockRequest request) {
        core.store.checkSupported(Checks.present("request", request));
    }

    @Override
    public KeyStatus inspect(String key) {
        checkOpen(key);
        return inspector.inspect(key);
    }

    @Override
    public List<KeyStatus> list(String prefix, int limit) {
        checkOpen(prefix);
        return inspector.list(prefix, limit);
    }

    @Override
    public boolean forceRelease(String key, long token) {
        checkOpen(key);
        return inspector.forceRelease(key, token);
    }

    @Override
    public LockStats stats() {
        return core.guard.get(() -> {
            Set<Hold> live = core.holds.live();
            long oldest = live.isEmpty() ? 0 : core.now() - live.iterator().next().since;
            return new LockStats(live.size(), core.calls.size(), Duration.ofNanos(oldest));
        });
    }

    @Override
    public void close(Duration grace) {
        long graceEnd = core.now() + Checks.waitNanos("grace", grace);
        boolean interrupted = false;
        try {
            core.environment.await(core.guard.get(this::failWaiters), graceEnd);
        } catch (InterruptedException e) {
            interrupted = true; // which ends the grace, but not the releases
        }
        List<Departure> departures = core.guard.get(this::revokeHolds);
        core.awaitUninterruptibly(
                Departures.whenDone(departures),
                core.now() + core.settings.storeTimeout().toNanos());
        interrupted |= Thread.interrupted();
        try {
            stop();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    @Override
    public void close() {
        close(Duration.ZERO);
    }

    private CompletableFuture<Boolean> failWaiters() {
        closing = true;
        // Last first, so that no call is handed what an earlier one gives back.
        List<Call> calls = List.copyOf(core.calls);
        for (int i = calls.size() - 1; i >= 0; i--) {
            String key = calls.get(i).nextKey();
            calls.get(i).fail(() -> closed(key));
        }
        return core.holds.whenDrained();
    }

    private List<Departure> revokeHolds() {
        // Their departures are sent when the guard is left, and so after every one of them is marked lost.
        List.copyOf(core.holds.live()).forEach(hold -> hold.revoke("the lock was closed"));
        return core.departures.all();
    }

    private void stop() {
        if (stopping.compareAndSet(false, true)) {
            core.guard.run(core.departures::stop);
            try {
                core.store.close();
            } finally {
                core.environment.close();
            }
        }
    }

    private void checkOpen(String key) {
        if (closing) {
            throw closed(Checks.present("key", key));
        }
    }

    private static IllegalStateException closed(String key) {
        return new IllegalStateException("The lock is closed, so " + Words.quote(key) + " is out of reach");
    }
}
