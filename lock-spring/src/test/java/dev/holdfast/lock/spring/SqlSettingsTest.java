package dev.holdfast.lock.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.Credentials;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.testkit.FaultRelay;
import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;

/** Which table the SQL lock uses, and as whom. Each test has a role of its own, and the schemas public and billing. */
@ExtendWith(OutputCaptureExtension.class)
class SqlSettingsTest {
    private static final InheritableThreadLocal<String> TENANT = new InheritableThreadLocal<>();
    private static final AtomicInteger ROLES = new AtomicInteger();

    private static PostgresServer postgres;
    private static JdbcTemplate admin;
    private String user;

    @BeforeAll
    static void start() {
        postgres = PostgresServer.start("fsync=off");
        admin = new JdbcTemplate(source(postgres.url()));
    }

    @AfterAll
    static void stop() {
        postgres.close();
    }

    @BeforeEach
    void reset() {
        user = "app" + ROLES.incrementAndGet();
        admin.execute("drop schema if exists public, billing cascade; create schema public; create schema billing;"
                + "create role " + user + " superuser login password 'first'");
    }

    private static DataSource source(String url) {
        return new DriverManagerDataSource(url, postgres.user(), postgres.password());
    }

    /** An application with Boot's own pool, which {@code wrapper} then stands for. */
    private ApplicationContextRunner application(Function<DataSource, DataSource> wrapper) {
        String boot4 = "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration";
        String boot3 = "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration";
        return withoutPool()
                .withConfiguration(AutoConfigurations.of(
                        ClassUtils.resolveClassName(ClassUtils.isPresent(boot4, null) ? boot4 : boot3, null)))
                .withPropertyValues("spring.datasource.hikari.minimum-idle=0")
                .withInitializer(context -> context.addBeanFactoryPostProcessor(beans ->
                        beans.registerSingleton("wrapping", new BeanPostProcessor() {
                            @Override
                            public Object postProcessAfterInitialization(Object bean, String name) {
                                return bean instanceof DataSource pool ? wrapper.apply(pool) : bean;
                            }
                        })));
    }

    private ApplicationContextRunner withoutPool() {
        return Contexts.starter()
                .withPropertyValues(
                        "holdfast.backend=jdbc",
                        "spring.datasource.url=" + postgres.url(),
                        "spring.datasource.username=" + user,
                        "spring.datasource.password=first");
    }

    private ApplicationContextRunner application(String wrapper) {
        return switch (wrapper) {
            case "bare" -> application(pool -> pool);
            case "lazy" -> application(LazyConnectionDataSourceProxy::new);
            case "two layers" ->
                application(pool -> new TransactionAwareDataSourceProxy(new LazyConnectionDataSourceProxy(pool)));
            case "proxy" ->
                application(pool -> (DataSource) Proxy.newProxyInstance(
                        getClass().getClassLoader(),
                        new Class<?>[] {DataSource.class},
                        (proxy, method, arguments) -> method.invoke(pool, arguments)));
            case "routing" -> application(pool -> routing(pool, Map.of()));
            case "no bean" -> withoutPool();
            default -> throw new IllegalArgumentException(wrapper);
        };
    }

