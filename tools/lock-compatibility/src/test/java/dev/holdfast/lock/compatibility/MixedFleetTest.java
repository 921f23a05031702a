package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.compatibility.Client.Hold;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A rolling deploy: the first release's jars in one JVM, today's in another, and both on the same keys. */
class MixedFleetTest {
    private static final int ROUNDS = 10;

    @BeforeAll
    static void needsTheRelease() {
        FirstRelease.directory();
    }

    @ParameterizedTest
    @EnumSource
    void eachModeExcludesTheOtherVersionAsItDoesItsOwn(Store store) {
        for (Version version : Version.values()) {
            try (Client holder = version.jvm().open(store, "holder");
                    Client other = version.other().jvm().open(store, "other")) {
                for (String held : modes(store)) {
                    Hold hold = holder.acquire(held, "pairs");
                    for (String asked : modes(store)) {
                        boolean shares = held.equals(asked) && (held.equals("shared") || held.equals("permit"));
                        assertThat(other.findsBusy(asked, "pairs"))
                                .as("whether %s is excluded while %s holds %s", asked, version, held)
                                .isEqualTo(!shares);
                    }
                    assertThat(other.findsBusy("exclusive", "pairs/other")).isEqualTo(held.equals("both"));
                    hold.release();
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void contendersInEveryModeNeverOverlapAndTheirTokensRise(Store store) {
        Witness witness = new Witness();
        ExecutorService threads = Executors.newCachedThreadPool();
        List<Client> clients = new ArrayList<>();
        try {
            CompletableFuture<Void> start = new CompletableFuture<>();
            List<CompletableFuture<Void>> workers = new ArrayList<>();
            for (Version version : Version.values()) {
                for (String application : List.of("plain", store.isForUpdate() ? "second" : "strict")) {
                    Client client = version.jvm().open(store, application);
                    clients.add(client);
                    // Twice each, so that a client passes or shares a grant among its own threads.
                    for (int copy = 0; copy < (application.equals("plain") ? 2 : 1); copy++) {
                        for (String mode : modes(store)) {
                            workers.add(start.thenRunAsync(() -> contend(version, client, mode, witness), threads));
                        }
                    }
                }
            }
            start.complete(null);
            CompletableFuture.allOf(workers.toArray(CompletableFuture<?>[]::new))
                    .join();
        } finally {
            threads.shutdown();
            clients.forEach(Client::close);
        }
        assertThat(witness.violations()).as("what the witness saw").isEmpty();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_NONE, names = ".*FOR_UPDATE")
    void waitersOfBothVersionsShareOneLineAndAreServedInOrder(Store store) {
        List<String> modes = List.of("exclusive", "shared", "shared", "exclusive", "permit", "permit", "permit");
        for (Version first : Version.values()) {
            List<Client> clients = new ArrayList<>();
            try (Client head = first.jvm().open(store, "head");
                    Client onlooker = first.other().jvm().open(store, "onlooker")) {
                Hold holder = head.acquire("exclusive", "line");
                List<CompletableFuture<Hold>> line = new ArrayList<>();
                for (String mode : modes) {
                    String name = "w" + line.size();
                    Client client =
                            (line.size() % 2 == 0 ? first.other() : first).jvm().open(store, name);
                    clients.add(client);
                    line.add(client.acquireAsync(mode, "line"));
                    await().atMost(Duration.ofMinutes(1))
                            .pollInterval(Duration.ofMillis(10))
                            .until(() -> head.inspect("line").contains(name));
                }
                assertThat(List.of(head.inspect("line"), onlooker.inspect("line")))
                        .containsOnly("held by [head EXCLUSIVE " + holder.token() + "], awaited by [w0 EXCLUSIVE,"
                                + " w1 SHARED, w2 SHARED, w3 EXCLUSIVE, w4 PERMIT, w5 PERMIT, w6 PERMIT]");

                List<Hold> turn = List.of(holder);
                for (int size : List.of(1, 2, 1, 2)) {
                    assertThat(line).as("the waiters behind %s", turn).noneMatch(CompletableFuture::isDone);
                    long before = turn.stream().mapToLong(Hold::token).max().orElseThrow();
                    turn.forEach(Hold::release);
                    turn = line.subList(0, size).stream()
                            .map(CompletableFuture::join)
                            .toList();
                    line.subList(0, size).clear();
                    assertThat(turn).allMatch(hold -> hold.token() > before, "has a token above " + before);
                }
                assertThat(onlooker.inspect("line")).endsWith("awaited by [w6 PERMIT]");
                turn.get(0).release();
                line.get(0).join().release();
                turn.get(1).release();
            } finally {
                clients.forEach(Client::close);
            }
        }
    }

    private static List<String> modes(Store store) {
        return store.isForUpdate()
                ? List.of("exclusive", "both", "transaction")
                : List.of("exclusive", "both", "shared", "permit");
    }

    private static void contend(Version version, Client client, String mode, Witness witness) {
        for (int round = 0; round < ROUNDS; round++) {
            Hold hold = client.acquire(mode, "contended");
            Witness.Visit visit = new Witness.Visit(version, mode, hold.token());
            witness.enter(visit);
            LockSupport.parkNanos(2_000_000); // the work, during which an intruder would be seen
            witness.leave(visit);
            hold.release();
        }
    }
}
