package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockListener;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.context.ApplicationEventPublisher;

/**
 * Listens to every lock bean, whoever made it, and passes its events on with the bean's name. Losses are published.
 *
 * <p>An event can arrive twice: the application may also have given {@link #byHand()} to the lock's builder, or have one
 * lock under two names. A lock calls its listeners in turn on one thread, so remembering that thread's last event is enough
 * to pass each on once.
 */
final class LockEvents implements BeanPostProcessor {
    private static final Logger LOG = LoggerFactory.getLogger(LockEvents.class);

    @SuppressWarnings("ThreadLocalUsage") // a lock that two contexts share is counted in each
    private final ThreadLocal<@Nullable LockEvent> last = new ThreadLocal<>();

    private final ApplicationEventPublisher publisher;
    private final ContextLocks locks;
    private final List<BiConsumer<String, LockEvent>> subscribers = new CopyOnWriteArrayList<>();

    LockEvents(ApplicationEventPublisher publisher, ContextLocks locks) {
        this.publisher = publisher;
        this.locks = locks;
    }

    void subscribe(BiConsumer<String, LockEvent> subscriber) {
        subscribers.add(subscriber);
    }

    /** Returns a listener that counts what it alone hears as the default lock's. */
    LockListener byHand() {
        String name = Objects.requireNonNullElse(locks.defaultName(), "");
        return event -> pass(name, event);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof DistributedLock lock && locks.names().contains(name)) {
            try {
                lock.addListener(event -> pass(name, event));
            } catch (UnsupportedOperationException e) {
                LOG.info("The lock {} has meters and loss events only if it was given the LockListener beans", name);
            }
        }
        return bean;
    }

    @SuppressWarnings("ReferenceEquality") // two events can be equal
    private void pass(String lock, LockEvent event) {
        if (last.get() == event) {
            return;
        }
        last.set(event);
        subscribers.forEach(subscriber -> subscriber.accept(lock, event));
        if (event.kind() == LockEvent.Kind.LOST) {
            publisher.publishEvent(event);
        }
    }
}
