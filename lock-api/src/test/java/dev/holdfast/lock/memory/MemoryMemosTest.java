package dev.holdfast.lock.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.spi.MemoStore;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class MemoryMemosTest {
    private final AtomicLong now = new AtomicLong(1);
    private final MemoryMemos all = new MemoryMemos(now::get);
    private final MemoStore memos = all.of("");

    @Test
    void millionExpiredMemosLeaveNothingBehind() {
        MemoStore.Entry entry = new MemoStore.Entry("1-1", "");
        for (int i = 0; i <= 1_000_000; i++) {
            memos.swap("key" + i, new MemoStore.Swap(null, 1, entry, i + 1L));
        }
        now.set(1_000_001);

        assertThat(memos.read("key1000000").join().entry()).isEqualTo(entry);
        assertThat(all.size()).isEqualTo(1);
    }
}
