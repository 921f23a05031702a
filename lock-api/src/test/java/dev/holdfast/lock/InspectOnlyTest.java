package dev.holdfast.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.spi.LockBackend;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class InspectOnlyTest {
    private final LockBackend store = LockBackend.inMemory();

    @Test
    void seesAndFreesTheKeysOfOthers() {
        try (DistributedLock service = DistributedLock.over(store);
                DistributedLock onCall =
                        DistributedLock.builder(store).inspectOnly().build()) {
            LockHandle held = service.acquire("key", Duration.ofSeconds(30));
            held.keepMemo("note", Duration.ofHours(1));

            assertThat(onCall.list("", 10)).extracting(KeyStatus::key).containsExactly("key");
            assertThat(onCall.memo("key")).contains("note");
            assertThat(onCall.forceRelease("key", held.fencingToken())).isTrue();
            assertThat(onCall.inspect("key").holders()).isEmpty();
        }
    }

    @Test
    void takesNoKey() {
        try (DistributedLock onCall =
                DistributedLock.builder(store).inspectOnly().build()) {
            assertThatThrownBy(() -> onCall.tryAcquire("key"))
                    .isInstanceOf(UnsupportedOperationException.class)
                    .hasMessageContaining("inspectOnly()");
            assertThat(onCall.list("", 10)).isEmpty();
        }
    }
}
