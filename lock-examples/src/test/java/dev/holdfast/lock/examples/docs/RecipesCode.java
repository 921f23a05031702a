package dev.holdfast.lock.examples.docs;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockEvent;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.recipes.KeyLock;
import dev.holdfast.lock.recipes.LeaderElection;
import dev.holdfast.lock.spi.LockBackend;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;

/** The code of docs/recipes.md. It is compiled, never run. */
abstract class RecipesCode {
    DistributedLock lock;
    Duration wait;

    interface Bank {
        CompletionStage<String> pay(long token);
    }

    interface Outbox {
        void relayBatch(long token);
    }

    interface Metrics {
        void record(LockEvent.Kind kind, Duration waited, Duration held);
    }

    abstract void export(LockHandle hold);

    abstract void callBank(LockHandle permit);

    void exclusive(Accounts accounts, long amount) {
        try (var l = lock.acquire("account:42", wait)) {
            accounts.debit(42, amount, l.fencingToken());
        }
    }

    boolean withLock(Accounts accounts, long amount) {
        boolean ran = lock.tryWithLock("account:42", wait, l -> accounts.debit(42, amount, l.fencingToken()));
        return ran;
    }

    void readers() {
        try (var reading = lock.acquire(LockRequest.shared("prices"), wait)) {
            export(reading);
        }
    }

    void permits() {
        try (var permit = lock.acquire(LockRequest.permit("bank-api", 5), wait)) {
            callBank(permit);
        }
    }

    void severalKeys(Accounts accounts, long amount) {
        try (var both = lock.acquire(LockRequest.allOf(List.of("account:7", "account:42")), wait)) {
            accounts.debit(7, amount, both.fencingToken("account:7"));
            accounts.credit(42, amount, both.fencingToken("account:42"));
        }
    }

    void scheduledJob() {
        LockRequest job = LockRequest.exclusive("report")
                .holdAtLeast(Duration.ofMinutes(1))
                .holdAtMost(Duration.ofMinutes(30));
        lock.tryAcquire(job, Duration.ZERO).ifPresent(run -> {
            try (run) {
                export(run);
            }
        });
    }

    CompletableFuture<String> async(LockRequest request, Bank bank) {
        CompletableFuture<String> receipt = lock.withLockAsync(request, wait, l -> bank.pay(l.fencingToken()));
        return receipt;
    }

    void asyncOnOwnExecutor(LockRequest request, Executor executor) {
        lock.withLockAsync(request, wait, l -> CompletableFuture.runAsync(() -> export(l), executor));
    }

    void lockView() {
        KeyLock stock = KeyLock.of(lock, "stock");
        stock.lock();
        try {
            export(stock.handle());
        } finally {
            stock.unlock();
        }
    }

    LeaderElection leader(Outbox outbox) {
        LeaderElection election = LeaderElection.start(lock, "outbox-relay", term -> {
            while (term.isCurrent()) {
                outbox.relayBatch(term.fencingToken());
            }
        });
        return election;
    }

    DistributedLock listener(LockBackend backend, Metrics metrics) {
        DistributedLock observed = DistributedLock.builder(backend)
                .listener(event -> metrics.record(event.kind(), event.waited(), event.held()))
                .build();
        return observed;
    }
}
