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

/** A kind of server, who competes on it, and by how much Holdfast should lead. */
enum Store {
    REDIS("Redis"),
    ZOOKEEPER("ZooKeeper"),
    POSTGRES("PostgreSQL"),
    MARIADB("MariaDB"),
    MONGODB("MongoDB");

    final String title;

    Store(String title) {
        this.title = title;
    }

    List<Contender> contenders(Workload workload) {
        List<Contender> all = switch (this) {
            case REDIS -> List.of(HOLDFAST, STRICT, REDISSON, REDISSON_FAIR, REDISSON_FENCED, SPRING, SET_NX);
            case ZOOKEEPER -> List.of(HOLDFAST, STRICT, CURATOR);
            case POSTGRES -> List.of(HOLDFAST, STRICT, FOR_UPDATE, SPRING, BARE_FOR_UPDATE);
            case MARIADB -> List.of(HOLDFAST, STRICT, SPRING);
            case MONGODB -> workload.isContended() ? List.of(HOLDFAST, STRICT) : List.of(HOLDFAST, SHEDLOCK);
        };
        // Without local passes to turn off, strictOrder() is the default over again.
        return all.stream()
                .filter(c -> c != STRICT || workload.hasLocalRivals())
                .toList();
    }

    /** Returns the least ratio of Holdfast's grants per second to the fastest peer library's. */
    double target(Workload workload) {
        List<Double> targets = switch (this) {
            case REDIS -> List.of(1.2, 0.95, 1.5, 30.0, 2.5);
            case ZOOKEEPER -> List.of(1.0, 1.3, 1.5, 30.0, 3.0);
            case POSTGRES -> List.of(2.0, 2.0, 1.2, 30.0, 4.0);
            case MARIADB, MONGODB -> List.of(1.0, 1.0, 1.0, 1.0, 1.0);
        };
        return targets.get(Workload.MAIN.indexOf(workload));
    }
}
