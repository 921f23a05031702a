package dev.holdfast.lock.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.lock.spi.MemoStore;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongSupplier;

/** The memos of a {@link MemoryBackend}. Each request first drops the records whose time has passed. */
final class MemoryMemos {
    private final LongSupplier epochMicros;

    @GuardedBy("this")
    private final Map<Name, Kept> records = new HashMap<>();

    @GuardedBy("this")
    private final NavigableSet<Kept> byTime =
            new TreeSet<>(Comparator.comparingLong(Kept::until).thenComparingLong(Kept::number));

    @GuardedBy("this")
    private long swaps;

    private record Name(String namespace, String key) {}

    private record Kept(Name name, MemoStore.Entry entry, long until, long number) {}

    MemoryMemos(LongSupplier epochMicros) {
        this.epochMicros = epochMicros;
    }

    MemoStore of(String namespace) {
        return new MemoStore() {
            @Override
            public CompletableFuture<Reading> read(String key) {
                return completedFuture(find(new Name(namespace, key)));
            }

            @Override
            public CompletableFuture<Boolean> swap(String key, Swap swap) {
                return completedFuture(replace(new Name(namespace, key), swap));
            }
        };
    }

    synchronized int size() {
        return records.size();
    }

    private synchronized MemoStore.Reading find(Name name) {
        long now = epochMicros.getAsLong();
        while (!byTime.isEmpty() && byTime.first().until < now) {
            Kept oldest = byTime.first();
            records.remove(oldest.name, oldest);
            byTime.remove(oldest);
        }
        Kept kept = records.get(name);
        return new MemoStore.Reading(kept == null ? null : kept.entry, now);
    }

    private synchronized boolean replace(Name name, MemoStore.Swap swap) {
        MemoStore.Reading found = find(name);
        MemoStore.Entry entry = found.entry();
        if (!Objects.equals(entry == null ? null : entry.stamp(), swap.expected()) || found.now() > swap.notAfter()) {
            return false;
        }
        Kept next = new Kept(name, swap.entry(), swap.keepUntil(), ++swaps);
        byTime.add(next);
        Kept old = records.put(name, next);
        if (old != null) {
            byTime.remove(old);
        }
        return true;
    }
}
