package dev.holdfast.lock.benchmarks;

import static dev.holdfast.lock.benchmarks.Contender.BARE_FOR_UPDATE;
import static dev.holdfast.lock.benchmarks.Contender.CURATOR;
import static dev.holdfast.lock.benchmarks.Contender.FOR_UPDATE;
import static dev.holdfast.lock.benchmarks.Contender.HOLDFAST;
import static dev.holdfast.lock.benchmarks.Contender.REDISSON;
import static dev.holdfast.lock.benchmarks.Contender.REDISSON_FAIR;
import static dev.holdfast.lock.benchmarks.Contender.REDISSON_FENCED;
import static dev.holdfast.lock.benchmarks.Contender.SET_NX;
import static dev.holdfast.lock.benchmarks.Contender.SHEDLOCK;
import static dev.holdfast.lock.benchmarks.Contender.SPRING;
import static dev.holdfast.lock.benchmarks.Contender.STRICT;

import java.util.List;
import java.util.stream.Stream;

/** A set-up of servers, who competes on it, and by how much Holdfast should lead. */
enum Store {
    REDIS("Redis"),
    REDIS_REPLICA("Redis with a replica"),
    ZOOKEEPER("ZooKeeper"),
    ZOOKEEPER_ENSEMBLE("Three ZooKeepers"),
    POSTGRES("PostgreSQL"),
    MARIADB("MariaDB"),
    MONGODB("MongoDB");

    final String title;

    Store(String title) {
        this.title = title;
    }

    /** Returns whether a key's whole line is one record there, which a crowd makes long. */
    boolean hasJournal() {
        return this == POSTGRES || this == MARIADB || this == MONGODB;
    }

    List<Contender> contenders(Workload workload) {
        boolean runs = (this == REDIS_REPLICA || this == ZOOKEEPER_ENSEMBLE)
                ? Workload.PLAIN.contains(workload)
                : hasJournal() || !(workload.hasSlowDisk() || workload == Workload.THRONG);
        List<Contender> all = switch (this) {
            case REDIS -> List.of(HOLDFAST, STRICT, REDISSON, REDISSON_FAIR, REDISSON_FENCED, SPRING, SET_NX);
            case REDIS_REPLICA -> List.of(HOLDFAST, REDISSON, SPRING);
            case ZOOKEEPER -> List.of(HOLDFAST, STRICT, CURATOR);
            case ZOOKEEPER_ENSEMBLE -> List.of(HOLDFAST, CURATOR);
            case POSTGRES -> List.of(HOLDFAST, STRICT, FOR_UPDATE, SPRING, BARE_FOR_UPDATE);
            case MARIADB -> List.of(HOLDFAST, SPRING);
            case MONGODB -> List.of(HOLDFAST, SHEDLOCK);
        };
        return all.stream()
                .filter(contender -> runs && contender.runs(workload))
                .toList();
    }

    /**
     * Returns the least ratio of Holdfast's grants per second to the fastest peer library's. Where none has readers or
     * permits, it is to Holdfast's own on work.
     */
    double target(Workload workload) {
        List<Double> targets = switch (this) {
            case REDIS -> List.of(1.5, 0.97, 1.3, 40.0, 3.0, 1.8, 20.0, 5.0, 3.0, 2.0);
            case ZOOKEEPER -> List.of(1.3, 1.4, 1.5, 60.0, 4.0, 5.0, 25.0, 1.8, 12.0, 1.3);
            case POSTGRES -> List.of(3.0, 2.2, 1.5, 60.0, 5.5, 4.0, 25.0, 5.0, 3.0, 3.0);
            default -> List.of();
        };
        int column = Stream.concat(Workload.PLAIN.stream(), Workload.FURTHER.stream())
                .toList()
                .indexOf(workload);
        return targets.isEmpty() || column < 0 ? 1 : targets.get(column);
    }
}
