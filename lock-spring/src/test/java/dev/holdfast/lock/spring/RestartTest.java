package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.recipes.LeaderElection;
import dev.holdfast.lock.testkit.servers.RedisServer;
import dev.holdfast.lock.testkit.servers.ZooKeeperServer;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;

/** A context that stops and starts again, as for a checkpoint or between test classes. */
class RestartTest {

    /** Twice stops and starts the context, and finds no connection and no thread of its lock in between. */
    static void assertRestarts(ConfigurableApplicationContext context, IntSupplier connections) {
        DistributedLock lock = context.getBean(DistributedLock.class);
        context.stop();
        Set<Thread> others = Thread.getAllStackTraces().keySet();
        List<String> otherClients = others.stream()
                .map(RestartTest::pool)
                .filter(pool -> pool.startsWith("lettuce"))
                .toList();
        long lastToken = 0;
        for (int round = 0; round < 2; round++) {
            context.start();
            LockHandle held = lock.acquire("restart", Contexts.LONG);
            assertThat(held.fencingToken()).isGreaterThan(lastToken);
            lastToken = held.fencingToken();
            assertThat(connections.getAsInt()).isPositive();

            context.stop();
            assertThat(held.isHeld()).isFalse();
            await().atMost(Contexts.LONG).untilAsserted(() -> {
                assertThat(connections.getAsInt()).isZero();
                assertThat(Thread.getAllStackTraces().keySet())
                        .filteredOn(thread -> !others.contains(thread) && !otherClients.contains(pool(thread)))
                        .map(Thread::getName)
                        .noneMatch(name -> name.matches("(?i).*(holdfast|lettuce|hikari|curator|SendThread).*"));
            });
        }
        context.start();
    }

    /** Lettuce numbers each pool, and starts its threads one by one. */
    private static String pool(Thread thread) {
        return thread.getName().replaceFirst("-\\d+$", "");
    }

    @Test
    void stoppedContextHasNothingOpenOnRedis() {
        try (RedisServer redis = RedisServer.start()) {
            IntSupplier connections = () -> (int) redis.call(commands -> commands.clientList())
                    .lines()
                    .filter(client -> client.contains(" db=3 "))
                    .count();
            assertThat(connections.getAsInt()).isZero(); // starts the threads of the test's own client
            Contexts.starter()
                    .withPropertyValues("holdfast.backend=redis", "holdfast.redis.url=" + redis.uri() + "/3")
                    .run(context -> assertRestarts(context, connections));
            try (var context = Applications.onRedis(redis)
                    .properties("spring.data.redis.database=3", "holdfast.shutdown-grace=0s")
                    .run()) {
                context.stop(); // which also shuts down the connection factory's client
                await().atMost(Contexts.LONG).until(() -> connections.getAsInt() == 0);
                context.start();
                context.getBean(DistributedLock.class)
                        .acquire("k", Contexts.LONG)
                        .close();
            }
        }
    }

    @Test
    void stoppedContextHasNothingOpenOnZooKeeper() {
        try (ZooKeeperServer zooKeeper = ZooKeeperServer.start()) {
            String sender = "SendThread(" + zooKeeper.connectString(); // the thread that owns the client's socket
            Contexts.starter()
                    .withPropertyValues(
                            "holdfast.backend=zookeeper",
                            "holdfast.zookeeper.connect-string=" + zooKeeper.connectString())
                    .run(context -> assertRestarts(context, () -> (int) Thread.getAllStackTraces().keySet().stream()
                            .filter(thread -> thread.getName().contains(sender))
                            .count()));
        }
    }

    @Test
    void callsFailAsInAnOutageWhileStoppedAndAsOnAClosedLockAfterClose() {
        Contexts.inMemory().run(context -> {
            DistributedLock lock = context.getBean(DistributedLock.class);
            lock.acquire("k", Duration.ZERO);
            CompletableFuture<LockHandle> waiter = lock.acquireAsync(LockRequest.exclusive("k"), Contexts.LONG);
            CompletableFuture<String> scoped = lock.withLockAsync(
                    LockRequest.exclusive("k"), Contexts.LONG, held -> CompletableFuture.completedFuture("ran"));
            CompletableFuture<String> work = new CompletableFuture<>();
            CountDownLatch begun = new CountDownLatch(1);
            CompletableFuture<String> working =
                    lock.withLockAsync(LockRequest.exclusive("other"), Contexts.LONG, held -> {
                        begun.countDown();
                        return work;
                    });
            begun.await();
            context.stop();
            IllegalStateException own = new IllegalStateException("the work's own");
            work.completeExceptionally(own);
            assertThatThrownBy(working::join).cause().isSameAs(own);
            assertThatThrownBy(scoped::join).hasCauseInstanceOf(LockStoreException.class);
            assertThatThrownBy(waiter::join).hasCauseInstanceOf(LockStoreException.class);
            assertThatThrownBy(() -> lock.tryAcquire("k")).isInstanceOf(LockStoreException.class);
            assertThat(StoreHealth.of(lock).status()).isEqualTo("DOWN");

            lock.close();
            context.start();
            assertThatThrownBy(() -> lock.tryAcquire("k")).isInstanceOf(IllegalStateException.class);
        });
    }

    @Test
    void electionAndMetersOutliveAStop() {
        Contexts.inMemory().run(context -> {
            SimpleMeterRegistry meters = new SimpleMeterRegistry();
            context.getBean(MeterBinder.class).bindTo(meters);
            try (LeaderElection election = LeaderElection.start(
                    context.getBean(DistributedLock.class), "leader", term -> new CountDownLatch(1).await())) {
                await().until(election::isLeader);
                context.stop();
                assertThat(election.isLeader()).isFalse();
                context.start();
                await().atMost(Contexts.LONG)
                        .until(() -> election.isLeader()
                                && meters.get("holdfast.wait")
                                                .tags("mode", "exclusive", "outcome", "acquired")
                                                .timer()
                                                .count()
                                        == 2);
            }
        });
    }

    @Test
    @Tag("boot4")
    void pausedContextGivesUpItsKeysAndRestarts() {
        Contexts.inMemory().run(context -> {
            DistributedLock lock = context.getBean(DistributedLock.class);
            LockHandle held = lock.acquire("k", Duration.ZERO);
            context.pause();
            assertThat(held.isHeld()).isFalse();
            context.restart();
            assertThat(lock.tryAcquire("k")).isPresent();
        });
    }

    @Test
    void cancelledCallLeavesTheLine() {
        Contexts.inMemory().run(context -> {
            DistributedLock lock = context.getBean(DistributedLock.class);
            lock.acquire("k", Duration.ZERO);
            lock.acquireAsync(LockRequest.exclusive("k"), Duration.ofHours(1)).cancel(false);
            lock.withLockAsync(LockRequest.exclusive("k"), Duration.ofHours(1), CompletableFuture::completedFuture)
                    .cancel(false);
            await().until(() -> lock.stats().waiters() == 0);
        });
    }

    @Test
    void childContextLeavesItsParentsLockOpen() {
        Contexts.inMemory().run(parent -> {
            Contexts.starter()
                    .withParent(parent)
                    .run(child -> assertThat(
                                    child.getBean(DistributedLock.class).tryAcquire("child"))
                            .isPresent());
            assertThat(parent.getBean(DistributedLock.class).tryAcquire("k")).isPresent();
        });
    }
}
