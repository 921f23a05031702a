package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import java.sql.Connection;
import java.sql.SQLException;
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

    @Test
    void versionColumnWorksBehindDruidsWall() throws SQLException {
        assertThat(bench().lock(bench().backend(behindDruidsWall(), false))
                        .acquire(KEY, WAIT)
                        .release())
                .isTrue();
    }

    /** The replica is an old snapshot of the same server, and so as far behind as one can be. */
    private DataSource splitter(String toReplica) throws SQLException {
        bench().lock(false);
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
