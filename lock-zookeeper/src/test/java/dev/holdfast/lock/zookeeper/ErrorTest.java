package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.zookeeper.Clients.LONG_SESSION;
import static dev.holdfast.lock.zookeeper.Clients.acl;
import static dev.holdfast.lock.zookeeper.Clients.aclProvider;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static dev.holdfast.lock.zookeeper.Clients.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.testkit.FaultRelay;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.curator.framework.CuratorFramework;
import org.apache.zookeeper.ZooDefs.Perms;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What is thrown on the application's client, whose session would keep a forgotten node for ever. */
class ErrorTest extends SideBySide {
    private final AtomicReference<FaultyHandle> handle = new AtomicReference<>();

    @ParameterizedTest
    @EnumSource
    void errorAtAnyRequestLeavesNoNodeAndAStoreThatWorks(FaultyHandle.Fault fault) throws Exception {
        CuratorFramework client = faultyClient(LONG_SESSION);
        int requests = Integer.MAX_VALUE - handOver(client, fault, Integer.MAX_VALUE, false);
        assertThat(requests).isGreaterThan(12);

        together(IntStream.rangeClosed(1, requests)
                .<Callable<Integer>>mapToObj(nth -> () -> handOver(client, fault, nth, false))
                .toList());
    }

    @ParameterizedTest
    @EnumSource
    void closeLeavesNoNodeAfterAnErrorAtAnyRequest(FaultyHandle.Fault fault) throws Exception {
        CuratorFramework client = faultyClient(LONG_SESSION);
        int requests = Integer.MAX_VALUE - handOver(client, fault, Integer.MAX_VALUE, true);

        together(IntStream.rangeClosed(1, requests)
                .<Callable<Integer>>mapToObj(nth -> () -> handOver(client, fault, nth, true))
                .toList());
    }

    @Test
    void nodeThatTheEngineNeitherRenewsNorLeavesEndsAfterALease() throws Exception {
        CuratorFramework client = faultyClient(Duration.ofSeconds(4));
        LockStore store = clients.store(ZooKeeperBackend.builder(client));
        TestClaim kept = new TestClaim("kept").join(store, Standing.Granted.class);
        TestClaim forgotten = new TestClaim(KEY).join(store, Standing.Granted.class);

        until(() ->
                kept.renew(store) instanceof Standing.Gone || clients.nodes(KEY).isEmpty());

        assertThat(kept.renew(store)).isInstanceOf(Standing.Granted.class);
        assertThat(forgotten.renew(store)).isInstanceOf(Standing.Gone.class);
    }

    @Test
    void errorOfOneKeyReachesItsJoinAndNoOther() {
        Error error = new NoClassDefFoundError("com/shop/Rights");
        CuratorFramework client = clients.curator(
                PORT,
                builder -> builder.aclProvider(aclProvider(path -> {
                    if (path.contains("bad")) {
                        throw error;
                    }
                    return acl(Perms.ALL);
                })));
        LockStore store = clients.store(ZooKeeperBackend.builder(client));

        CompletableFuture<Standing> good = store.join(new TestClaim(KEY));
        CompletableFuture<Standing> bad = store.join(new TestClaim("bad"));

        assertThatThrownBy(() -> get(bad)).cause().isSameAs(error);
        assertThat(get(good)).isInstanceOf(Standing.Granted.class);
    }

    @Test
    void clientWhoseEventThreadHasDiedWorksAgainAndFreesItsKeys() throws Exception {
        LockStore store = clients.store(ZooKeeperBackend.builder(faultyClient(LONG_SESSION)));
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);
        CompletableFuture<Thread> events = new CompletableFuture<>();
        handle.get().sync("/", (rc, path, context) -> events.complete(Thread.currentThread()), null);

        get(events).interrupt();

