package dev.holdfast.lock.spring;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockException;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStats;
import java.util.LinkedHashMap;
import java.util.Map;

/** The answer to one real question to the store, in terms that Boot 3 and Boot 4 can both report. */
record StoreHealth(String status, Map<String, Object> details) {
    private static final String KEY = "holdfast:health";

    /** Has the default lock's details and, if there are several locks, each under its name. It is down if any is. */
    static StoreHealth of(ContextLocks locks) {
        Map<String, Object> details = new LinkedHashMap<>();
        Map<String, Object> byName = new LinkedHashMap<>();
        String status = "UP";
        for (Map.Entry<String, DistributedLock> lock : locks.inUse().entrySet()) {
            StoreHealth one = of(lock.getValue());
            byName.put(lock.getKey(), Map.of("status", one.status, "details", one.details));
            if (lock.getKey().equals(locks.defaultName())) {
                details.putAll(one.details);
            }
            if (!one.status.equals("UP")) {
                status = one.status;
            }
        }
        if (locks.areSeveral()) {
            details.put("locks", byName);
        }
        return new StoreHealth(status, details);
    }

    static StoreHealth of(DistributedLock lock) {
        LockStats stats = lock.stats();
        Map<String, Object> details = new LinkedHashMap<>();
        details.put("holds", stats.holds());
        details.put("waiters", stats.waiters());
        details.put("oldestHoldMillis", stats.oldestHold().toMillis());
        try {
            ask(lock);
            return new StoreHealth("UP", details);
        } catch (LockException | IllegalStateException e) {
            details.put("error", String.valueOf(e.getMessage()));
            return new StoreHealth("DOWN", details);
        }
    }

    private static void ask(DistributedLock lock) {
        try {
            lock.inspect(KEY);
        } catch (UnsupportedOperationException forUpdate) {
            lock.tryAcquire(KEY).ifPresent(LockHandle::release); // "busy" is an answer too
        }
    }
}
