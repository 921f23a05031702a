package dev.holdfast.lock.chaos;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;

/**
 * A client with no relay, whose own thread records what the store says is held. That is how orphans are found. It also
 * records when the store was slow to answer.
 */
final class Inspector implements AutoCloseable {
    private static final long SLOW = 250_000_000;

    private final Journal journal;
    private final boolean inspects;
    private final Backends backends;
    private final DistributedLock lock;
    private final Thread thread = new Thread(this::watch, "inspector");
    private volatile boolean closing;

    Inspector(Options options, Servers servers, Journal journal) {
        SetUp setUp = options.setUp();
        this.journal = journal;
        this.inspects = setUp.canBeInspected();
        this.backends = new Backends(setUp, servers.address(0, IntUnaryOperator.identity()), false);
        this.lock = Waits.value("the inspector to start", backends.builder("inspector")::build);
        thread.setDaemon(true);
        if (inspects) {
            thread.start();
        }
    }

    /** Gives the claims of resting workers their time to go, and records any that stay. */
    void expectEmptyStore() {
        long due = journal.now() + Rules.LONG_LEASE.plus(Rules.SLACK).toNanos();
        Waits.until("the store to say what is left", () -> {
            boolean late = journal.now() > due;
            List<String> left = claimsLeft();
            if (late) {
                left.forEach(claim -> journal.write("leftover", claim));
            }
            return late || left.isEmpty();
        });
    }

    @Override
    public void close() {
        closing = true;
        Waits.atMost(Rules.RESUME_LIMIT, () -> !thread.isAlive());
        lock.close();
        backends.close();
    }

    private List<String> claimsLeft() {
        List<String> left = new ArrayList<>();
        for (String key : Rules.KEYS) {
            if (inspects) {
                KeyStatus status = lock.inspect(key);
                status.holders().forEach(claim -> left.add(key + " is held by " + claim.owner()));
                status.waiters().forEach(claim -> left.add(key + " is awaited by " + claim.owner()));
            } else {
                lock.tryAcquire(key).ifPresentOrElse(LockHandle::release, () -> left.add(key + " is held"));
            }
        }
        return left;
    }

    private void watch() {
        for (int i = 0; !closing; i++) {
            String key = Rules.KEYS.get(i % Rules.KEYS.size());
            long askedAt = journal.now();
            try {
                for (ClaimInfo holder : lock.inspect(key).holders()) {
                    journal.writeAt(askedAt, "seen", key, holder.token(), journal.now(), holder.owner());
                }
                if (journal.now() - askedAt > SLOW) {
                    journal.write("paused", History.STORE, askedAt);
                }
            } catch (LockStoreException away) {
                journal.write("unseen", key);
            } catch (RuntimeException e) {
                journal.write("error", "inspector", e);
            }
            Waits.millis(100);
        }
    }
}
