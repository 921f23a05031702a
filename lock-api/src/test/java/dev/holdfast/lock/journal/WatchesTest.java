package dev.holdfast.lock.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.*;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.Line;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class WatchesTest {
    private long now;

    @Test
    void keysWithoutWaitersDoNotSlowTheOneThatHasOne() {
        Runner.Worker worker = stub(Runner.Worker.class, null);
        Watches watches = new Watches(stub(Runner.class, null), worker, worker);
        Journal.Row row = new Journal.Row("id", 1, "", "", "");
        for (int i = 0; i < 1_000; i++) {
            Claim once = stub(Claim.class, "k" + i);
            watches.add(once, row);
            watches.remove(once);
        }
        for (int round = 0; round < 20; round++) { // ten seconds of writes that find each key free
            for (int i = 0; i < 1_000; i++) {
                watches.saw("k" + i, 1, new Line(List.of(), 0));
            }
            now += 500_000_000;
            watches.takeDue(key -> false, new ArrayList<>());
        }
        watches.add(stub(Claim.class, "w"), row);
        Line.Entry next = new Line.Entry("w", LockMode.EXCLUSIVE, 1, Owner.parse("o"), 0, 1, 0, 0);
        watches.saw("w", 1, new Line(List.of(next), 0));

        assertThat(Duration.ofNanos(watches.nanosUntilDue())).isLessThan(Duration.ofMillis(10));
    }

    private <T> T stub(Class<T> type, String name) {
        return type.cast(Proxy.newProxyInstance(
                type.getClassLoader(),
                new Class<?>[] {type},
                (self, method, arguments) -> method.getName().equals("nanoTime") ? (Object) now : name));
    }
}
