package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.zookeeper.Clients.WAIT;
import static dev.holdfast.lock.zookeeper.Clients.acl;
import static dev.holdfast.lock.zookeeper.Clients.aclProvider;
import static dev.holdfast.lock.zookeeper.Clients.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.zookeeper.ZooDefs.Perms;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MemosTest extends SideBySide {
    private static final Duration DAY = Duration.ofDays(1);

    private final String root = clients.base + "/~memo-1";
    private final String node = root + "/fdf/bead1e1c84686142689e927fc27f05e5fb16279790552530e1a9228cf0d43";

    @Test
    void format1IsReadAndWrittenAndALookMakesNoNode() throws Exception {
        DistributedLock lock = clients.lock();
        assertThat(lock.memo(KEY)).isEmpty();
        assertThat(clients.admin.checkExists().forPath(root)).isNull();
        clients.admin.create().creatingParentsIfNeeded().forPath(node + "/5-8");
        clients.admin
                .setData()
                .forPath(node, "5-8 4102444830000000 1 cdd5a4fb 7 4102444800000000 paid".getBytes(UTF_8));

        try (LockHandle held = lock.acquire(KEY, WAIT)) {
            assertThat(held.memo()).contains("paid");
            held.keepMemo("new", DAY);
            List<String> stamps = clients.admin.getChildren().forPath(node);
            assertThat(stamps).singleElement().asString().startsWith(held.fencingToken() + "-");
            assertThat(new String(clients.admin.getData().forPath(node), UTF_8))
                    .matches(stamps.get(0) + " \\d{16} 1 \\w{8} \\d+ \\d{16} new");
        }
    }

    @Test
    void clientWithoutTheRightToWriteLocksAndIsToldWhatMemosNeed() {
        int rights = Perms.CREATE | Perms.READ | Perms.DELETE;
        LockHandle held = clients.lock(
                        clients.curator(PORT, builder -> builder.aclProvider(aclProvider(path -> acl(rights)))))
                .acquire(KEY, WAIT);

        assertThatThrownBy(() -> held.keepMemo("text", DAY))
                .hasMessageContaining("WRITE")
                .hasCauseInstanceOf(RefusedException.class);
        assertThat(held.release()).isTrue();
    }

    @Test
    void expiredMemosLeaveNothingBehind() throws Exception {
        expire(500, WAIT);
    }

    @Test
    @Tag("scale")
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void millionExpiredMemosLeaveNothingBehind() throws Exception {
        expire(1_000_000, Duration.ofMinutes(30));
    }

    private void expire(int count, Duration patience) throws Exception {
        try (LockHandle held = clients.lock().acquire(KEY, WAIT)) {
            held.keepMemo("stays", DAY);
        }
        MemoStore memos = clients.store(
                        ZooKeeperBackend.builder("127.0.0.1:" + PORT).sweepEvery(Duration.ofSeconds(1)))
                .memos();
        long stored = 0;
        for (int done = 0; stored < count; done += 500) {
            long now = get(memos.read("any")).now();
            var swap = new MemoStore.Swap(null, now + 60_000_000, new MemoStore.Entry("1-1", "text"), now + 1_000_000);
            stored += IntStream.range(done, done + 500).mapToObj(i -> memos.swap("key" + i, swap)).toList().stream()
                    .filter(Clients::get)
                    .count();
        }

        Awaitility.await()
                .atMost(patience)
                .until(() -> clients.admin.getZookeeperClient().getZooKeeper().getAllChildrenNumber(root) == 3);
        assertThat(clients.lock().memo(KEY))
                .as("the one whose bucket, node and stamp are left")
                .contains("stays");
    }
}
