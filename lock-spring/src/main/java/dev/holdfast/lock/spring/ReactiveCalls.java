package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import io.micrometer.observation.Observation;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.transaction.NoTransactionException;
import org.springframework.transaction.reactive.TransactionSynchronization;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/**
 * Holds a lock for one subscription to a method's {@code Mono}, {@code Flux} or coroutine. Only this class needs Reactor.
 *
 * <p>A subscription can be cancelled while its grant is on the way. So the clean-up hangs on the grant's future, not on a
 * signal that Reactor may drop: either the cancel reaches the future first, and the lock withdraws the claim, or the
 * grant does, and the hold is left. The hold travels in the subscriber's context, where reactive transactions find it.
 */
final class ReactiveCalls {
    /** The context key under which Micrometer looks for the parent observation. */
    private static final String OBSERVATION = "micrometer.observation";

    private ReactiveCalls() {}

    static Object call(LockedMethod method, ProxyMethodInvocation invocation) {
        // A retry is a new subscription to this same publisher.
        AtomicReference<@Nullable FailedRun> lastFailure = new AtomicReference<>();
        return shape(method, Flux.deferContextual(context -> {
            LockCall call = method.callWith(invocation.getArguments());
            Observation observation = call.observation()
                    .parentObservation(context.getOrDefault(OBSERVATION, null))
                    .start();
            return Flux.defer(() -> subscription(method.returns(), call, observation, invocation, lastFailure))
                    .onErrorMap(failure -> {
                        observation.error(failure);
                        return failure;
                    })
                    .doFinally(signal -> observation.stop())
                    .contextWrite(inner -> inner.put(OBSERVATION, observation));
        }));
    }

    /** Is called inside the method's own transaction advice, where that transaction is the current one. */
    static Object guardOwnTransaction(LockedMethod method, @Nullable Object publisher) {
        return shape(method, Flux.deferContextual(context -> {
            Object returned = present(publisher);
            Publisher<?> values = switch (method.returns()) {
                case FLOW -> context.get(CoroutineHold.class).collect(returned);
                case SUSPENDING -> context.get(CoroutineHold.class).start((Publisher<?>) returned);
                default -> (Publisher<?>) returned;
            };
            return joinTransaction(context.get(ManagedHold.class)).thenMany(values);
        }));
    }

    private static Object shape(LockedMethod method, Flux<?> values) {
        // singleOrEmpty waits for completion, so a Mono's value is seen only after the release.
        return switch (method.returns()) {
            case MONO, SUSPENDING -> values.singleOrEmpty();
            case FLOW -> CoroutineHold.asFlow(values);
            default -> values;
        };
    }

    private static Flux<Object> subscription(
            ReturnKind kind,
            LockCall call,
            Observation observation,
            ProxyMethodInvocation invocation,
            AtomicReference<@Nullable FailedRun> lastFailure) {
        Acquisition acquisition = new Acquisition(call);
        CompletableFuture<LockHandle> grant = new CompletableFuture<>();
        CompletableFuture<ManagedHold> held = grant.thenApply(handle -> call.granted(handle, observation));
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        AtomicReference<Supplier<CompletableFuture<Boolean>>> stopped = new AtomicReference<>(() -> ended);
        CompletableFuture<Optional<LockLostException>> left = ended.thenCompose(
                        now -> Objects.requireNonNull(stopped.get()).get())
                .thenCompose(now -> held)
                .thenCompose(ManagedHold::leaveAsync);
        Mono<LockLostException> leave = Mono.defer(() -> {
            ended.complete(true);
            return Mono.fromFuture(left, true).flatMap(Mono::justOrEmpty);
        });
        return outcome(held)
                .onErrorResume(busy -> acquisition.skipped(), busy -> skip(call, lastFailure.get()))
                .publishOn(Schedulers.boundedElastic()) // the method may block, and the lock's own pool is small
                .flatMapMany(hold -> withFatalErrors(() -> checkOuterTransaction(call)
                                .then(joinTransaction(hold))
                                .thenMany(Flux.defer(() -> invoke(kind, hold, invocation, stopped::set)))
                                .doOnNext(value -> refuseDeferred(kind, value, call)))
                        .onErrorResume(failure -> {
                            lastFailure.set(FailedRun.of(call, hold, failure));
                            return leave.doOnNext(failure::addSuppressed).then(Mono.defer(() -> Mono.error(failure)));
                        })
                        .concatWith(leave.flatMap(Mono::error))
                        .contextWrite(context -> context.put(ManagedHold.class, hold)))
                .doFirst(() -> acquisition.takeInto(grant))
                .doFinally(signal -> {
                    grant.cancel(false);
                    ended.complete(true);
                });
    }

