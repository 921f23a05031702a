package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.LockMode;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Who takes which keys. Every thread acquires, holds, releases and starts again. */
enum Workload {
    SPREAD(1, 32),
    SOLO(1, 1),
    RELAY(8, 1),
    HOT(4, 8),
    WORK(4, 8),
    PAIR(1, 1),
    BATCH(1, 1),
    READERS(4, 8),
    PERMITS(4, 8),
    SKEWED(4, 8),
    CROWD(80, 1),
    THRONG(300, 1),
    SLOW_RELAY(8, 1),
    SLOW_CROWD(80, 1),
    SLOW_THRONG(300, 1);

    /** Those on one exclusive key at a time, which every contender runs. */
    static final List<Workload> PLAIN = List.of(SPREAD, SOLO, RELAY, HOT, WORK);

    static final List<Workload> FURTHER = List.of(PAIR, BATCH, READERS, PERMITS, SKEWED);

    static final int PERMIT_LIMIT = 4;
    private static final int MANY_KEYS = 1_000;

    final int clients;
    final int threadsEach;

    /** What one thread takes at one time. Its keys are sorted. */
    record Turn(LockMode mode, List<String> keys) {}

    Workload(int clients, int threadsEach) {
        this.clients = clients;
        this.threadsEach = threadsEach;
    }

    boolean isContended() {
        return clients > 1;
    }

    /** Returns whether threads of one client want the same key, so that local passes can happen. */
    boolean hasLocalRivals() {
        return isContended() && threadsEach > 1;
    }

    /** Returns the workload that is the same but for having 8 clients, if this one has more. */
    Optional<Workload> withFewClients() {
        return clients <= RELAY.clients ? Optional.empty() : Optional.of(hasSlowDisk() ? SLOW_RELAY : RELAY);
    }

    boolean hasSlowDisk() {
        return this == SLOW_RELAY || this == SLOW_CROWD || this == SLOW_THRONG;
    }

    /** Returns how late the replies are. With zero there is no relay. */
    Duration delay() {
        return Duration.ofMillis(this == SPREAD ? 0 : 1);
    }

    Duration hold() {
        return Duration.ofMillis(this == WORK || this == READERS || this == PERMITS || this == SKEWED ? 1 : 0);
    }

    /** Returns the turns that a thread takes, again and again. They are the same for every contender. */
    List<Turn> turnsOf(int thread, String prefix) {
        Random random = new Random(new Random(thread).nextLong()); // neighbouring seeds begin alike
        IntFunction<Turn> turn = i -> switch (this) {
            case SPREAD, SOLO -> exclusive(prefix, IntStream.of(100 * thread + i % 100));
            case PAIR, BATCH ->
                exclusive(prefix, random.ints(0, MANY_KEYS).distinct().limit(this == PAIR ? 2 : 50));
            case READERS ->
                new Turn(random.nextInt(100) == 0 ? LockMode.EXCLUSIVE : LockMode.SHARED, List.of(prefix + 0));
            case PERMITS -> new Turn(LockMode.PERMIT, List.of(prefix + 0));
            case SKEWED -> exclusive(prefix, IntStream.of(skewedKey(random)));
            default -> exclusive(prefix, IntStream.of(0));
        };
        int count = FURTHER.contains(this) ? 2_000 : isContended() ? 1 : 100;
        return IntStream.range(0, count).mapToObj(turn).toList();
    }

    String title() {
        return Options.word(this) + (delay().isZero() ? ", loopback" : ", 1 ms");
    }

    private static Turn exclusive(String prefix, IntStream keys) {
        return new Turn(
                LockMode.EXCLUSIVE, keys.mapToObj(key -> prefix + key).sorted().toList());
    }

    /** Draws key n 1/n as often as the first. */
    private static int skewedKey(Random random) {
        while (true) {
            int key = random.nextInt(MANY_KEYS);
            if (random.nextInt(key + 1) == 0) {
                return key;
            }
        }
    }
}
