package dev.holdfast.lock.testkit.contract;

import static dev.holdfast.lock.testkit.contract.Rig.inParallel;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.recipes.Once;
import dev.holdfast.lock.recipes.Reservations;
import dev.holdfast.lock.recipes.ScheduledJob;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** The recipes that rest on memos, with callers that race on two clients. */
interface OnceCases extends Cases {

    @SideBySide
    default void racingCallersDoEachIdTickAndTicketOnce() {
        List<DistributedLock> clients = List.of(rig().clientWithMemos(), rig().client());
        AtomicInteger works = new AtomicInteger();
        Set<String> results = ConcurrentHashMap.newKeySet();
        List<String> done = new CopyOnWriteArrayList<>();
        List<String> tickets = new CopyOnWriteArrayList<>();

        inParallel(6, thread -> {
            DistributedLock lock = clients.get(thread % 2);
            results.add(Once.of(lock, Duration.ofDays(1)).run(KEY, WAIT, held -> "receipt " + works.incrementAndGet()));
            ScheduledJob.of(lock, KEY).attempts(2).runOnce(Instant.EPOCH, WAIT, held -> done.add("tick"));
            Reservations.of(lock).reserve(KEY, Duration.ofDays(1)).ifPresent(tickets::add);
        });
        assertThat(tickets).hasSize(1);
        inParallel(6, thread -> {
            try {
                Reservations.of(clients.get(thread % 2)).redeem(KEY, tickets.get(0), WAIT, held -> done.add("sale"));
            } catch (Reservations.InvalidTicketException spent) {
                done.add("refused");
            }
        });

        assertThat(results).containsExactly("receipt 1");
        assertThat(done).hasSize(7).containsOnlyOnce("tick", "sale");
        assertThat(ScheduledJob.of(clients.get(0), KEY).lastRun().map(ScheduledJob.Run::state))
                .contains(ScheduledJob.State.SUCCEEDED);
    }
}
