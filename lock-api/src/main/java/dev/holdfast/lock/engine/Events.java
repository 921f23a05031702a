package dev.holdfast.lock.engine;

import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockListener;
import dev.holdfast.lock.LockRequest;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries events to the listeners in the order in which they happened, off the engine's own threads. */
final class Events {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);

    private final List<LockListener> listeners;
    private final Executor executor;

    Events(List<LockListener> listeners, Executor executor) {
        this.listeners = new CopyOnWriteArrayList<>(listeners);
        this.executor = executor;
    }

    void addFirst(LockListener listener) {
        listeners.add(0, listener);
    }

    /** Is called under the guard, which gives the order. The executor only queues, or drops. */
    void emit(LockEvent.Kind kind, LockRequest request, long waited, long held, @Nullable LockException failure) {
        if (!listeners.isEmpty()) {
            executor.execute(() ->
                    deliver(new LockEvent(kind, request, Duration.ofNanos(waited), Duration.ofNanos(held), failure)));
        }
    }

    private void deliver(LockEvent event) {
        for (LockListener listener : listeners) {
            try {
                listener.onEvent(event);
            } catch (Throwable e) {
                LOG.warn("A lock listener failed on {} of {}", event.kind(), event.request(), e);
            }
        }
    }
}
