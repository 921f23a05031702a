package dev.holdfast.lock.redis;

import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Which waiters get their whole lease with the key. */
class HandOverTest {
    private static final Duration LEASE = Duration.ofMinutes(10);
    private static final Claim HOLDER = new Asked("holder.1", LockMode.EXCLUSIVE);

    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer redis = bench.own(RedisServer.start());
    private final LockStore holder = open("holder", Duration.ofHours(24), Duration.ofSeconds(3));

    @ParameterizedTest
    @EnumSource
    void waiterThatListensGetsItsOwnLease(LockMode mode) {
        LockStore waiter = open("waiter", LEASE, WAIT);

        assertThat(timeLeftAfterHandOver(waiter, new Asked("waiter.1", mode))).isBetween(LEASE.minus(WAIT), LEASE);
    }

    @Test
    void waiterWhoseClientIsGoneKeepsItsExpiry() {
        LockStore waiter = open("waiter", LEASE, WAIT);

        assertThat(timeLeftAfterHandOver(waiter, new Asked("gone.1", LockMode.EXCLUSIVE)))
                .isLessThanOrEqualTo(WAIT);
    }

    @Test
    void waiterThatIsAboutToExpireKeepsItsExpiry() {
        Duration left = Duration.ofMillis(1_999);
        LockStore waiter = open("waiter", LEASE, left);

        assertThat(timeLeftAfterHandOver(waiter, new Asked("waiter.1", LockMode.EXCLUSIVE)))
                .isLessThanOrEqualTo(left);
    }

    @Test
    void waiterWithAMinimumHoldKeepsItsExpiry() {
        LockStore waiter = open("waiter", LEASE, WAIT);

        assertThat(timeLeftAfterHandOver(waiter, new Asked("waiter.1", LockMode.EXCLUSIVE, LEASE)))
                .isLessThanOrEqualTo(WAIT);
    }

    private LockStore open(String client, Duration lease, Duration waitingLease) {
        return bench.own(RedisBackend.of(bench.client(redis.uri()))
                .open(new StoreSettings("", client, lease, waitingLease, WAIT, false)));
    }

    private Duration timeLeftAfterHandOver(LockStore waiter, Claim claim) {
        get(holder.join(HOLDER));
        assertThat(get(waiter.join(claim))).isInstanceOf(Standing.Waiting.class);
        get(holder.leave(HOLDER, true));
        return get(holder.inspect("k")).holders().get(0).timeLeft();
    }
}
