package dev.holdfast.lock.spring;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;

/**
 * A locked method's hold in its coroutine's context. It makes that the {@link CurrentLock} on whichever thread the coroutine
 * runs. Only this class needs Kotlin.
 *
 * <p>A cancelled coroutine goes on until it next suspends, and then runs its {@code finally} blocks, but its subscriber hears
 * nothing of that. So this learns of the coroutine when it first runs, and tells when it has really ended.
 */
final class CoroutineHold extends AbstractCoroutineContextElement implements ThreadContextElement<Boolean> {
    /** Stands for a flow's null, which a publisher may not emit. */
    private enum Null {
        VALUE
    }

    private final ManagedHold hold;
    private CompletableFuture<Boolean> ended = CompletableFuture.completedFuture(true);
    private volatile CompletableFuture<Boolean> started = ended;
    private volatile boolean over;

    /** Each has a key of its own, so that an inner method's hold joins an outer one's. */
    CoroutineHold(ManagedHold hold) {
        super(new CoroutineContext.Key<CoroutineHold>() {});
        this.hold = hold;
    }

    static Object asFlow(Publisher<?> values) {
        return map(ReactiveFlowKt.asFlow(values), value -> value instanceof Null ? null : value);
    }

    static Publisher<?> asPublisher(Object flow) {
        return ReactorFlowKt.asFlux(withoutNulls(flow));
    }

    private static Flow<Object> withoutNulls(Object flow) {
        return map((Flow<?>) flow, value -> value == null ? Null.VALUE : value);
    }

    @SuppressWarnings("NullAway") // a flow's element may be null
    private static Flow<Object> map(Flow<?> flow, UnaryOperator<@Nullable Object> change) {
        return (collector, done) -> flow.collect((value, next) -> collector.emit(change.apply(value), next), done);
    }

    /** Returns a suspending function's arguments, with this in the context of the last. Spring reads nothing else of that. */
    @Nullable
    Object[] around(@Nullable Object[] arguments) {
        @Nullable Object[] changed = arguments.clone();
        Continuation<?> caller = (Continuation<?>) Objects.requireNonNull(changed[changed.length - 1]);
        changed[changed.length - 1] = new Continuation<Object>() {
            @Override
            public CoroutineContext getContext() {
                return caller.getContext().plus(CoroutineHold.this);
            }

            @Override
            public void resumeWith(Object result) {
                throw new IllegalStateException("A locked function's result must come through its publisher");
            }
        };
        return changed;
    }

    /**
     * Collects a method's own flow in a coroutine that has this. It must be the innermost bridge, since each has a coroutine
     * of its own, and passes a cancellation on only later.
     */
    Publisher<?> collect(Object flow) {
        Flow<Object> values = withoutNulls(flow);
        Flow<Object> unlessOver = (collector, done) -> over ? Unit.INSTANCE : values.collect(collector, done);
        return ReactorFlowKt.asFlux(unlessOver, this);
    }

    /**
     * Starts a suspending function. With no dispatcher it begins inside the subscription, and looks for a cancellation before
     * this learns of it. So the hold has to outlast that call.
     */
    Publisher<?> start(Publisher<?> function) {
        return subscriber -> {
            CompletableFuture<Boolean> start = new CompletableFuture<>();
            started = start;
            try {
                (over ? Flux.empty() : function).subscribe(subscriber);
            } finally {
                start.complete(true);
            }
        };
    }

    /** Is asked once the subscription is over. A coroutine that has not started by then never runs the method's code. */
    CompletableFuture<Boolean> whenEnded() {
        over = true;
        return started.thenCompose(now -> followed());
    }

    private synchronized CompletableFuture<Boolean> followed() {
        return ended;
    }

    @Override
    public Boolean updateThreadContext(CoroutineContext context) {
        follow(context.get(Job.Key));
        CurrentLock.enter(hold);
        return true;
    }

    @Override
    public void restoreThreadContext(CoroutineContext context, Boolean unused) {
        CurrentLock.exit(hold);
    }

    /** While one runs, any other is its child. */
    private synchronized void follow(@Nullable Job job) {
        if (job != null && ended.isDone()) {
            CompletableFuture<Boolean> end = new CompletableFuture<>();
            ended = end;
            job.invokeOnCompletion(failure -> {
                end.complete(true);
                return Unit.INSTANCE;
            });
        }
    }
}
