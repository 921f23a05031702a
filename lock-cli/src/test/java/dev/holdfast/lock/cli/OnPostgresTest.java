package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.SqlServer;
import java.sql.SQLException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class OnPostgresTest extends SqlCases {
    private static final SqlServer SERVER = PostgresServer.start();

    @AfterAll
    static void stop() {
        SERVER.close();
    }

    @Override
    SqlServer server() {
        return SERVER;
    }

    @Test
    void serviceOnForUpdateExcludesAScript() {
        try (DistributedLock rows = DistributedLock.over(builder().forUpdate().build());
                LockHandle held = rows.acquire("key", Shell.LONG)) {
            assertThat(shell.run("HOLDFAST_NAMESPACE= holdfast run key --for-update -- true")
                            .status())
                    .isEqualTo(75);
            assertThat(held.isHeld()).isTrue();
        }
    }

    @Test
    void jobsMakesNoTableForMemos() throws SQLException {
        DistributedLock.over(builder().table("unused").build()).close();

        assertThat(shell.run("holdfast jobs report --table unused").out()).contains("no run");
        assertThat(hasTable("unused%memo%")).isFalse();
    }
}
