package dev.holdfast.lock.engine;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockListener;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStats;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.LockBackend;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The lock over any store. This class drives calls and shuts down; the rules are in its parts.
 *
 * <p>A {@link Call} waits in the {@link KeyLine} of each of its keys, in a {@link LocalQueue} with its like. The queue has a
 * few {@link LiveClaim}s in the store's line, and turns their {@link Grant}s into {@link Hold}s, which the caller gets in a
 * {@link Handle}. A claim that is over becomes a {@link Departure}. Requests go over a {@link Link}. One {@link Guard}
 * protects them all, and one {@link TimerQueue} keeps their times.
 */
public final class LockEngine implements DistributedLock {
    private static final long WITHDRAWAL_WAIT = 250 * EngineState.MILLISECOND;

    private final EngineState engine;
    private final Inspector inspector;
    private final Supplier<Set<String>> heldByThisThread;
    private final AtomicBoolean stopping = new AtomicBoolean();

    private LockEngine(EngineState engine) {
        this.engine = engine;
        this.inspector = new Inspector(engine);
        this.heldByThisThread = () -> engine.guard.get(
                () -> Set.copyOf(engine.holds.of(Thread.currentThread()).keySet()));
    }

    public static DistributedLock start(LockBackend backend, Settings settings) {
        Environment environment =
                backend instanceof Environment.Source source ? source.newEnvironment() : new SystemEnvironment();
        LockEngine lock = new LockEngine(new EngineState(settings, environment, backend));
        try {
            if (settings.lazy()) {
                lock.engine.links.openLazily();
            } else {
                lock.engine.links.open();
            }
            return lock;
        } catch (LockException | IllegalArgumentException | UnsupportedOperationException | VirtualMachineError e) {
            lock.stop();
            throw e;
        } catch (Throwable e) {
            lock.stop();
            throw new LockStoreException("", "The store cannot be used: " + e, e);
        }
    }

    @Override
    public LockHandle acquire(LockRequest request, Duration timeout) {
        Call call = newCall(request, timeout, true);
        Optional<LockHandle> handle = await(call);
        if (handle.isEmpty()) {
            throw failureOf(call);
        }
        return handle.get();
    }

    @Override
    public Optional<LockHandle> tryAcquire(LockRequest request, Duration timeout) {
        Call call = newCall(request, timeout, true);
        Optional<LockHandle> handle = await(call);
        RuntimeException failure = handle.isEmpty() ? failureOf(call) : null;
        if (failure != null && !(failure instanceof LockTimeoutException)) {
            throw failure;
        }
        return handle;
    }

    @Override
    public CompletableFuture<LockHandle> acquireAsync(LockRequest request, Duration timeout) {
        CompletableFuture<LockHandle> result = new CompletableFuture<>();
        begin(newCall(request, timeout, false), result, () -> true);
        return result;
    }

