package dev.holdfast.lock.engine;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Tasks that complete a user's future on a pool. Each is kept until it has run to its end, so it may run twice. */
final class Errands {
    private final EngineState engine;
    private Set<Errand> open = new LinkedHashSet<>();

    Errands(EngineState engine) {
        this.engine = engine;
    }

    /** Runs {@code task} on {@code pool} once {@code signal} is complete, or at the deadline. */
    void add(CompletableFuture<?> signal, long deadline, Executor pool, Runnable task) {
        Errand errand = new Errand(signal, deadline, pool, task);
        open.add(errand);
        if (!signal.isDone()) {
            engine.timers.set(errand, deadline);
        }
        engine.guard.after(() -> signal.thenRun(() -> engine.guard.survive(errand::dispatch)));
    }

    /** Hands each to its pool now. */
    void hurry() {
        open.forEach(errand -> engine.guard.after(errand::dispatch));
    }

    void repair(long resumeAt) {
        open = new LinkedHashSet<>(open.stream().filter(errand -> !errand.done).toList());
        open.forEach(errand -> engine.timers.set(errand, errand.signal.isDone() ? resumeAt : errand.deadline));
    }

    private final class Errand extends TimerQueue.Item {
        final CompletableFuture<?> signal;
        final long deadline;
        final Executor pool;
        final Runnable task;
        volatile boolean done;

        Errand(CompletableFuture<?> signal, long deadline, Executor pool, Runnable task) {
            this.signal = signal;
            this.deadline = deadline;
            this.pool = pool;
            this.task = task;
        }

        @Override
        void fire(long now) {
            engine.guard.after(this::dispatch);
        }

        void dispatch() {
            Runnable run = this::run;
            pool.execute(() -> engine.guard.survive(run));
        }

        private void run() {
            if (!done) {
                task.run();
                done = true;
            }
            engine.guard.run(() -> {
                open.remove(this);
                engine.timers.cancel(this);
            });
        }
    }
}
