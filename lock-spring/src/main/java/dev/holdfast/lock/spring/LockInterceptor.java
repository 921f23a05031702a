package dev.holdfast.lock.spring;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** Runs a {@link WithLock} or {@link OncePerTick} method in the way that its return type needs. */
final class LockInterceptor implements MethodInterceptor {
    private final Supplier<LockedMethods> methods;

    LockInterceptor(Supplier<LockedMethods> methods) {
        this.methods = methods;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        LockedMethod method = methods.get().get(invocation);
        TickRunner ticks = method.ticks();
        if (ticks != null) {
            ProxyMethodInvocation original = (ProxyMethodInvocation) invocation;
            ticks.call(original, () -> inTick(method, (ProxyMethodInvocation) original.invocableClone()));
            return null;
        }
        if (method.returns().isReactive()) {
            return ReactiveCalls.call(method, (ProxyMethodInvocation) invocation);
        }
        return attempt(method, method.callWith(invocation.getArguments()), (ProxyMethodInvocation) invocation);
    }

    /** It may run on a stand-by's thread, so the invocation is exposed again for the aspects inside. */
    private static void inTick(LockedMethod method, ProxyMethodInvocation invocation) throws Throwable {
        if (method.hasKeys()) {
            attempt(method, method.callWith(invocation.getArguments()), invocation);
        } else {
            ExposeInvocationInterceptor.INSTANCE.invoke(invocation);
        }
    }

    @SuppressWarnings("NullAway") // it does not read the nullable bound of Work's result
    private static @Nullable Object attempt(LockedMethod method, LockCall call, ProxyMethodInvocation invocation)
            throws Throwable {
        boolean future = method.returns() == ReturnKind.FUTURE;
        Thread caller = Thread.currentThread();
        AtomicReference<@Nullable ManagedHold> granted = new AtomicReference<>();
        LockTemplate.Work<@Nullable Object, Throwable> work = held -> {
            granted.set((ManagedHold) held);
            return future ? invocation.proceed() : plain(ExposeInvocationInterceptor.INSTANCE.invoke(invocation), call);
        };
        BlockingCalls.Skip<@Nullable Object, Throwable> skip =
                () -> method.failedRuns().makeWay(invocation, call)
                        ? attempt(method, call, invocation)
                        : nothing(method, invocation);
        Consumer<Throwable> failed = failure -> {
            ManagedHold hold = granted.get();
            if (hold != null) {
                method.failedRuns().add(invocation, caller, call, hold, failure);
            }
        };
        if (future) {
            return FutureCalls.call(call, work, skip, failed);
        }
        try {
            return BlockingCalls.call(call, work, skip);
        } catch (Throwable failure) {
            failed.accept(failure);
            throw failure;
        }
    }

    private static @Nullable Object nothing(LockedMethod method, MethodInvocation invocation) {
        if (method.returns() == ReturnKind.FUTURE) {
            return CompletableFuture.completedFuture(null);
        }
        return invocation.getMethod().getReturnType() == Optional.class ? Optional.empty() : null;
    }

    /** Catches what start-up cannot: a deferred result behind {@code Object} or a type variable. */
    static @Nullable Object plain(@Nullable Object result, LockCall call) {
        if (result != null && ReturnKind.isDeferred(result.getClass())) {
            throw new IllegalStateException("@WithLock on " + call.name() + ": it returned a "
                    + result.getClass().getName()
                    + ", whose work outlasts the lock. Declare a future, a Mono or a Flux");
        }
        return result;
    }
}
