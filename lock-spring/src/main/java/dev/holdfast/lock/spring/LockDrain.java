package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;

/**
 * Drains the context's locks at the right point of a shutdown, side by side, so that all share one grace. A context that
 * only stops may start again, so it drains just the starter's locks, which can be built anew.
 *
 * <p>Phases stop from the highest down: web servers and listener containers, then schedulers and executors at {@code
 * Integer.MAX_VALUE / 2}, then this, then connection factories at 0. Pools and clients are destroyed after all phases.
 */
final class LockDrain implements SmartLifecycle, ApplicationListener<ContextClosedEvent> {
    private static final int PHASE = 1_000;

    private final ApplicationContext context;
    private final ContextLocks locks;
    private final Duration grace;
    private volatile boolean running;
    private volatile boolean closing;

    LockDrain(ApplicationContext context, ContextLocks locks, Duration grace) {
        this.context = context;
        this.locks = locks;
        this.grace = grace;
    }

    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        if (event.getApplicationContext().equals(context)) { // the events of child contexts come here too
            closing = true;
        }
    }

    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    @Override
    public void start() {
        for (DistributedLock lock : ownLocks()) { // this makes the default lock under lazy initialization too
            if (lock instanceof RestartableLock restartable) {
                restartable.start();
            }
        }
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        if (closing) {
            drain(lock -> lock.close(grace));
            return;
        }
        drain(lock -> {
            if (lock instanceof RestartableLock restartable) {
                restartable.stop(grace);
            }
        });
        for (LockBackend backend :
                context.getBeansOfType(LockBackend.class, false, false).values()) {
            if (backend instanceof PooledBackend pooled) {
                pooled.close();
            }
        }
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return PHASE;
    }

    /** Leaves out a parent context's, which outlive this one. */
    private List<DistributedLock> ownLocks() {
        return locks.inUse().entrySet().stream()
                .filter(lock -> context.containsLocalBean(lock.getKey()))
                .map(Map.Entry::getValue)
                .distinct()
                .toList();
    }

    /** Drains the first lock on this thread, whose interrupt therefore still ends the grace of a single lock. */
    private void drain(Consumer<DistributedLock> end) {
        List<DistributedLock> all = ownLocks();
        try (Threads threads = new Threads("drain")) {
            List<CompletableFuture<Void>> others = all.stream()
                    .skip(1)
                    .map(lock -> CompletableFuture.runAsync(() -> end.accept(lock), threads::run))
                    .toList();
            try {
                all.stream().findFirst().ifPresent(end);
            } finally {
                CompletableFuture.allOf(others.toArray(CompletableFuture<?>[]::new))
                        .join();
            }
        }
    }
}
