package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** What can be done to a worker and its link. The number that picks a victim is the worker's index. */
record WorkerFaults(List<WorkerProcess> workers) {

    /** Returns those that are pauses or outages of the length that they are given. */
    List<Fault> passing() {
        return List.of(
                onWorker("freeze", Effect.OUTAGE, worker -> {
                    worker.freeze();
                    return worker::thaw;
                }),
                onLink("cut", Effect.ENDED_CONNECTION, FaultRelay::cut, relay -> {}),
                onLink("silence", Effect.OUTAGE, FaultRelay::silence, relay -> {}),
                onLink("hold requests", Effect.OUTAGE, FaultRelay::holdRequests, relay -> {}),
                onLink("hold replies", Effect.OUTAGE, FaultRelay::holdReplies, relay -> {}),
                onLink(
                        "swallow replies",
                        Effect.ENDED_CONNECTION,
                        FaultRelay::holdReplies,
                        FaultRelay::dropConnections));
    }

    /** Returns all but the memory spike. */
    List<Fault> all() {
        Stream<Fault> others = Stream.of(
                onWorker("kill", Effect.DEATH_OF_WORKER, worker -> {
                    worker.kill();
                    return worker::restart;
                }),
                onLink(
                        "delay replies",
                        Effect.OUTAGE,
                        relay -> relay.delayReplies(Duration.ofMillis(900)),
                        relay -> {}),
                onLink("strand connections", Effect.STRANDED_CONNECTION, FaultRelay::strandConnections, relay -> {}));
        return Stream.concat(passing().stream(), others).toList();
    }

    Fault spike() {
        return onWorker("memory spike", Effect.MEMORY_SPIKE, worker -> {
            worker.spike();
            return () -> {};
        });
    }

    private Fault onWorker(String name, Effect effect, Function<WorkerProcess, Runnable> begin) {
        return new Fault(name, effect, victim -> begin.apply(workers.get(victim)));
    }

    private Fault onLink(String name, Effect effect, Consumer<FaultRelay> begin, Consumer<FaultRelay> atEnd) {
        return onWorker(name, effect, worker -> {
            begin.accept(worker.relay);
            return () -> {
                atEnd.accept(worker.relay);
                worker.relay.heal();
            };
        });
    }
}