        assertRecovers(store, holder);
    }

    @Test
    void clientWhoseSendThreadHasStoppedWorksAgainAndFreesItsKeys() throws Exception {
        LockStore store = clients.store(ZooKeeperBackend.builder(faultyClient(Duration.ofSeconds(4))));
        TestClaim holder = new TestClaim(KEY).join(store, Standing.Granted.class);
        FaultyHandle broken = handle.get();

        synchronized (broken.sendThreadsMonitor()) {
            store.inspect(KEY);
            until(() -> handle.get() != broken);
            assertFreed(store, holder);
        }
    }

    @Test
    void applicationThatBlocksTheEventThreadKeepsItsSession() throws Exception {
        CuratorFramework client = faultyClient(Duration.ofSeconds(4));
        LockStore store = clients.store(ZooKeeperBackend.builder(client));
        FaultyHandle first = handle.get();
        CompletableFuture<Boolean> blocked =
                new CompletableFuture<Boolean>().completeOnTimeout(true, 7, TimeUnit.SECONDS);
        first.sync("/", (rc, path, context) -> blocked.join(), null);

        get(store.inspect(KEY));

        assertThat(first.getState().isAlive()).isTrue();
    }

    @Test
    void threadsOfTheLocksOwnClientInheritNothingFromItsMaker() throws Exception {
        InheritableThreadLocal<String> tenant = new InheritableThreadLocal<>();
        FaultRelay relay = clients.relay();
        int port = relay.route(PORT);
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        try (URLClassLoader loader = new URLClassLoader(new URL[0], usual)) {
            LockStore store;
            tenant.set("shop");
            Thread.currentThread().setContextClassLoader(loader);
            try {
                store = clients.store(port);
            } finally {
                Thread.currentThread().setContextClassLoader(usual);
                tenant.remove();
            }
            relay.holdReplies();
            var onEventThread = store.inspect(KEY).thenApply(status -> Optional.ofNullable(tenant.get()));
            relay.heal();

            assertThat(get(onEventThread)).isEmpty();
            assertThat(Thread.getAllStackTraces().keySet())
                    .filteredOn(thread -> !thread.getName().startsWith("ForkJoinPool"))
                    .noneMatch(thread -> thread.getContextClassLoader() == loader);
        }
    }

    /**
     * Hands a key over with a fault at the nth request, and tries nothing twice. It ends by leaves or by a close, and
     * returns what is left of the count.
     */
    private int handOver(CuratorFramework client, FaultyHandle.Fault fault, int nth, boolean closes) throws Exception {
        String base = "/" + UUID.randomUUID();
        LockStore store = clients.store(ZooKeeperBackend.builder(client), base, LONG_SESSION);
        AtomicInteger left = new AtomicInteger(nth);
        handle.get().plans.put(base, new FaultyHandle.Plan(fault, left));
        List<Claim> line = List.of(new TestClaim(KEY), new TestClaim(KEY), new TestClaim(KEY));

        line.forEach(claim -> once(() -> store.join(claim)));
        once(() -> store.renew(line).get(2));
        if (closes) {
            store.close();
        } else {
            line.forEach(claim -> once(() -> store.leave(claim, true)));
        }

        // A read on the same session is answered behind the creates.
        until(() -> Optional.ofNullable(client.checkExists().forPath(base + '/' + KEY))
                .filter(stat -> stat.getNumChildren() > 0)
                .isEmpty());
        handle.get().plans.remove(base);
        if (!closes) {
            TestClaim next = new TestClaim(KEY).join(store, Standing.class);
            until(() -> next.renew(store) instanceof Standing.Granted);
            assertThat(get(store.leave(next, true))).isTrue();
            store.close();
        }
        return left.get();
    }

    private static void once(Supplier<CompletableFuture<?>> request) {
        try {
            request.get().get(1, TimeUnit.SECONDS);
        } catch (Exception | OutOfMemoryError expected) {
            // The fault may have hit this request.
        }
    }

    private void assertRecovers(LockStore store, TestClaim holder) throws Exception {
        until(holder.rechecked::isDone);
        assertFreed(store, holder);
    }

    private void assertFreed(LockStore store, TestClaim holder) throws Exception {
        assertThat(holder.renew(store)).isInstanceOf(Standing.Gone.class);
        store.leave(holder, true);
        until(() -> clients.nodes(KEY).isEmpty() && catchThrowable(() -> get(store.inspect(KEY))) == null);
        new TestClaim(KEY).join(store, Standing.Granted.class);
    }

    private CuratorFramework faultyClient(Duration session) {
        return clients.curator(
                PORT,
                builder -> builder.sessionTimeoutMs((int) session.toMillis())
                        .zookeeperFactory((servers, timeout, watcher, readOnly) -> {
                            handle.set(new FaultyHandle(servers, timeout, watcher));
                            return handle.get();
                        }));
    }
}
