package dev.holdfast.lock.mongodb;

import static dev.holdfast.lock.LockRequest.exclusive;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("scale")
class ManyHoldsTest extends Bench {

    @Test
    void tenThousandHoldsLastThreeLeases() throws InterruptedException {
        Duration lease = Duration.ofSeconds(15);
        DistributedLock lock = closeLater(DistributedLock.builder(MongoBackend.of(database))
                .lease(lease)
                .storeTimeout(WAIT)
                .build());
        List<LockHandle> holds =
                IntStream.range(0, 10_000)
                        .mapToObj(i -> lock.acquireAsync(exclusive("key" + i), WAIT))
                        .toList()
                        .stream()
                        .map(CompletableFuture::join)
                        .toList();

        for (long end = System.nanoTime() + lease.toNanos() * 3; System.nanoTime() - end < 0; Thread.sleep(500)) {
            holds.forEach(LockHandle::ensureHeld);
        }

        assertThat(holds.stream().map(LockHandle::releaseAsync).toList())
                .allMatch(released -> released.toCompletableFuture().join());
    }
}
