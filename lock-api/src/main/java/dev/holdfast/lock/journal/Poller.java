package dev.holdfast.lock.journal;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads the rows of the keys that this client waits for, many to a call, and only those that changed. */
final class Poller {
    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
    private static final long NANOS_AFTER_FAILURE = 100_000_000;

    private final JournalStore store;
    private List<Watches.Due> due = List.of();
    private long resumeAt;

    Poller(JournalStore store) {
        this.store = store;
        this.resumeAt = store.runner.nanoTime();
    }

    Step next() {
        long rest = resumeAt - store.runner.nanoTime();
        if (rest <= 0 && due.isEmpty()) {
            rest = store.watches.nanosUntilDue();
            List<Claim> renewing = new ArrayList<>(0);
            due = rest <= 0 ? store.watches.takeDue(store.outbox::isSending, renewing) : due;
            renewing.forEach(Claim::recheck);
        }
        if (rest > 0 || due.isEmpty()) {
            return new Step.Rest(rest);
        }
        Map<String, String> keys = new HashMap<>();
        Map<String, Long> versions = new HashMap<>();
        for (Watches.Due one : due.subList(0, Math.min(due.size(), Journal.BATCH))) {
            keys.put(one.id(), one.key());
            versions.put(one.id(), one.version());
        }
        due = due.size() == keys.size() ? List.of() : due.subList(keys.size(), due.size());
        long sentAt = store.runner.nanoTime();
        return new Step.Trip<>(
                () -> store.journal.changed(versions, store.settings.patience()),
                rows -> {
                    store.watches.timed(false, store.runner.nanoTime() - sentAt);
                    rows.forEach(row -> wake(Objects.requireNonNull(keys.get(row.id())), row));
                },
                this::failed);
    }

    private void wake(String key, Journal.Row row) {
        Replay replay;
        try {
            replay = Replay.of(row);
        } catch (IllegalStateException unreadable) {
            LOG.debug("A row is skipped. Its waiters' heartbeats report it", unreadable);
            return;
        }
        store.watches.saw(key, row.version(), replay.line).forEach(Claim::recheck);
    }

    private void failed(Throwable failure) {
        due = List.of();
        resumeAt = store.runner.nanoTime() + NANOS_AFTER_FAILURE;
        LOG.debug("A poll failed. The waiters' heartbeats report what lasts", failure);
    }
}
