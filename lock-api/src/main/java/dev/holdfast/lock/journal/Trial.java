package dev.holdfast.lock.journal;

import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** Takes, renews and releases a lock with the writes of real ones, on keys that nobody else has. */
final class Trial {
    private static final Duration LEASE = Duration.ofMinutes(1);
    private static final int ATTEMPTS = 10;

    private final Journal journal;
    private final StoreSettings settings;
    private final Duration timeout;
    private final List<Journal.Key> keys;
    private final Map<String, Snapshot> snapshots = new HashMap<>();

    Trial(Journal journal, String namespace, Duration timeout) {
        this.journal = journal;
        this.settings = new StoreSettings(namespace, "trial", LEASE, LEASE, LEASE, false);
        this.timeout = timeout;
        this.keys = Stream.generate(() -> Journal.Key.of(namespace, "holdfast-trial-" + UUID.randomUUID()))
                .limit(2)
                .sorted(Comparator.comparing(Journal.Key::id))
                .toList();
    }

    void run() {
        try {
            try {
                lockAndRelease();
            } finally {
                journal.endTrial(keys, timeout); // what it finds explains a failure best
            }
        } catch (Exception e) {
            throw new LockStoreException("", "A trial lock on " + journal.name() + " failed: " + e.getMessage(), e);
        }
    }

    /** The second write folds the first, so the holder must also survive being stored in {@code claims}. */
    private void lockAndRelease() throws Exception {
        Claim holder = RowFormat.trial("trial.1");
        List<Object> joined = write(keys, "a", RowFormat.join(holder, settings), false);
        String second = RowFormat.renew(holder, settings) + RowFormat.join(RowFormat.trial("trial.2"), settings);
        List<Object> renewed = write(keys, "b", second, false);
        require(
                joined.get(0) instanceof Standing.Granted
                        && renewed.get(0).equals(joined.get(0))
                        && renewed.get(1) instanceof Standing.Busy,
                "the store did not keep the first holder, so a key could have two");
        for (Journal.Key alone : keys) {
            write(List.of(alone), "c", RowFormat.leave(holder, true), true);
        }
    }

    private List<Object> write(List<Journal.Key> written, String write, String records, boolean frees)
            throws Exception {
        List<Journal.Append> appends = written.stream()
                .map(key -> {
                    Snapshot snapshot = snapshots.getOrDefault(key.id(), Snapshot.NONE);
                    String text = records + RowFormat.seal(write);
                    return new Journal.Append(key, 0, frees, snapshot.base(), snapshot.claims(), text);
                })
                .toList();
        snapshots.clear();
        List<Object> answers = List.of();
        for (Journal.Row row : append(new Journal.Write(appends, !frees, timeout, timeout))) {
            Replay replay = Replay.of(row, write);
            List<Object> found = replay.answers();
            if (found != null) {
                answers = found;
                snapshots.put(row.id(), replay.snapshot());
            }
        }
        require(
                written.stream().allMatch(key -> snapshots.containsKey(key.id())),
                "a row did not show what had just been written to it. " + Writer.READ_FROM_THE_PRIMARY);
        return answers;
    }

    private List<Journal.Row> append(Journal.Write write) throws Exception {
        for (int attempt = 1; ; attempt++) {
            try {
                return journal.append(write);
            } catch (Journal.Contended e) {
                if (attempt == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new RefusedException(otherwise, null);
        }
    }
}
