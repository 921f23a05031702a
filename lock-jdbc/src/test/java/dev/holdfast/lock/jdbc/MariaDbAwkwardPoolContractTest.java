package dev.holdfast.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The version column on MariaDB, with auto-commit off and SERIALIZABLE. */
@Tag("matrix")
class MariaDbAwkwardPoolContractTest extends SqlContract {
    MariaDbAwkwardPoolContractTest() {
        super(TestDatabase.MARIADB, false, TestDatabase.Defaults.AWKWARD);
    }

    /** Auto-commit is turned on before a write and off after it, so two replies of half the usual delay follow the write. */
    @Test
    @Override
    public void deadlineCountsFromWhenTheRequestWasSent() {
        Duration wait = Duration.ofSeconds(25);
        DistributedLock other = rig().client();
        DistributedLock lock = rig().shortLived();
        lock.acquire("key", wait).close();
        rig().relay(lock).delayReplies(shortLease().dividedBy(10));
        LockHandle hold = lock.acquire("key", wait);
        rig().relay(lock).silence();
        other.acquire("key", wait);
        assertThat(hold.isHeld()).isFalse();
    }
}
