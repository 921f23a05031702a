package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.zookeeper.Clients.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** A claim for a store with no engine over it. It records what the store tells it. */
final class TestClaim implements Claim {
    final CompletableFuture<Long> handedOver = new CompletableFuture<>();
    final CompletableFuture<Boolean> rechecked = new CompletableFuture<>();

    private final String id = "test." + UUID.randomUUID().toString().substring(0, 8);
    private final String key;
    private final LockMode mode;

    TestClaim(String key) {
        this(key, LockMode.EXCLUSIVE);
    }

    TestClaim(String key, LockMode mode) {
        this.key = key;
        this.mode = mode;
    }

    TestClaim join(LockStore store, Class<? extends Standing> expected) {
        assertThat(get(store.join(this))).isInstanceOf(expected);
        return this;
    }

    Standing renew(LockStore store) {
        return get(store.renew(List.of(this)).get(0));
    }

    @Override
    public String id() {
        return id;
    }

    @Override
    public String key() {
        return key;
    }

    @Override
    public LockMode mode() {
        return mode;
    }

    @Override
    public int limit() {
        return mode == LockMode.SHARED ? Integer.MAX_VALUE : 1;
    }

    @Override
    public Duration minimumHold() {
        return Duration.ZERO;
    }

    @Override
    public boolean waits() {
        return true;
    }

    @Override
    public Owner owner() {
        return new Owner("test", "host", "thread");
    }

    @Override
    public void handedOver(long token) {
        handedOver.complete(token);
    }

    @Override
    public void recheck() {
        rechecked.complete(true);
    }
}
