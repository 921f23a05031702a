package dev.holdfast.lock.redis;

import static dev.holdfast.lock.redis.Bench.WAIT;
import static dev.holdfast.lock.redis.Bench.get;
import static dev.holdfast.lock.redis.Bench.until;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.recipes.Once;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.RedisServer;
import io.lettuce.core.api.sync.RedisCommands;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Execution(ExecutionMode.CONCURRENT)
class RedisMemosTest {
    private static final Duration DAY = Duration.ofDays(1);
    private static final String NAME = "holdfast:{3ab}:memo1::account:42";

    @RegisterExtension
    final Bench bench = new Bench();

    private final RedisServer server = bench.own(Bench.localServer());
    private final DistributedLock lock = bench.lock(server);

    @Test
    void format1IsReadAndWritten() {
        server.call(redis -> redis.set(NAME, "5-8 1 cdd5a4fb 7 4102444800000000 paid"));
        try (LockHandle held = lock.acquire("account:42", WAIT)) {
            assertThat(held.memo()).contains("paid");
            held.keepMemo("new", DAY);
            assertThat(server.<String>call(redis -> redis.get(NAME)))
                    .matches(held.fencingToken() + "-\\d+ 1 \\w{8} \\d+ \\d{16} new");
        }
        assertThat(server.<Long>call(redis -> redis.pttl(NAME)))
                .isBetween(DAY.toMillis(), DAY.plusSeconds(31).toMillis());
    }

    @Test
    void memoWaitsForTheReplicaAsAGrantDoes() {
        FaultRelay replication = bench.own(new FaultRelay());
        RedisServer replica = bench.own(Bench.localServer());
        Bench.replicate(server, replica, replication.route(server.port()));
        LockHandle held = bench.lock(server).acquire("account:42", WAIT);
        held.keepMemo("copied", DAY);
        assertThat(replica.<String>call(redis -> redis.get(NAME))).endsWith("copied");

        replication.holdReplies();

        assertThatThrownBy(() -> held.keepMemo("not copied", DAY)).hasMessageContaining("0 of 1 replicas");
        assertThatThrownBy(held::memo).hasMessageContaining("0 of 1 replicas");
    }

    @Test
    void fullServerAndAKeyOfAnotherTypeAreRefusals() {
        server.call(redis -> redis.lpush(NAME, "x"));
        assertThatThrownBy(() -> lock.memo("account:42"))
                .hasMessageContaining("WRONGTYPE")
                .hasCauseInstanceOf(RefusedException.class);
        LockHandle held = lock.acquire("other", WAIT);
        server.call(redis -> redis.configSet("maxmemory", "1"));
        assertThatThrownBy(() -> held.keepMemo("x", DAY))
                .hasMessageContaining("OOM")
                .hasCauseInstanceOf(RefusedException.class);
    }

    @Test
    void workIsNotDoneAgainBecauseTheServerWasFullForAWhileAfterIt() {
        Once once = Once.of(lock, DAY);
        CompletableFuture<String> first = CompletableFuture.supplyAsync(
                () -> once.run("payout", WAIT, held -> fillServer()), task -> new Thread(task).start());
        makeRoomOnceAWriteWasRefused();

        assertThat(once.run("payout", WAIT, held -> "paid again")).isEqualTo("paid");
        assertThat(get(first)).isEqualTo("paid");
    }

    @Test
    void tickIsNotRunAgainBecauseTheServerWasFullForAWhileAfterIt() {
        ScheduledJob job = ScheduledJob.of(lock, "payouts").attempts(2);
        CompletableFuture<Boolean> first = CompletableFuture.supplyAsync(
                () -> job.runOnce(Instant.EPOCH, WAIT, held -> fillServer()), task -> new Thread(task).start());
        makeRoomOnceAWriteWasRefused();

        assertThat(job.runOnce(Instant.EPOCH, WAIT, held -> {})).isFalse();
        assertThat(get(first)).isTrue();
    }

    private String fillServer() {
        server.call(redis -> redis.configSet("maxmemory", "1"));
        return "paid";
    }

    private void makeRoomOnceAWriteWasRefused() {
        until(() -> server.call(redis -> redis.info("errorstats")).contains("errorstat_OOM"));
        server.call(redis -> redis.configSet("maxmemory", "0"));
    }

    @Test
    void expiredMemosLeaveNothingBehind() {
        expire(1_000);
    }

    @Test
    @Tag("scale")
    void millionExpiredMemosLeaveNothingBehind() {
        expire(1_000_000);
    }

    private void expire(int count) {
        MemoStore memos =
                bench.store(RedisBackend.of(bench.client(server.uri()))).memos();
        for (int done = 0; done < count; done += 1_000) {
            long now = get(memos.read("any")).now();
            var swap = new MemoStore.Swap(null, now + 60_000_000, new MemoStore.Entry("1-1", "text"), now + 2_000_000);
            assertThat(IntStream.range(done, done + 1_000)
                            .mapToObj(i -> memos.swap("key" + i, swap))
                            .toList())
                    .allMatch(Bench::get);
        }
        until(() -> server.call(RedisCommands::dbsize) <= KeyNames.BUCKETS);
        until(() -> server.call(redis -> redis.keys("*memo*")).isEmpty());
    }
}
