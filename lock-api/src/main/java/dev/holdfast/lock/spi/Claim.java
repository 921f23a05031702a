package dev.holdfast.lock.spi;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * One place in a key's line. The engine makes it; a store reads it, and calls it to end a wait early.
 *
 * <p>{@link #handedOver} and {@link #recheck} are for speed only: they may be lost, repeated or late. They never block,
 * so an I/O thread may call them. They may call back into the store, so hold no lock of your own meanwhile.
 */
public interface Claim {

    /** Each grant reserves this many tokens, starting at its own, for the client to pass among its threads. */
    int TOKEN_BLOCK = 64;

    /** Returns an id that is never used again: the client id, a dot, and a number, all in {@code 0-9a-z}. */
    String id();

    /** Returns the user's key, without the namespace. It may hold any character, NUL included. */
    String key();

    /** Returns whom it excludes. */
    LockMode mode();

    /** Returns the most holders that it accepts, itself included: 1 if exclusive, the largest int if shared. */
    int limit();

    /**
     * Returns how long the key stays taken even if the holder leaves or dies, or zero. It counts from when a join or
     * renewal first answers {@link Standing.Granted}, so that a hand-over to a dead waiter does not start it.
     */
    Duration minimumHold();

    /** Returns false if the claim only wants a key that is free now. */
    boolean waits();

    /** Returns who is behind it. A local pass changes the thread, so a renewal should store it again if that is cheap. */
    Owner owner();

    /**
     * Returns how long the call behind it waits for the store, if that call has a {@linkplain
     * dev.holdfast.lock.LockRequest#storeTimeout(Duration) store timeout of its own}. It must affect no other key.
     */
    default Optional<Duration> storeTimeout() {
        return Optional.empty();
    }

    /**
     * Tells a waiting claim that the store granted it, without changing its expiry. The engine believes that without asking
     * if the expiry is far enough off, so call {@link #recheck} instead for a grant that the store could still lose.
     */
    void handedOver(long token);

    /**
     * Is {@link #handedOver(long)} for a store that has also moved the claim's expiry, which spares a renewal.
     *
     * @param lease how long the store keeps the claim after the latest join or renewal that it ran before the grant
     */
    default void handedOver(long token, Duration lease) {
        handedOver(token);
    }

    /**
     * Is for a store whose claims can be dropped early by something in this JVM, such as a connection that the application
     * closes. The claim is lost once {@code dropped} is true, which is asked whenever a holder checks its hold.
     *
     * @param dropped turns true before the store can drop the claim, and stays so. It never blocks or throws
     */
    default void endsWhen(BooleanSupplier dropped) {}

    /** Asks the engine to {@linkplain LockStore#renew renew} this claim now, because its standing may have changed. */
    void recheck();
}
