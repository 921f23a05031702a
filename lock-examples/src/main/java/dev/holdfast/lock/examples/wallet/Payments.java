package dev.holdfast.lock.examples.wallet;

import dev.holdfast.lock.jdbc.Fence;
import dev.holdfast.lock.spring.CurrentLock;
import dev.holdfast.lock.spring.WithLock;
import jakarta.persistence.EntityManager;
import org.hibernate.Session;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

/** Never overdraws a wallet or loses a payment, even if an instance is paused for longer than the lock's lease. */
@Service
class Payments {
    private static final Fence FENCE = Fence.of("wallet", "id", "fence");

    private final EntityManager entities;

    Payments(EntityManager entities) {
        this.entities = entities;
    }

    @WithLock(key = "'wallet:' + #id")
    @Transactional
    public void pay(long id, long cents) {
        long token = CurrentLock.handle().fencingToken();
        entities.unwrap(Session.class).doWork(connection -> FENCE.stamp(connection, id, token));
        Wallet wallet = entities.find(Wallet.class, id);
        entities.refresh(wallet); // only a read after the stamp is fenced, and find may answer from memory
        wallet.pay(cents);
    }
}
