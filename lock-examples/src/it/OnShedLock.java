package check;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.shedlock.HoldfastLockProvider;
import java.time.Duration;
import java.time.Instant;
import net.javacrumbs.shedlock.core.LockConfiguration;

public class OnShedLock implements Runnable {
    @Override
    public void run() {
        try (DistributedLock lock = DistributedLock.inMemory()) {
            var terms = new LockConfiguration(Instant.now(), "report", Duration.ofHours(1), Duration.ofHours(1));
            HoldfastLockProvider.of(lock).lock(terms).orElseThrow().unlock();
            if (HoldfastLockProvider.of(lock).lock(terms).isPresent()) {
                throw new AssertionError("a second run within lockAtLeastFor");
            }
        }
    }
}