    /** Ends with nothing, unless that would hide the failure whose {@code holdAtLeast} is all that has the key. */
    private static Mono<ManagedHold> skip(LockCall call, @Nullable FailedRun last) {
        return last == null
                ? Mono.empty()
                : Mono.<ManagedHold>defer(() -> last.blocks(call) ? Mono.error(last.failure()) : Mono.empty())
                        .subscribeOn(Schedulers.boundedElastic());
    }

    /**
     * Reactor throws an {@code OutOfMemoryError} or a {@code LinkageError} past its subscribers, who then never end. This
     * makes a signal of it. {@code doOnError} and {@code then(Mono.error(e))} would throw it again, so neither may follow.
     */
    private static Flux<Object> withFatalErrors(Supplier<Flux<Object>> work) {
        Sinks.Empty<Object> fatal = Sinks.empty();
        return Flux.<Object>from(subscriber -> {
                    try {
                        work.get().subscribe(subscriber);
                    } catch (Throwable failure) {
                        fatal.tryEmitError(failure);
                    }
                })
                .takeUntilOther(fatal.asMono());
    }

    /** Carries a failure as a value, since Reactor logs an error that comes after its subscriber has cancelled. */
    private static <T> Mono<T> outcome(CompletableFuture<T> future) {
        return Mono.fromFuture(future.handle((value, failure) -> true), true).then(Mono.fromFuture(future, true));
    }

    /** For a coroutine, {@code stopped} is given the way to learn when that has stopped. */
    private static Flux<Object> invoke(
            ReturnKind kind,
            ManagedHold hold,
            ProxyMethodInvocation original,
            Consumer<Supplier<CompletableFuture<Boolean>>> stopped) {
        try {
            if (kind != ReturnKind.SUSPENDING && kind != ReturnKind.FLOW) {
                return Flux.from((Publisher<?>) proceed(hold, original.invocableClone()));
            }
            CoroutineHold element = new CoroutineHold(hold);
            stopped.accept(element::whenEnded);
            Publisher<?> values = kind == ReturnKind.FLOW
                    ? CoroutineHold.asPublisher(proceed(hold, original.invocableClone()))
                    : (Publisher<?>) proceed(hold, original.invocableClone(element.around(original.getArguments())));
            return Flux.<Object>from(values)
                    .contextWrite(Context.of(CoroutineHold.class, element).readOnly());
        } catch (Throwable failure) {
            return Flux.error(failure);
        }
    }

    @SuppressWarnings("NullAway") // it does not read the nullable bound of Work's result
    private static Object proceed(ManagedHold hold, MethodInvocation invocation) throws Throwable {
        // AspectJ advice further in looks for the invocation on the thread, and this is not the caller's.
        return present(CurrentLock.<@Nullable Object, Throwable>with(
                hold, held -> ExposeInvocationInterceptor.INSTANCE.invoke(invocation)));
    }

    private static void refuseDeferred(ReturnKind kind, Object value, LockCall call) {
        if (kind == ReturnKind.SUSPENDING) {
            LockInterceptor.plain(value, call);
        }
    }

    private static Object present(@Nullable Object returned) {
        return Objects.requireNonNull(returned, "the locked method returned null");
    }

    private static Mono<TransactionSynchronizationManager> transaction() {
        return TransactionSynchronizationManager.forCurrentTransaction()
                .onErrorComplete(NoTransactionException.class)
                .filter(current -> current.isSynchronizationActive() && current.isActualTransactionActive());
    }

    private static Mono<Void> checkOuterTransaction(LockCall call) {
        return transaction()
                .filter(current -> call.joinsTransaction())
                .doOnNext(current ->
                        EarlierReads.checkIsolation(current.getCurrentTransactionIsolationLevel(), call.warnings()))
                .then();
    }

    private static Mono<Void> joinTransaction(ManagedHold hold) {
        return transaction()
                .doOnNext(current -> {
                    Guard guard = new Guard(hold, !current.isCurrentTransactionReadOnly());
                    if (hold.tryJoin()) {
                        try {
                            current.registerSynchronization(guard);
                        } catch (Throwable failure) {
                            hold.leaveAsync();
                            throw failure;
                        }
                    }
                })
                .then();
    }

    /** The reactive counterpart of {@link TransactionGuard}. */
    private static final class Guard implements TransactionSynchronization {
        private final ManagedHold hold;
        private final boolean writes;

        Guard(ManagedHold hold, boolean writes) {
            this.hold = hold;
            this.writes = writes;
        }

        @Override
        public Mono<Void> beforeCommit(boolean readOnly) {
            return Mono.fromRunnable(hold::ensureHeld);
        }

        @Override
        public Mono<Void> afterCompletion(int status) {
            return Mono.defer(() -> {
                if (status == STATUS_COMMITTED && writes) {
                    hold.markCommitted();
                }
                return Mono.fromFuture(hold.leaveAsync(), true).then();
            });
        }
    }
}
