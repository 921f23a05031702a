package dev.holdfast.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.zaxxer.hikari.HikariDataSource;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.servers.Ports;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No password in a URL reaches an exception or a log. Nothing listens at these addresses. */
@Execution(ExecutionMode.SAME_THREAD)
class PasswordTest {
    private static final Logger POSTGRES_LOG = Logger.getLogger("org.postgresql");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:mariadb://shop:hunter2@HOST/db",
                "jdbc:mariadb://shop:hunter2@127.0.0.1/db",
                "jdbc:mariadb:sequential://shop:x/hunter2:y@HOST/db",
                "jdbc:mariadb:HOST/db?password=hunter2",
                "jdbc:mariadb:wrong://HOST/db?keyStorePassword=hunter2",
                "jdbc:mysql://shop:hunter2@HOST/db",
                "jdbc:mysql://shop:hunter2@HOST:x/db",
                "jdbc:mysql://(host=127.0.0.1,port=x,password=hunter2)/db",
                "jdbc:mysql://address=(host=127.0.0.1)(port=x)(password=hunter2)/db",
                "jdbc:mysql://HOST/db?password1=hunter2%zz",
                "jdbc:postgresql://shop:hunter2@HOST/db",
                "jdbc:postgresql://HOST?password=hunter2",
                "jdbc:postgresql://HOST/db?password=hunter2&sslpassword=hunter2",
                "jdbc:postgresql://HOST/db?password=hunter2%zz",
                "jdbc:h2:relative;PASSWORD=hunter2",
                "jdbc:nodriver://shop:hunter2@HOST/db"
            })
    void passwordInAnyFormOfUrlIsNeverShown(String form) {
        String url = form.replace("HOST", "127.0.0.1:" + Ports.free());
        List<String> logged = new CopyOnWriteArrayList<>();
        Handler handler = new Handler() {
            @Override
            public void publish(LogRecord record) {
                logged.add(new SimpleFormatter().format(record));
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        POSTGRES_LOG.setLevel(Level.FINE);
        POSTGRES_LOG.addHandler(handler);
        try {
            assertHidden(catchThrowable(() -> DistributedLock.over(JdbcBackend.of(url, null, null))));
        } finally {
            POSTGRES_LOG.removeHandler(handler);
            POSTGRES_LOG.setLevel(null);
        }
        assertThat(logged).noneMatch(line -> line.contains("hunter2"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdbc:mariadb://shop:hunter2@127.0.0.1/db", "jdbc:nodriver://shop:hunter2@127.0.0.1/db"})
    void passwordInTheUrlOfTheUsersPoolIsNeverShown(String url) {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl(url);
            assertHidden(catchThrowable(() -> DistributedLock.over(JdbcBackend.of(pool))));
        }
    }

    @Test
    void passwordInAUrlStillLogsIn() {
        String options = "?ApplicationName=me@corp&user=" + TestDatabase.USER + "&password=test%2Dsecret&ssl=false";
        String mySql = TestDatabase.MYSQL.url(TestDatabase.MARIADB.port());
        for (String url : List.of(
                TestDatabase.POSTGRES.url() + options,
                mySql.replace("//", "//" + TestDatabase.USER + ":" + TestDatabase.PASSWORD + "@"))) {
            try (DistributedLock lock = DistributedLock.over(JdbcBackend.of(url, null, null))) {
                assertThat(lock.acquire("password", Bench.WAIT).release()).isTrue();
            }
        }
    }

    private static void assertHidden(Throwable failure) {
        assertThat(failure).isInstanceOf(LockStoreException.class);
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        assertThat(trace.toString()).doesNotContain("hunter2");
    }
}
