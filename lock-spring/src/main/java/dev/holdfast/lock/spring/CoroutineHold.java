package dev.holdfast.lock.spring;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import kotlin.Unit;
import kotlin.coroutines.AbstractCoroutineContextElement;
import kotlin.coroutines.Continuation;
import kotlin.coroutines.CoroutineContext;
import kotlinx.coroutines.Job;
import kotlinx.coroutines.ThreadContextElement;
import kotlinx.coroutines.flow.Flow;
import kotlinx.coroutines.flow.FlowKt;
import kotlinx.coroutines.reactive.ReactiveFlowKt;
import kotlinx.coroutines.reactor.ReactorFlowKt;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;

/**
 * A locked method's hold in its coroutine's context. It makes that the {@link CurrentLock} on whichever thread the coroutine
 * runs. Only this class needs Kotlin.
 *
 * <p>A cancelled coroutine goes on until it next suspends, and then runs its {@code finally} blocks, but its subscriber hears
 * nothing of that. So this learns of the coroutine when it first runs, and tells when it has really ended.
 */
final class CoroutineHold extends AbstractCoroutineContextElement implements ThreadContextElement<Boolean> {
    private final ManagedHold hold;
    private CompletableFuture<Boolean> ended = CompletableFuture.completedFuture(true);

    /** Each has a key of its own, so that an inner method's hold joins an outer one's. */
    CoroutineHold(ManagedHold hold) {
        super(new CoroutineContext.Key<CoroutineHold>() {});
        this.hold = hold;
    }

    static Object asFlow(Publisher<?> values) {
        return ReactiveFlowKt.asFlow(values);
    }

    static Publisher<?> asPublisher(Object flow) {
        return ReactorFlowKt.asFlux((Flow<?>) flow);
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

    Object around(Object flow) {
        return FlowKt.flowOn((Flow<?>) flow, this);
    }

    /** Is asked once the subscription is over. A coroutine that has not run by then finds itself cancelled. */
    synchronized CompletableFuture<Boolean> whenEnded() {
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
