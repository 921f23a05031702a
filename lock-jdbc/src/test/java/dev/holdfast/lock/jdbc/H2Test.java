package dev.holdfast.lock.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class H2Test extends DatabaseCases {
    H2Test() {
        super(TestDatabase.H2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void embeddedDatabaseWorksFromItsUrlAlone(boolean forUpdate) {
        String url = "jdbc:h2:mem:" + bench().table;
        JdbcBackend backend = forUpdate ? JdbcBackend.forUpdate(url, null, null) : JdbcBackend.of(url, null, null);
        try (DistributedLock first = DistributedLock.over(backend);
                DistributedLock second = DistributedLock.over(backend)) {
            LockHandle hold = first.acquire(Bench.KEY, Bench.WAIT);
            assertThat(second.tryAcquire(Bench.KEY, Bench.BRIEFLY)).isEmpty();
            hold.close();
            assertThat(second.acquire(Bench.KEY, Bench.WAIT).fencingToken()).isGreaterThan(hold.fencingToken());
        }
    }

    @Test
    void modeThatStoresEmptyTextAsNullIsFoundAtTheStart() {
        JdbcBackend backend = JdbcBackend.of("jdbc:h2:mem:" + bench().table + ";MODE=Oracle", null, null);
        Bench.assertRefused(() -> DistributedLock.over(backend), "MODE");
    }
}