    @Override
    public <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
            LockRequest request, Duration timeout, Function<? super LockHandle, ? extends CompletionStage<T>> work) {
        CompletableFuture<LockHandle> grant = new CompletableFuture<>();
        ScopedHold<T> scope = new ScopedHold<>(grant, Objects.requireNonNull(work, "work"));
        begin(newCall(request, timeout, false), grant, scope::proceed);
        return scope.result;
    }

    /** Begins an asynchronous call. It lasts until {@code result} is done and {@code receiver} has then returned true. */
    private void begin(Call call, CompletableFuture<LockHandle> result, BooleanSupplier receiver) {
        Runnable drive = () -> drive(call, result, receiver);
        call.noteSite();
        call.driveWith(drive);
        result.whenComplete((handle, failure) -> engine.guard.survive(drive));
        if (engine.guard.get(call::begin)) {
            result.completeExceptionally(call.failure()); // no grant comes without a request
        }
    }

    /** Blocks until the call is decided, and returns its handle if it has one. Nothing can throw once it has returned. */
    private Optional<LockHandle> await(Call call) {
        try {
            try {
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                boolean decided = engine.guard.get(call::begin);
                call.noteSite();
                while (!decided) {
                    engine.environment.await(call.signal(), call.wakeAt());
                    decided = engine.guard.get(call::poll);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                engine.guard.run(call::interrupt);
            }
            return Optional.ofNullable(call.handle());
        } catch (Throwable e) {
            call.abandoned = true;
            Ownership made = call.ownership;
            if (made != null) {
                made.abandoned = true;
            }
            engine.guard.lapse = e;
            engine.guard.alert();
            throw e;
        }
    }

    private RuntimeException failureOf(Call call) {
        RuntimeException failure = call.failure();
        if (failure instanceof LockTimeoutException) {
            // Where the bound leaves time, see the claims out, so that the caller's next step does not meet them.
            engine.awaitUninterruptibly(
                    engine.guard.get(call::whenWithdrawn),
                    TimerQueue.earlier(call.bound(), engine.now() + WITHDRAWAL_WAIT));
        }
        return failure;
    }

    /** Takes an asynchronous call one step on. It may run at any time, and more often than it has to. */
    private void drive(Call call, CompletableFuture<LockHandle> result, BooleanSupplier receiver) {
        if (result.isDone()) {
            LockHandle got = result.isCompletedExceptionally() ? null : result.join();
            if (receiver.getAsBoolean()) {
                engine.guard.run(() -> call.end(got));
            }
        } else if (engine.guard.get(call::poll)) {
            Handle handle = call.handle();
            if (handle == null) {
                result.completeExceptionally(call.failure());
            } else {
                result.complete(handle);
            }
        }
    }

    private Call newCall(LockRequest request, Duration timeout, boolean blocking) {
        long nanos = Checks.waitNanos("timeout", timeout);
        checkSupported(request);
        if (blocking && nanos > 0) {
            engine.environment.beforeWaiting(engine.settings.namespace(), request, heldByThisThread);
        }
        return new Call(engine, request, nanos, blocking);
    }

    @Override
    public void checkSupported(LockRequest request) {
        Arguments.present("request", request);
        Link link = engine.links.current();
        if (link != null) {
            link.store.checkSupported(request);
        }
    }

    @Override
    public void addListener(LockListener listener) {
        engine.events.addFirst(Arguments.present("listener", listener));
    }

    @Override
    public KeyStatus inspect(String key) {
        engine.calls.checkOpen(key);
        return inspector.inspect(key);
    }

    @Override
    public List<KeyStatus> list(String prefix, int limit) {
        engine.calls.checkOpen(prefix);
        return inspector.list(prefix, limit);
    }

    @Override
    public boolean forceRelease(String key, long token) {
        engine.calls.checkOpen(key);
        return inspector.forceRelease(key, token);
    }

    @Override
    public Optional<String> memo(String key) {
        engine.calls.checkOpen(key);
        return MemoCall.look(engine, key);
    }

    @Override
    public LockStats stats() {
        return engine.guard.get(() -> {
            Set<Hold> live = engine.holds.live();
            long oldest = live.isEmpty() ? 0 : engine.now() - live.iterator().next().since;
            return new LockStats(live.size(), engine.calls.waiting(), Duration.ofNanos(oldest));
        });
    }

    @Override
    public void close(Duration grace) {
        long graceEnd = engine.now() + Checks.waitNanos("grace", grace);
        boolean interrupted = false;
        try {
            engine.environment.await(engine.guard.get(this::failWaiters), graceEnd);
        } catch (InterruptedException e) {
            interrupted = true; // which ends the grace, but not the releases
        }
        List<Departure> departures = engine.guard.get(this::revokeHolds);
        engine.awaitUninterruptibly(
                Departures.whenDone(departures),
                engine.now() + engine.settings.storeTimeout().toNanos());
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
        engine.calls.close();
        return engine.holds.whenDrained();
    }

    private List<Departure> revokeHolds() {
        // Their departures are sent when the guard is left, and so after every one of them is marked lost.
        List.copyOf(engine.holds.live()).forEach(hold -> hold.revoke("the lock was closed", engine.now()));
        return engine.departures.all();
    }

    private void stop() {
        if (stopping.compareAndSet(false, true)) {
            try {
                closeAll(engine.guard.get(this::stopWork).iterator());
            } finally {
                engine.environment.close();
            }
        }
    }

    private List<Link> stopWork() {
        List<Link> links = engine.links.stop();
        // No alarm will ring again for a future that a throw has left open.
        engine.calls.wakeAll();
        engine.errands.hurry();
        return links;
    }

    private static void closeAll(Iterator<Link> links) {
        if (links.hasNext()) {
            try {
                links.next().closeStore();
            } finally {
                closeAll(links);
            }
        }
    }
}
