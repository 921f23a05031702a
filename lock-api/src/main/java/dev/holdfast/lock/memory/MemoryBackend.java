package dev.holdfast.lock.memory;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Line;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * A store in this JVM. Every lock built over one instance is a client of the same lines.
 *
 * <p>One mutex guards the lines, and waiters are woken after it is released. A line is dropped when it empties. Lines
 * that crashed clients left are dropped by later operations, each of which also looks at the longest-unused line.
 */
public final class MemoryBackend implements LockBackend {
    private final LongSupplier epochMicros;
    private final MemoryMemos memos;
    private final Map<String, Claim> joined = new ConcurrentHashMap<>();
    private final ReentrantLock mutex = new ReentrantLock();

    @GuardedBy("mutex")
    private final Map<Name, Line> lines = new LinkedHashMap<>(16, 0.75f, true);

    @GuardedBy("mutex")
    private long lastToken;

    private record Name(String namespace, String key) {}

    /** Makes a store whose clock starts at the wall clock's time, and never jumps. */
    public MemoryBackend() {
        this(steadyClock());
    }

    /** Makes a store on the given clock, in positive microseconds. */
    public MemoryBackend(LongSupplier epochMicros) {
        this.epochMicros = epochMicros;
        this.memos = new MemoryMemos(epochMicros);
    }

    private static LongSupplier steadyClock() {
        long origin = System.currentTimeMillis() * 1_000 - System.nanoTime() / 1_000;
        return () -> origin + System.nanoTime() / 1_000;
    }

    @Override
    public LockStore open(StoreSettings settings) {
        return new Client(settings);
    }

    /** Returns how many lines and memos have a record. */
    public int size() {
        return names().size() + memos.size();
    }

    private List<Name> names() {
        mutex.lock();
        try {
            return List.copyOf(lines.keySet());
        } finally {
            mutex.unlock();
        }
    }

    private <T> T change(Name name, Function<Line, T> operation) {
        List<Line.Entry> handedOver = new ArrayList<>();
        T result;
        mutex.lock();
        try {
            if (!lines.isEmpty()) {
                apply(lines.keySet().iterator().next(), Line::isEmpty, handedOver);
            }
            result = apply(name, operation, handedOver);
        } finally {
            mutex.unlock();
        }
        for (Line.Entry entry : handedOver) {
            Claim claim = joined.get(entry.id());
            if (claim != null) {
                claim.handedOver(entry.token());
            }
        }
        return result;
    }

    @GuardedBy("mutex")
    private <T> T apply(Name name, Function<Line, T> operation, List<Line.Entry> handedOver) {
        Line line = lines.computeIfAbsent(name, unused -> new Line(List.of(), lastToken));
        line.advanceTo(epochMicros.getAsLong());
        T result = operation.apply(line);
        handedOver.addAll(line.takeHandedOver());
        lastToken = Math.max(lastToken, line.lastToken());
        if (line.isEmpty()) {
            lines.remove(name);
        }
        return result;
    }

    private final class Client implements LockStore {
        private final StoreSettings settings;

        Client(StoreSettings settings) {
            this.settings = settings;
        }

        @Override
        public String name() {
            return "memory";
        }

        @Override
        public CompletableFuture<Standing> join(Claim claim) {
            if (claim.waits()) {
                joined.put(claim.id(), claim);
            }
            return on(claim.key(), line -> line.join(claim, settings));
        }

        @Override
        public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
            return claims.stream()
                    .map(claim -> on(claim.key(), line -> line.renew(claim, settings)))
                    .toList();
        }

        @Override
        public CompletableFuture<Boolean> leave(Claim claim, boolean used) {
            joined.remove(claim.id());
            return on(claim.key(), line -> line.leave(claim.id(), used));
        }

        @Override
        public CompletableFuture<KeyStatus> inspect(String key) {
            return on(key, line -> line.status(key));
        }

        @Override
        public CompletableFuture<List<String>> keys(String prefix, int limit) {
            return completedFuture(names().stream()
                    .filter(name -> name.namespace.equals(settings.namespace()) && name.key.startsWith(prefix))
                    .filter(name -> !change(name, Line::isEmpty))
                    .map(Name::key)
                    .limit(limit)
                    .toList());
        }

        @Override
        public CompletableFuture<Boolean> forceRelease(String key, long token) {
            return on(key, line -> line.forceRelease(token));
        }

        @Override
        public MemoStore memos() {
            return memos.of(settings.namespace());
        }

        @Override
        public void close() {
            joined.keySet().removeIf(id -> id.startsWith(settings.clientId() + '.'));
        }

        private <T> CompletableFuture<T> on(String key, Function<Line, T> operation) {
            return completedFuture(change(new Name(settings.namespace(), key), operation));
        }
    }
}
