package dev.holdfast.lock.examples.wallet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.jdbc.Fence;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.support.OpenEntityManagerInViewInterceptor;

/** Two instances of the service on one PostgreSQL. Each is a context with its own web server, pools and lock client. */
class WalletTest {
    private static final Fence FENCE = Fence.of("wallet", "id", "fence");
    private static final Duration WAIT = Duration.ofSeconds(60);
    private static final HttpClient HTTP = HttpClient.newHttpClient();

    private static PostgresServer postgres;
    private static DataSource database;
    private static JdbcTemplate sql;
    private static List<ConfigurableApplicationContext> instances = List.of();

    @BeforeAll
    static void start() {
        postgres = PostgresServer.start();
        database = new DriverManagerDataSource(postgres.url(), postgres.user(), postgres.password());
        sql = new JdbcTemplate(database);
        instances = Stream.generate(() -> instance(postgres.url(), "spring.liquibase.enabled=false"))
                .limit(2)
                .toList();
    }

    @AfterAll
    static void stop() {
        instances.forEach(ConfigurableApplicationContext::close);
        postgres.close();
    }

    @BeforeEach
    void fillWallet() {
        sql.execute("delete from wallet; insert into wallet (id, owner, cents) values (1, 'ann', 50)");
    }

    private static ConfigurableApplicationContext instance(String url, String... properties) {
        return new SpringApplicationBuilder(WalletApplication.class)
                .properties(
                        "server.port=0",
                        "spring.main.banner-mode=off",
                        "spring.datasource.url=" + url,
                        "spring.datasource.username=" + postgres.user(),
                        "spring.datasource.password=" + postgres.password(),
                        "holdfast.timeout=" + WAIT)
                .properties(properties)
                .run();
    }

    /** Returns the status and the body. */
    private static CompletableFuture<String> pay(ConfigurableApplicationContext instance, long cents) {
        String port = instance.getEnvironment().getProperty("local.server.port");
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + port + "/wallets/ann/payments?cents=" + cents))
                .POST(HttpRequest.BodyPublishers.noBody())
                .build();
        return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString())
                .thenApply(response -> response.statusCode() + " " + response.body());
    }

    private static long cents() {
        return sql.queryForObject("select cents from wallet", Long.class);
    }

    private static DistributedLock thirdClient() {
        return DistributedLock.over(JdbcBackend.of(postgres.url(), postgres.user(), postgres.password()));
    }

    private static void awaitStampThatWaitsForTheRow() {
        await().atMost(WAIT)
                .until(() -> sql.queryForObject(
                        "select count(*) > 0 from pg_stat_activity"
                                + " where wait_event_type = 'Lock' and query ilike 'update%wallet%fence%'",
                        Boolean.class));
    }

    @Test
    void twoInstancesSpendEachCentOnce() {
        assertThat(instances.get(0).getBeansOfType(OpenEntityManagerInViewInterceptor.class))
                .isNotEmpty();
        List<CompletableFuture<String>> calls = IntStream.range(0, 60)
                .mapToObj(i -> pay(instances.get(i % 2), 1))
                .toList();

        assertThat(calls.stream().map(CompletableFuture::join))
                .containsExactlyInAnyOrderElementsOf(LongStream.range(0, 60)
                        .mapToObj(left -> left < 50 ? "200 " + left : "409 ann cannot pay 1 cents")
                        .toList());
        assertThat(cents()).isZero();
    }

    @Test
    void instanceThatWasOvertakenBeforeItsStampPaysNothing() throws SQLException {
        try (DistributedLock lock = thirdClient();
                Connection next = database.getConnection();
                Statement statement = next.createStatement()) {
            next.setAutoCommit(false);
            statement.execute("select * from wallet for update"); // stands for a pause of the instance
            CompletableFuture<String> answer = pay(instances.get(0), 10);
            awaitStampThatWaitsForTheRow();

            long paused = lock.inspect("wallet:1").holders().get(0).token();
            assertThat(lock.forceRelease("wallet:1", paused)).isTrue();
            try (LockHandle held = lock.acquire("wallet:1", WAIT)) {
                FENCE.stamp(next, 1, held.fencingToken());
                statement.execute("update wallet set cents = 30");
                next.commit();
            }
            assertThat(answer.join()).isEqualTo("503 not paid");
        }
        assertThat(cents()).isEqualTo(30);
    }

    @Test
    void lateCommitOfAHolderThatLostItsKeyIsNotOverwritten() throws SQLException {
        try (DistributedLock lock = thirdClient();
                Connection late = database.getConnection();
                Statement statement = late.createStatement()) {
            late.setAutoCommit(false);
            try (LockHandle held = lock.acquire("wallet:1", WAIT)) {
                FENCE.stamp(late, 1, held.fencingToken());
                statement.execute("update wallet set cents = 30");
            }
            CompletableFuture<String> answer = pay(instances.get(1), 10);
            awaitStampThatWaitsForTheRow();
            late.commit();
            assertThat(answer.join()).isEqualTo("200 20");
        }
        assertThat(cents()).isEqualTo(20);
    }

    @Test
    void flywayHasRunTheShippedStatements() throws IOException {
        assertThat(statements("dev/holdfast/lock/examples/wallet/migration/V1__lock_table.sql"))
                .isEqualTo(statements("dev/holdfast/lock/jdbc/lock-postgresql.sql"));
        assertThat(sql.queryForList("select script from flyway_schema_history where success", String.class))
                .contains("V1__lock_table.sql");
    }

    private static String statements(String file) throws IOException {
        return new ClassPathResource(file)
                .getContentAsString(StandardCharsets.UTF_8)
                .replaceAll("(?m)^--.*\n", "");
    }

    @Test
    void liquibaseMakesBothTablesStraightFromTheJar() {
        sql.execute("create database liquibase");
        String url = postgres.url().replaceFirst("(:\\d+)/\\w+", "$1/liquibase");
        try (ConfigurableApplicationContext instance = instance(
                        url,
                        "spring.flyway.enabled=false",
                        "spring.liquibase.analytics-enabled=false",
                        "spring.liquibase.show-summary=off",
                        "spring.liquibase.change-log=classpath:dev/holdfast/lock/examples/wallet/changelog.yaml");
                DistributedLock rows =
                        DistributedLock.over(JdbcBackend.builder(url, postgres.user(), postgres.password())
                                .forUpdate()
                                .createTable(false)
                                .build())) {
            instance.getBean(JdbcTemplate.class).execute("insert into wallet (id, owner, cents) values (1, 'ann', 9)");
            assertThat(pay(instance, 2).join()).isEqualTo("200 7");
            try (LockHandle held = rows.acquire("k", WAIT)) {
                assertThat(held.isHeld()).isTrue();
            }
        }
    }
}
