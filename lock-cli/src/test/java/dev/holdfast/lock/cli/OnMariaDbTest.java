package dev.holdfast.lock.cli;

import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.SqlServer;
import org.junit.jupiter.api.AfterAll;

class OnMariaDbTest extends SqlCases {
    private static final SqlServer SERVER = MySqlServer.mariaDb();

    @AfterAll
    static void stop() {
        SERVER.close();
    }

    @Override
    SqlServer server() {
        return SERVER;
    }
}
