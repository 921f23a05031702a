package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("matrix")
class MySqlTest extends MySqlFamilyCases {
    MySqlTest() {
        super(TestDatabase.MYSQL);
    }

    @Test
    void splitterThatSendsLockingReadsToThePrimaryWorks() throws SQLException {
        DistributedLock lock = bench().lock(bench().backend(splitter("SELECT id, version.*(?<!FOR UPDATE)"), false));
        assertThat(lock.acquire(KEY, WAIT).isHeld()).isTrue();
        assertThat(bench().lock(false).tryAcquire(KEY)).isEmpty();
    }

    @Test
    void splitterThatSendsEveryReadToAReplicaIsRefused() throws SQLException {
        DataSource splitter = splitter("SELECT id, version.*");
        assertRefused(() -> bench().lock(bench().backend(splitter, false)), "splitter", "primary");
    }

    /** On a busy key, locking reads would double the queue for its row. */
    @Test
    void writeThatOthersFoldedBeforeItWasReadIsSentAgainWithNoLockingRead() {
        DistributedLock other = bench().lock(false);
        AtomicBoolean fold = new AtomicBoolean();
        List<String> reads = new CopyOnWriteArrayList<>();
        DataSource slow = Spy.on(bench().pool(), (target, method, arguments) -> {
            if (method.getName().equals("prepareStatement")
                    && ((String) arguments[0]).startsWith("SELECT id, version")) {
                reads.add((String) arguments[0]);
                if (fold.getAndSet(false)) {
                    other.tryAcquire(KEY);
                    other.tryAcquire(KEY);
                }
            }
            return target;
        });
        DistributedLock lock = bench().lock(bench().backend(slow, false));
        reads.clear();
        fold.set(true);

        assertThat(lock.acquire(KEY, WAIT).isHeld()).isTrue();
        assertThat(reads).hasSizeGreaterThan(1).noneMatch(sql -> sql.endsWith("FOR UPDATE"));
    }

    @Test
    void versionColumnWorksBehindDruidsWall() throws SQLException {
        assertThat(bench().lock(bench().backend(behindDruidsWall(), false))
                        .acquire(KEY, WAIT)
                        .release())
                .isTrue();
    }

    /** The replica is an old snapshot of the same server, and so as far behind as one can be. */
    private DataSource splitter(String toReplica) throws SQLException {
        bench().lock(false).acquire(KEY, WAIT).close();
        Connection replica = bench().transaction();
        Sql.numbers(replica, "SELECT COUNT(*) FROM " + bench().table);
        return Spy.on(bench().pool(), (target, method, arguments) -> {
            if (method.getName().equals("prepareStatement") && ((String) arguments[0]).matches(toReplica)) {
                arguments[0] = ((String) arguments[0]).replace(" FOR UPDATE", "");
                return replica;
            }
            return target;
        });
    }
}
