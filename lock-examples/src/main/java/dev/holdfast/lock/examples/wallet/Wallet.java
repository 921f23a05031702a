package dev.holdfast.lock.examples.wallet;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;

/** The table's {@code fence} column is not mapped, so that no flush can write an older token back. */
@Entity
class Wallet {
    @Id
    private long id;

    private String owner = "";
    private long cents;

    long id() {
        return id;
    }

    long cents() {
        return cents;
    }

    void pay(long amount) {
        if (amount > cents) {
            throw new NotCoveredException(owner + " cannot pay " + amount + " cents");
        }
        cents -= amount;
    }

    static final class NotCoveredException extends RuntimeException {
        private static final long serialVersionUID = 1;

        NotCoveredException(String message) {
            super(message);
        }
    }
}
