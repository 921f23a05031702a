package dev.holdfast.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.testkit.servers.Ports;
import java.sql.SQLException;
import java.util.List;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {

    @ParameterizedTest
    @ValueSource(
            strings = {"", " ", "1st", "a b", "a;b", "a.b.c", "a.", "a\"b", "\"a\"\"\"", "`a`", "a--", "a\n", "a%s"})
    void badNameIsRefusedAtOnce(String name) {
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> JdbcBackend.builder("jdbc:h2:mem:", null, null).table(name))
                .withMessageStartingWith("table is ");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Fence.of("account", "id", name))
                .withMessageStartingWith("fenceColumn is ");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> OptimisticUpdate.of("account", name, "version"))
                .withMessageStartingWith("idColumn is ");
    }

    @Test
    void badSettingIsRefusedAtOnce() {
        assertThatIllegalArgumentException().isThrownBy(() -> JdbcBackend.of(null));
        assertThatIllegalArgumentException()
                .isThrownBy(
                        () -> JdbcBackend.builder("jdbc:h2:mem:", null, null).poolSize(0))
                .withMessage("poolSize is 0, but must be at least 1");
        assertThatThrownBy(() -> JdbcBackend.builder(new JdbcDataSource()).poolSize(4))
                .isInstanceOf(IllegalStateException.class)
                .hasMessageContaining("your DataSource");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> OptimisticUpdate.of("a", "b", "c").attempts(0))
                .withMessage("attempts is 0, but must be at least 1");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TransactionLock.over(JdbcBackend.of("jdbc:h2:mem:", null, null)))
                .withMessageContaining("forUpdate");
    }

    @Test
    void badUrlIsRefusedWithoutShowingItsPassword() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> JdbcBackend.of("postgres://shop:hunter2@127.0.0.1/shop", null, null))
                .withMessageContaining("jdbc:")
                .withMessageNotContaining("hunter2");
        for (String url : List.of("jdbc:nodriver:shop?password=hunter2", "jdbc:h2:shop;PASSWORD=hunter2")) {
            Throwable failure = catchThrowable(() -> DistributedLock.over(JdbcBackend.of(url, null, null)));
            assertThat(failure).isInstanceOf(LockStoreException.class);
            for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
                assertThat(cause.toString()).doesNotContain("hunter2");
            }
        }
    }

    @Test
    void unknownDatabaseIsRefusedNamingTheSupportedOnes() {
        assertThatThrownBy(() -> DistributedLock.over(JdbcBackend.of("jdbc:hsqldb:mem:shop", "SA", "")))
                .isInstanceOf(UnsupportedOperationException.class)
                .hasMessageContainingAll("HSQL", "PostgreSQL, MySQL, MariaDB or H2");
    }

    @Test
    void missingDriverIsARefusal() {
        Bench.assertRefused(
                () -> DistributedLock.over(JdbcBackend.of("jdbc:nodriver:shop", null, null)), "no JDBC driver");
    }

    @Test
    void missingClassIsTheCauseAndNotATimeout() {
        DataSource broken = Spy.on(new JdbcDataSource(), (target, method, arguments) -> {
            throw new NoClassDefFoundError("org/example/Driver");
        });
        assertThatThrownBy(() -> DistributedLock.over(JdbcBackend.of(broken)))
                .hasMessageContaining("org/example/Driver")
                .hasRootCauseInstanceOf(NoClassDefFoundError.class);
    }

    @Test
    void databaseThatIsAwayIsNoRefusal() {
        int port = Ports.free();
        for (TestDatabase database : TestDatabase.values()) {
            Throwable failure =
                    catchThrowable(() -> DistributedLock.over(JdbcBackend.of(database.url(port), "a", "b")));
            assertThat(failure).isInstanceOf(LockStoreException.class);
            assertThat(failure.getCause()).isInstanceOf(SQLException.class);
        }
    }
}
