package dev.holdfast.lock.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/** Who takes which keys. Every thread acquires, holds, releases and starts again. */
enum Workload {
    SPREAD(1, 32),
    SOLO(1, 1),
    RELAY(8, 1),
    HOT(4, 8),
    WORK(4, 8),
    /** Is {@link #RELAY} with ten times the clients, and only a side check. */
    CROWD(80, 1);

    static final List<Workload> MAIN = List.of(SPREAD, SOLO, RELAY, HOT, WORK);

    final int clients;
    final int threadsEach;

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

    /** Returns how late the replies are. With zero there is no relay. */
    Duration delay() {
        return Duration.ofMillis(this == SPREAD ? 0 : 1);
    }

    Duration hold() {
        return Duration.ofMillis(this == WORK ? 1 : 0);
    }

    List<String> keysOf(int thread, String prefix) {
        return isContended()
                ? List.of(prefix + "0")
                : IntStream.range(100 * thread, 100 * (thread + 1))
                        .mapToObj(i -> prefix + i)
                        .toList();
    }

    String title() {
        return Options.word(this) + (delay().isZero() ? ", loopback" : ", 1 ms");
    }
}
