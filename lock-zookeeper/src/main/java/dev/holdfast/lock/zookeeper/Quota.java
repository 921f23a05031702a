package dev.holdfast.lock.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Collections;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.curator.CuratorZookeeperClient;

/**
 * Bounds the paths of one Curator client's claims, over all the locks that share it. Thread-safe.
 *
 * <p>When a session ends, the leader writes the paths of all its ephemeral nodes into one transaction. Past about 2 MB,
 * followers refuse that transaction and no server can read its log again.
 */
final class Quota {
    /** Leaves room for the application's own ephemeral nodes. */
    static final long BYTES = 1_500_000;

    /** A slash, the sequence, and the length that is stored with each path. */
    private static final int OVERHEAD = 1 + 10 + 4;

    private static final Map<CuratorZookeeperClient, AtomicLong> USED =
            Collections.synchronizedMap(new WeakHashMap<>());

    private final AtomicLong used;
    private final int chroot;

    Quota(Connection connection) {
        this.used = USED.computeIfAbsent(connection.client.getZookeeperClient(), client -> new AtomicLong());
        this.chroot = connection.chroot.getBytes(UTF_8).length;
    }

    boolean tryTake(ClaimNode node) {
        long size = sizeOf(node);
        return used.getAndUpdate(bytes -> bytes + size <= BYTES ? bytes + size : bytes) + size <= BYTES;
    }

    void giveBack(ClaimNode node) {
        used.addAndGet(-sizeOf(node));
    }

    private int sizeOf(ClaimNode node) {
        return chroot
                + node.parent().getBytes(UTF_8).length
                + NodeName.stem(node.claim).length()
                + OVERHEAD;
    }
}
