package dev.holdfast.lock.redis;

import static java.time.Duration.ZERO;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import java.time.Duration;

/** A claim for tests that call a store without the engine. */
record Asked(String id, String key, LockMode mode, Duration minimumHold) implements Claim {
    Asked(String id, LockMode mode, Duration minimumHold) {
        this(id, "k", mode, minimumHold);
    }

    Asked(String id, LockMode mode) {
        this(id, mode, ZERO);
    }

    Asked(String id, String key) {
        this(id, key, LockMode.EXCLUSIVE, ZERO);
    }

    @Override
    public int limit() {
        return mode == LockMode.EXCLUSIVE ? 1 : 2;
    }

    @Override
    public boolean waits() {
        return true;
    }

    @Override
    public Owner owner() {
        return new Owner("test", "host", "a thread");
    }

    @Override
    public void handedOver(long token) {}

    @Override
    public void recheck() {}
}
