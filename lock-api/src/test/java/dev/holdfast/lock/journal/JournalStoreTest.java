package dev.holdfast.lock.journal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.*;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JournalStoreTest {
    private String rowText = "";

    @Test
    void repeatedLeaveOfAClaimThatExpiredOrWaitedLeavesNoTombstone() {
        Journal journal = (Journal) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {Journal.class},
                (self, method, arguments) -> switch (method.getName()) {
                    case "append" ->
                        append(((Journal.Write) arguments[0]).appends().get(0));
                    case "hasCheapWrites" -> false;
                    case "wakeUps", "memos" -> Optional.empty();
                    case "changed" -> List.of();
                    default -> null;
                });
        Claim expired = claim("c.1");
        Claim waiting = claim("c.3");
        Duration lease = Duration.ofSeconds(3);
        try (LockStore store = JournalStore.openUntried(
                journal, new Threads("test"), new StoreSettings("", "c", lease, lease, lease, false))) {
            assertThat(store.renew(List.of(expired)).get(0).join()).isInstanceOf(Standing.Gone.class);
            assertThat(store.join(claim("c.2")).join()).isInstanceOf(Standing.Granted.class);
            assertThat(store.join(waiting).join()).isInstanceOf(Standing.Waiting.class);
            for (Claim claim : List.of(expired, waiting, claim("never.joined"))) {
                store.leave(claim, false).join();
                store.leave(claim, false).join(); // as a Departure does when the answer takes a store timeout
            }
        }
        assertThat(Replay.of(row("id")).snapshot().claims())
                .doesNotContain("\nX c.")
                .contains("\nX never.joined");
    }

    private static Claim claim(String id) {
        return new Waiter(id, "k", LockMode.EXCLUSIVE, 1, Owner.parse("o"), true, Duration.ZERO);
    }

    private synchronized List<Journal.Row> append(Journal.Append append) {
        rowText += append.journal() + 1_000_000;
        return List.of(row(append.key().id()));
    }

    private synchronized Journal.Row row(String id) {
        return new Journal.Row(id, rowText.length(), "\n#none", "", rowText);
    }

    private record Waiter(
            String id, String key, LockMode mode, int limit, Owner owner, boolean waits, Duration minimumHold)
            implements Claim {
        @Override
        public void handedOver(long token) {}

        @Override
        public void recheck() {}
    }
}
