package dev.holdfast.lock.redis;

import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Late and repeated requests, fed straight to the Lua scripts. */
class LateRequestsTest {
    private static final Duration LEASE = Duration.ofSeconds(30);

    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer redis = bench.own(RedisServer.start());
    private final LockStore store = open(LEASE);

    private LockStore open(Duration lease) {
        return bench.own(
                RedisBackend.of(bench.client(redis.uri())).open(new StoreSettings("", "c", lease, lease, WAIT, false)));
    }

    private Standing renew(Claim claim) {
        return get(store.renew(List.of(claim)).get(0));
    }

    private KeyStatus line() {
        return get(store.inspect("k"));
    }

    @ParameterizedTest
    @EnumSource
    void repeatedJoinFindsItsClaim(LockMode mode) {
        Claim holder = new Asked("c.1", mode);
        Claim waiter = new Asked("c.2", LockMode.EXCLUSIVE);
        Standing granted = get(store.join(holder));
        get(store.join(waiter));
        assertThat(get(store.join(holder))).isEqualTo(granted);
        assertThat(get(store.join(waiter))).isInstanceOf(Standing.Waiting.class);
        assertThat(line().holders()).hasSize(1);
        assertThat(line().waiters()).hasSize(1);
    }

    @ParameterizedTest
    @EnumSource
    void joinThatLandsAfterItsLeaveHasNoEffect(LockMode mode) {
        Claim claim = new Asked("c.1", mode);
        assertThat(get(store.leave(claim, false))).isFalse();
        assertThat(get(store.join(claim))).isInstanceOf(Standing.Gone.class);
        assertThat(get(store.join(new Asked("c.10", LockMode.EXCLUSIVE)))).isInstanceOf(Standing.Granted.class);
    }

    @ParameterizedTest
    @EnumSource
    void lateRenewalAndRepeatedLeaveTouchNoOtherClaim(LockMode mode) {
        Claim first = new Asked("c.1", mode);
        Claim second = new Asked("c.2", mode);
        get(store.join(first));
        assertThat(get(store.leave(first, true))).isTrue();
        assertThat(renew(first)).isInstanceOf(Standing.Gone.class);
        assertThat(line().holders()).isEmpty();
        Standing granted = get(store.join(second));
        assertThat(get(store.leave(first, true))).isFalse();
        assertThat(renew(second)).isEqualTo(granted);
    }

    @ParameterizedTest
    @EnumSource
    void expiryOnlyGrows(LockMode mode) {
        Claim claim = new Asked("c.1", mode);
        get(store.join(claim));
        get(open(Duration.ofSeconds(1)).renew(List.of(claim)).get(0));
        assertThat(line().holders().get(0).timeLeft()).isGreaterThan(LEASE.dividedBy(2));
    }

    @Test
    void lateRenewalDoesNotExtendAMinimumHold() {
        Claim claim = new Asked("c.1", LockMode.EXCLUSIVE, Duration.ofSeconds(10));
        get(store.join(claim));
        get(store.leave(claim, true));
        assertThat(renew(claim)).isInstanceOf(Standing.Gone.class);
        assertThat(line().holders().get(0).timeLeft()).isLessThanOrEqualTo(Duration.ofSeconds(10));
    }

    @Test
    void waitingReplySeparatesEarlierGrantsFromLaterOnes() {
        Claim first = new Asked("c.1", LockMode.EXCLUSIVE);
        Claim second = new Asked("c.2", LockMode.EXCLUSIVE);
        long earlier = ((Standing.Granted) get(store.join(first))).token();
        long last = ((Standing.Waiting) get(store.join(second))).lastToken();
        get(store.leave(first, true));
        assertThat(last).isGreaterThanOrEqualTo(earlier).isLessThan(((Standing.Granted) renew(second)).token());
    }
}
