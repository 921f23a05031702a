package dev.holdfast.lock.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RateLimitTest {
    private final AtomicInteger sent = new AtomicInteger();

    @Test
    void instancesTogetherSendTenASecond() {
        try (FakeLockStore store = new FakeLockStore()) {
            List<DistributedLock> instances = List.of(store.newClient(), store.newClient());
            for (int tenth = 0; tenth < 50; tenth++) {
                for (int i = 0; i < 20; i++) {
                    RateLimit.send(instances.get(i % 2), Duration.ZERO, sent::incrementAndGet);
                }
                assertThat(sent).hasValue(10 * (1 + tenth / 10));
                store.advance(Duration.ofMillis(101));
            }
        }
    }
}
