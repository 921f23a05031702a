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

/** Runs a {@link WithLock} method in the way that its return type needs. */
final class LockInterceptor implements MethodInterceptor {
    private final Supplier<LockedMethods> methods;

    LockInterceptor(Supplier<LockedMethods> methods) {
        this.methods = methods;
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        LockedMethod method = methods.get().get(invocation);
        if (method.returns().isReactive()) {
            return ReactiveCalls.call(method, (ProxyMethodInvocation) invocation);
        }
        return attempt(method, method.callWith(invocation.getArguments()), (ProxyMethodInvocation) invocation);
    }

    @SuppressWarnings("NullAway") // it does not read the nullable bound of Work's result
    private static @Nullable Object attempt(LockedMethod method, LockCall call, ProxyMethodInvocation invocation)
            throws Throwable {
        boolean future = method.returns() == ReturnKind.FUTURE;
        Thread caller = Thread.currentThread();
        AtomicReference<@Nullable ManagedHold> granted = new AtomicReference<>();
        LockTemplate.Work<@Nullable Object, Throwable> work = held -> {
            granted.set((ManagedHold) held);
            return future ? invocation.proceed() : plain(invocation.proceed(), call);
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
    private static @Nullable Object plain(@Nullable Object result, LockCall call) {
        if (result != null && ReturnKind.isDeferred(result.getClass())) {
            throw new IllegalStateException("@WithLock on " + call.name() + ": it returned a "
                    + result.getClass().getName()
                    + ", whose work outlasts the lock. Declare a future, a Mono or a Flux");
        }
        return result;
    }
}
