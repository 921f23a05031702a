package dev.holdfast.lock.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.testkit.fake.FakeLockStore;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ShardsTest {
    private static final List<String> KEYS =
            IntStream.range(0, 12).mapToObj(i -> "shard:" + i).toList();

    @Test
    void keysFollowInstancesThatComeAndCrash() {
        try (FakeLockStore store = new FakeLockStore()) {
            DistributedLock doomed = store.newClient();
            Shards a = new Shards(doomed, KEYS);
            Shards b = new Shards(store.newClient(), KEYS);
            Shards c = new Shards(store.newClient(), KEYS);
            assertThat(a.rebalance()).hasSize(12);

            Stream.of(b, c, a).forEach(Shards::rebalance);
            assertSpread(4, a, b, c);

            store.crash(doomed);
            store.advance(Duration.ofSeconds(31));
            assertSpread(6, b, c);
        }
    }

    private static void assertSpread(int each, Shards... instances) {
        List<Set<String>> shares =
                Stream.of(instances).map(one -> one.rebalance().keySet()).toList();
        assertThat(shares).allMatch(own -> own.size() == each);
        assertThat(shares.stream().flatMap(Set::stream)).containsExactlyInAnyOrderElementsOf(KEYS);
    }
}
