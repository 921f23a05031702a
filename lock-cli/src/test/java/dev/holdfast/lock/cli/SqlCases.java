package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.servers.SqlServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;

abstract class SqlCases extends StoreCases {

    abstract SqlServer server();

    JdbcBackend.Builder builder() {
        return JdbcBackend.builder(server().url(), server().user(), server().password());
    }

    @Override
    LockBackend backend() {
        return builder().build();
    }

    @Override
    Map<String, String> variables() {
        return Map.of(
                "HOLDFAST_STORE",
                server().url(),
                "HOLDFAST_USER",
                server().user(),
                "HOLDFAST_PASSWORD",
                server().password());
    }

    @Test
    void lookingMakesNoTable() throws SQLException {
        Result list = shell.run("holdfast list --table mistyped --store "
                + server().url().replace("jdbc:postgresql", "JDBC:PostgreSQL"));

        assertThat(list.status()).isEqualTo(69);
        assertThat(list.err()).hasLineCount(1).contains("mistyped");
        assertThat(hasTable("mistyped%")).isFalse();
        assertThat(hasTable("holdfast_lock")).isTrue();
    }

    boolean hasTable(String pattern) throws SQLException {
        try (Connection connection = DriverManager.getConnection(server().url(), server().user(), server().password());
                ResultSet tables = connection.getMetaData().getTables(null, null, pattern, null)) {
            return tables.next();
        }
    }
}
