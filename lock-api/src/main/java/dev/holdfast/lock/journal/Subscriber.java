package dev.holdfast.lock.journal;

import dev.holdfast.lock.spi.Journal;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the {@link Watches} of freed keys. It subscribes only while they have a use for it, and a little longer. */
final class Subscriber {
    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
    private static final long LINGER = TimeUnit.SECONDS.toNanos(3);
    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LONGEST_PAUSE = TimeUnit.MINUTES.toNanos(1);

    private final JournalStore store;
    private final Journal.WakeUps wakeUps;
    private boolean open;
    private long resumeAt;
    private long pause = FIRST_PAUSE;

    Subscriber(JournalStore store, Journal.WakeUps wakeUps) {
        this.store = store;
        this.wakeUps = wakeUps;
        this.resumeAt = store.runner.nanoTime();
    }

    Step next() {
        long rest = resumeAt - store.runner.nanoTime();
        if (rest <= 0 && store.watches.wasUsedWithin(LINGER)) {
            open = true;
            return new Step.Trip<>(() -> wakeUps.await(store.settings.patience()), this::heard, this::failed);
        }
        if (!open) {
            return rest > 0 ? new Step.Rest(rest) : Step.IDLE;
        }
        open = false;
        store.watches.unsubscribed();
        return new Step.Trip<>(this::unsubscribe, done -> {}, this::failed);
    }

    private boolean unsubscribe() {
        wakeUps.pause();
        return true;
    }

    private void heard(Set<String> freed) {
        pause = FIRST_PAUSE;
        store.watches.heard(freed);
    }

    private void failed(Throwable failure) {
        resumeAt = store.runner.nanoTime() + pause;
        pause = Math.min(LONGEST_PAUSE, 2 * pause);
        LOG.debug("Waiters poll until the store tells of freed keys again", failure);
    }
}