    private static DataSource routing(DataSource byDefault, Map<Object, Object> tenants) {
        AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return TENANT.get();
            }
        };
        routing.setTargetDataSources(tenants);
        routing.setDefaultTargetDataSource(byDefault);
        routing.afterPropertiesSet();
        return routing;
    }

    private static List<String> schemasWithALockTable() {
        return admin.queryForList(
                "select schemaname from pg_tables where tablename = 'holdfast_lock' order by 1", String.class);
    }

    private static DistributedLock lock(ApplicationContext context) {
        return context.getBean(DistributedLock.class);
    }

    private static void assertExclude(DistributedLock one, DistributedLock other) {
        try (LockHandle held = one.acquire("k", Contexts.LONG)) {
            assertThat(other.inspect("k").holders()).hasSize(1);
            assertThat(other.tryAcquire("k")).isEmpty();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "lazy,schema=billing",
        "two layers,connection-init-sql=set search_path to billing",
        "proxy,data-source-properties.currentSchema=billing",
        "routing,schema=billing",
        "no bean,schema=billing"
    })
    void sameSettingsGiveOneTableHoweverThePoolIsWrapped(String wrapper, String setting, CapturedOutput output) {
        String property = "spring.datasource.hikari." + setting;
        application(wrapper)
                .withPropertyValues(property)
                .run(wrapped -> application("bare")
                        .withPropertyValues(property)
                        .run(bare -> assertExclude(lock(bare), lock(wrapped))));
        assertThat(schemasWithALockTable()).containsExactly("billing");
        assertThat(output.getAll()).doesNotContain("The locks stay");
    }

    @Test
    void wrappedPoolThatIsSetUpInCodeIsFollowed() {
        application(pool -> {
                    ((HikariDataSource) pool).setSchema("billing");
                    return new LazyConnectionDataSourceProxy(pool);
                })
                .run(context -> assertThat(schemasWithALockTable()).containsExactly("billing"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void fleetThatLocksInTheWrongTableStaysThereAndIsTold(boolean rightTableExists, CapturedOutput output) {
        if (rightTableExists) { // as when a migration made it
            DistributedLock.over(JdbcBackend.of(source(postgres.url() + "?currentSchema=billing")))
                    .close();
        }
        try (DistributedLock released = DistributedLock.over(JdbcBackend.of(source(postgres.url())))) {
            application("lazy")
                    .withPropertyValues("spring.datasource.hikari.schema=billing")
                    .run(context -> assertExclude(released, lock(context)));
        }
        assertThat(schemasWithALockTable()).hasSize(rightTableExists ? 2 : 1);
        assertThat(output.getErr().lines().filter(line -> line.contains("The locks stay")))
                .singleElement()
                .asString()
                .contains("public", "billing", "holdfast.jdbc.table", "stop all instances");
    }

    @Test
    void tableWithItsSchemaEndsTheWarningAndJoinsBareAndWrappedInstances(CapturedOutput output) {
        String[] settings = {"spring.datasource.hikari.schema=billing", "holdfast.jdbc.table=public.holdfast_lock"};
        application("bare")
                .withPropertyValues(settings)
                .run(bare -> application("lazy")
                        .withPropertyValues(settings)
                        .run(lazy -> assertExclude(lock(bare), lock(lazy))));
        assertThat(output.getAll()).doesNotContain("The locks stay");
    }

    @Test
    void lazyStartChoosesNoTableUntilTheDatabaseAnswers() {
        try (FaultRelay relay = new FaultRelay();
                DistributedLock released = DistributedLock.over(JdbcBackend.of(source(postgres.url())))) {
            String url = postgres.url(relay.route(postgres.port()));
            relay.cut();
            application("no bean")
                    .withPropertyValues(
                            "spring.datasource.url=" + url,
                            "spring.datasource.hikari.schema=billing",
                            "holdfast.store-timeout=500ms",
                            "holdfast.start-lazily=true")
                    .run(context -> {
                        assertThatThrownBy(() -> lock(context).tryAcquire("k")).isInstanceOf(LockStoreException.class);
                        relay.heal();
                        assertExclude(lock(context), released);
                    });
        }
    }

    @Test
    void connectionQuotaIsNotTakenForAMissingTable() throws SQLException {
        try (MySqlServer maria = MySqlServer.mariaDb("--max-user-connections=1")) {
            DataSource source = new DriverManagerDataSource(maria.url(), maria.user(), maria.password());
            JdbcTemplate root = new JdbcTemplate(source);
            DistributedLock.over(JdbcBackend.of(source)).close();
            root.execute("create database billing");
            Map<String, String> limits = Map.of("error1203", "", "error1226", " with max_user_connections 1");
            for (String login : limits.keySet()) {
                root.execute("create user " + login + " identified by 'first'" + limits.get(login));
                root.execute("grant all on holdfast.* to " + login);
                try (Connection only = DriverManager.getConnection(maria.url(), login, "first")) {
                    withoutPool()
                            .withPropertyValues(
                                    "spring.datasource.url=" + maria.url(),
                                    "spring.datasource.username=" + login,
                                    "spring.datasource.hikari.username=" + maria.user(),
                                    "spring.datasource.hikari.password=" + maria.password(),
                                    "spring.datasource.hikari.catalog=billing")
                            .run(context ->
                                    assertThat(context).getFailure().hasStackTraceContaining("max_user_connections"));
                }
                assertThat(root.queryForList("show tables in billing")).isEmpty();
            }
        }
    }

    @Test
    void forUpdateOnASharedRoutingDataSourceIgnoresTheCallersTenant() {
        admin.execute("create database tenant");
        DataSource tenant = source(postgres.url().replace("/postgres", "/tenant"));
        DistributedLock.over(JdbcBackend.forUpdate(tenant)).close();
        ApplicationContextRunner runner = application(pool -> routing(pool, Map.of("tenant", tenant)))
                .withPropertyValues("holdfast.jdbc.share-data-source=true", "holdfast.jdbc.for-update=true");
        runner.run(one -> runner.run(other -> {
            for (int i = 0; i < 6; i++) { // each hold needs another thread, which this one starts
                TENANT.set("tenant");
                try {
                    lock(one).acquire("k" + i, Contexts.LONG);
                } finally {
                    TENANT.remove();
                }
            }
            for (int i = 0; i < 6; i++) {
                assertThat(lock(other).tryAcquire("k" + i)).isEmpty();
            }
        }));
    }

    private void rotate(Consumer<String> tell) {
        admin.execute("alter role " + user + " password 'second'");
        tell.accept("second");
        admin.queryForList("select pg_terminate_backend(pid, 10000) from pg_stat_activity where usename = ?", user);
    }

    private static void assertLocks(ApplicationContext context) {
        assertThat(lock(context).acquire("k", Duration.ofSeconds(20)).release()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"bare", "lazy"})
    void lockFollowsAPasswordThatIsChangedOnTheApplicationsPool(String wrapper) {
        application(wrapper).run(context -> {
            rotate(context.getBean(DataSource.class).unwrap(HikariDataSource.class)::setPassword);
            assertLocks(context);
        });
    }

    @Test
    @Tag("boot4") // providers came with HikariCP 7
    void lockAsksTheApplicationsCredentialsProvider() {
        AtomicReference<String> password = new AtomicReference<>("first");
        application(pool -> {
                    ((HikariConfig) pool).setCredentialsProvider(() -> Credentials.of(user, password.get()));
                    return pool;
                })
                .withPropertyValues("spring.datasource.username=", "spring.datasource.password=")
                .run(context -> {
                    rotate(password::set);
                    assertLocks(context);
                });
    }

    @Test
    void ownPasswordIsReadAgainAndARefusalSaysWhy() {
        Map<String, Object> secrets = new HashMap<>(Map.of("holdfast.jdbc.password", "first"));
        withoutPool()
                .withSystemProperties("com.zaxxer.hikari.aliveBypassWindowMs=60000") // the pool lends a dead connection
                .withPropertyValues("holdfast.jdbc.url=" + postgres.url(), "holdfast.jdbc.username=" + user)
                .withInitializer(context ->
                        context.getEnvironment().getPropertySources().addFirst(new MapPropertySource("vault", secrets)))
                .run(context -> {
                    rotate(untold -> {});
                    // The first calls fail on the connections that were ended.
                    await().atMost(Contexts.LONG)
                            .untilAsserted(
                                    () -> assertThatThrownBy(() -> lock(context).tryAcquire("refused"))
                                            .isInstanceOf(LockStoreException.class)
                                            .hasStackTraceContaining("password authentication failed"));
                    secrets.put("holdfast.jdbc.password", "second");
                    assertLocks(context);
                });
    }

    @Test
    void wrongPasswordFailsALazyStartAndNamesTheProperties() {
        withoutPool()
                .withPropertyValues(
                        "spring.datasource.password=wrong", "holdfast.start-lazily=true", "holdfast.store-timeout=30s")
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("password authentication failed", "spring.datasource.*"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"no bean", "bare"})
    void stoppedContextHasNoConnectionOrThreadAndStartsAgain(String wrapper) {
        application(wrapper).run(context -> {
            RestartTest.assertRestarts(
                    context,
                    () -> admin.queryForObject(
                            "select count(*) from pg_stat_activity where usename = ?", Integer.class, user));
        });
        await().atMost(Contexts.LONG)
                .until(() -> admin.queryForList("select pid from pg_stat_activity where usename = ?", user)
                        .isEmpty());
    }
}
