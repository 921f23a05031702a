package dev.holdfast.lock.benchmarks;

import com.mongodb.client.MongoClients;
import java.time.Duration;
import java.time.Instant;
import net.javacrumbs.shedlock.core.LockConfiguration;
import net.javacrumbs.shedlock.core.LockProvider;
import net.javacrumbs.shedlock.core.SimpleLock;
import net.javacrumbs.shedlock.provider.mongo.MongoLockProvider;

/** ShedLock's provider for MongoDB. It cannot wait, so it runs on free keys alone. */
final class ShedLockPeer {
    private ShedLockPeer() {}

    static Client open(Address address, Parts parts) {
        LockProvider provider = new MongoLockProvider(
                parts.add(MongoClients.create(address.url())).getDatabase("holdfast"));
        return key -> {
            SimpleLock lock = provider.lock(
                            new LockConfiguration(Instant.now(), key, Duration.ofSeconds(30), Duration.ZERO))
                    .orElseThrow();
            return lock::unlock;
        };
    }
}
