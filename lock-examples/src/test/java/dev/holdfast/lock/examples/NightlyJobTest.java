package dev.holdfast.lock.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.testkit.ChildJvm;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class NightlyJobTest {

    @Test
    void finishesExactlyOnceAlthoughTheWinnerIsKilledHalfWay() throws SQLException {
        try (PostgresServer server = PostgresServer.start();
                Connection database = DriverManager.getConnection(server.url(), server.user(), server.password());
                Statement sql = database.createStatement()) {
            sql.execute("CREATE TABLE payment (account INT)");
            String url = server.url() + "?user=" + server.user() + "&password=" + server.password();
            try (ChildJvm winner = ChildJvm.start(Instance.class, url, "stall")) {
                assertThat(winner.readLine()).isEqualTo("half-way");
                try (ChildJvm second = ChildJvm.start(Instance.class, url, "finish");
                        ChildJvm third = ChildJvm.start(Instance.class, url, "finish")) {
                    winner.kill();
                    assertThat(List.of(second.readLine(), third.readLine())).containsExactlyInAnyOrder("true", "false");
                }
            }
            try (ResultSet payments =
                    sql.executeQuery("SELECT string_agg(account::text, ',' ORDER BY account) FROM payment")) {
                assertThat(payments.next()).isTrue();
                assertThat(payments.getString(1)).isEqualTo("1,2");
            }
        }
    }

    static final class Instance {
        public static void main(String[] arguments) throws SQLException {
            try (DistributedLock lock = DistributedLock.builder(JdbcBackend.of(arguments[0], null, null))
                            .lease(Duration.ofSeconds(3))
                            .build();
                    Connection database = DriverManager.getConnection(arguments[0])) {
                System.out.println(NightlyJob.run(lock, LocalDate.of(2026, 1, 1), held -> {
                    database.setAutoCommit(false);
                    try (Statement sql = database.createStatement()) {
                        sql.execute("INSERT INTO payment VALUES (1)");
                        if (arguments[1].equals("stall")) {
                            System.out.println("half-way");
                            new CompletableFuture<>().join();
                        }
                        sql.execute("INSERT INTO payment VALUES (2)");
                        database.commit();
                    }
                }));
            }
        }
    }
}
