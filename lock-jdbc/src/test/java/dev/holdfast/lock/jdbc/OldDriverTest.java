package dev.holdfast.lock.jdbc;

import static dev.holdfast.lock.LockRequest.exclusive;
import static dev.holdfast.lock.jdbc.Bench.KEY;
import static dev.holdfast.lock.jdbc.Bench.WAIT;
import static dev.holdfast.lock.jdbc.Bench.assertRefused;
import static dev.holdfast.lock.jdbc.Bench.together;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.Driver;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.jdbc.datasource.SimpleDriverDataSource;

/** Real drivers of the least versions and before, each in a class loader of its own. */
class OldDriverTest {

    /** The first has no network timeouts, and the second cannot bind an array of byte arrays. */
    @ParameterizedTest
    @ValueSource(strings = {"42.1.4", "42.2.5"})
    void driverThatCannotLockIsRefusedWithTheLeastVersion(String version) throws Exception {
        try (Bench bench = new Bench(TestDatabase.POSTGRES)) {
            JdbcBackend.Builder backend = through(bench, "postgresql-" + version);
            assertRefused(() -> bench.lock(backend), "Driver is " + version, "42.6.0 or later");
        }
    }

    @Test
    void oldDriverThatCanLockGetsAWarning() throws Exception {
        try (Bench bench = new Bench(TestDatabase.MARIADB)) {
            JdbcBackend.Builder backend = through(bench, "mariadb-java-client-2.7.12");
            assertThat(bench.lock(backend).acquire(KEY, WAIT).release()).isTrue();
            assertThat(bench.report(backend).warnings())
                    .singleElement()
                    .asString()
                    .contains("2.7.12", "3.1.4 or later");
        }
    }

    @Test
    void leastDriverGetsNoWarning() throws Exception {
        try (Bench bench = new Bench(TestDatabase.POSTGRES)) {
            assertThat(bench.report(through(bench, "postgresql-42.6.0")).warnings())
                    .isEmpty();
        }
    }

    @Test
    void leastH2LocksRowsWhileOtherSessionsClose() throws Exception {
        try (Bench bench = new Bench(TestDatabase.H2)) {
            DataSource source = new SimpleDriverDataSource(driver(bench, "h2-2.2.220"), "jdbc:h2:mem:old");
            bench.closeLater(source.getConnection());
            bench.lock(bench.backend(source, true)).close();
            together(6, client -> {
                DistributedLock lock = bench.lock(bench.backend(source, true));
                for (int i = 0; i < 30; i++) {
                    List<Connection> others = new ArrayList<>();
                    while (others.size() < 10) {
                        others.add(source.getConnection());
                    }
                    CompletableFuture<LockHandle> hold = lock.acquireAsync(exclusive(client + "." + i), ZERO);
                    for (Connection other : others) {
                        other.close();
                    }
                    assertThat(hold.join().release()).isTrue();
                }
            });
        }
    }

    private static JdbcBackend.Builder through(Bench bench, String jar) throws IOException {
        String url = bench.database.url();
        return bench.backend(
                new SimpleDriverDataSource(driver(bench, jar), url, TestDatabase.USER, TestDatabase.PASSWORD), false);
    }

    private static Driver driver(Bench bench, String jar) throws IOException {
        URL[] path = {Path.of("target", "old-drivers", jar + ".jar").toUri().toURL()};
        ClassLoader loader = bench.closeLater(new URLClassLoader(path, ClassLoader.getPlatformClassLoader()));
        return ServiceLoader.load(Driver.class, loader).findFirst().orElseThrow();
    }
}
