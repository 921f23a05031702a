package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.testkit.servers.PostgresPair;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import javax.net.SocketFactory;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

/** PostgreSQL with a synchronous standby. */
interface PostgresFailoverCases {
    Bench bench();

    private PostgresPair pair() {
        return bench().closeLater(PostgresPair.start("shared_buffers=16MB"));
    }

    private DistributedLock lock(String url, boolean forUpdate, Duration lease) {
        return bench().closeLater(
                        DistributedLock.builder(bench().ownPool(url, forUpdate).build())
                                .lease(lease)
                                .build());
    }

    @Test
    default void cancelledWaitForTheStandbyIsNoGrant() {
        PostgresPair pair = pair();
        String url = pair.primary().url() + "?queryTimeout=1";
        List<LockStore> stores = List.of(
                        "",
                        "&options=-c%20client_min_messages=error",
                        "&options=-c%20default_transaction_isolation=serializable",
                        "&preferQueryMode=simple")
                .stream()
                .map(option -> bench().open(bench().ownPool(url + option, false), WAIT))
                .toList();
        pair.partition();
        assertThat(stores.stream()
                        .map(store -> store.join(new JournalCases.Plain("a.1", "key" + stores.indexOf(store))))
                        .toList())
                .allSatisfy(joined -> assertThatThrownBy(joined::join)
                        .hasMessageContaining("may not have reached the synchronous standby"));
        assertThat(stores.get(0).report().orElseThrow().survives()).contains("a failover to a synchronous standby");
    }

    /** At this lease, the engine would take a poller's word for the grant. */
    @Test
    default void handOverIsNotToldUntilTheStandbyHasIt() {
        PostgresPair pair = pair();
        Duration lease = Duration.ofSeconds(3);
        DistributedLock holder = lock(pair.url(), false, lease);
        DistributedLock waiter = lock(pair.url(), false, lease);
        LockHandle first = holder.acquire(KEY, WAIT);
        CompletableFuture<LockHandle> next = waiter.acquireAsync(exclusive(KEY), Duration.ofMinutes(1));
        until(() -> holder.inspect(KEY).waiters().size() == 1);

        pair.partition();
        first.release();
        assertThat(next.copy().completeOnTimeout(null, 1, TimeUnit.SECONDS).join())
                .isNull();
        pair.primary().kill();
        pair.promote();
        assertThat(next.join().fencingToken()).isGreaterThan(first.fencingToken());
    }

    @Test
    default void switchoverMovesEveryKindOfPoolAndEndsARowLockOnTheOldPrimary() {
        PostgresPair pair = pair();
        String url = pair.url() + "&hostRecheckSeconds=0";
        DataSource given = bench().closeLater(TestDatabase.pool(url, 4, TestDatabase.Defaults.USUAL));
        List<DistributedLock> locks = List.of(
                lock(url.replace("targetServerType=primary&", ""), false, WAIT),
                bench().lock(bench().backend(given, false)));
        LockHandle kept = locks.get(0).acquire(KEY, WAIT);
        DistributedLock rows = bench().lock(bench().ownPool(url, true).table("rows"), Duration.ofSeconds(3));
        LockHandle row = rows.acquire(KEY, WAIT);

        pair.switchOver();
        assertThat(row.whenLost()).succeedsWithin(WAIT);
        assertThat(row.release()).isFalse();
        assertThat(rows.acquire(KEY, WAIT).fencingToken()).isGreaterThan(row.fencingToken());
        assertThat(locks)
                .allSatisfy(lock ->
                        assertThat(lock.acquire("other", WAIT).release()).isTrue());
        assertThat(locks.get(1).tryAcquire(KEY)).isEmpty();
        assertThat(kept.release()).isTrue();
    }

    @Test
    default void ownPoolLeavesAFrozenPrimary() {
        PostgresPair pair = pair();
        DistributedLock lock = lock(pair.url(), false, Duration.ofMinutes(2));
        LockHandle kept = lock.acquire(KEY, WAIT);
        pair.primary().freeze();
        try {
            pair.promote();
            assertThat(lock.acquire("other", WAIT).release()).isTrue();
            assertThat(kept.release()).isTrue();
        } finally {
            pair.standby().kill();
        }
    }

    @Test
    default void ownPoolGetsPastAFirstHostThatDropsPackets() throws IOException {
        int port = TestDatabase.POSTGRES.port();
        String url = "jdbc:postgresql://127.0.0.2:" + port + ",127.0.0.1:" + port + "/postgres?socketFactory="
                + Distant.class.getName();
        assertThat(lock(url, false, WAIT).acquire(KEY, WAIT).release()).isTrue();
    }

    /** A network on which 127.0.0.2 never answers, and connecting to any other host takes 5 ms. */
    final class Distant extends SocketFactory {
        @Override
        public Socket createSocket() {
            return new Socket() {
                @Override
                public void connect(SocketAddress address, int timeout) throws IOException {
                    boolean dead = ((InetSocketAddress) address).getHostString().equals("127.0.0.2");
                    LockSupport.parkNanos((dead ? timeout : 5) * 1_000_000L);
                    if (dead || timeout < 5) {
                        throw new SocketTimeoutException("Connect timed out");
                    }
                    super.connect(address, timeout);
                }
            };
        }

        @Override
        public Socket createSocket(String host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
            throw new UnsupportedOperationException();
        }
    }
}
