package dev.holdfast.lock.testkit.contract;

import dev.holdfast.lock.testkit.FaultRelay;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** What a test class needs to make one client's backend. */
public final class Wiring {
    final FaultRelay relay = new FaultRelay();
    private final String address;
    private final Duration lease;
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private boolean direct;

    Wiring(String address, Duration lease) {
        this.address = address;
        this.lease = lease;
    }

    /** Returns what {@link LockContract#address} returned. */
    public String address() {
        return address;
    }

    /** Returns the loopback port at which this client must reach a server's port, so that faults hit it. */
    public int route(int serverPort) {
        return direct ? serverPort : relay.route(serverPort);
    }

    /** Returns the lease that the lock will have, for a store client whose session must match it. */
    public Duration lease() {
        return lease;
    }

    /** Has a pool or a store client closed after the lock, and returns it. */
    public <T extends AutoCloseable> T closeLater(T resource) {
        resources.push(resource);
        return resource;
    }

    void bypassRelay() {
        direct = true;
    }

    void close() {
        try (relay) {
            for (AutoCloseable resource : resources) {
                resource.close();
            }
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
