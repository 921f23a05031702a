package dev.holdfast.lock.chaos;

import static dev.holdfast.lock.chaos.RedisNode.LOOPBACK;

import dev.holdfast.lock.testkit.servers.Ports;
import dev.holdfast.lock.testkit.servers.Switchboard;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import redis.clients.jedis.Jedis;

/**
 * A primary and a replica behind one address, as a managed service has them. A failover moves the address, and leaves
 * the connections to the old primary open.
 */
@SuppressWarnings("AddressSelection") // the addresses are literal
final class RedisMoving implements Servers {
    /** Long enough for a holder with the short lease to give up a primary, and for another to take its key. */
    private static final long LINGER_MILLIS = Rules.SHORT_LEASE.multipliedBy(2).toMillis();

    private final Switchboard network = new Switchboard();
    private final int address = Ports.free();
    private volatile RedisNode primary = new RedisNode(network, 0);
    private RedisNode replica = new RedisNode(network, 1);

    RedisMoving() {
        network.open(new InetSocketAddress(LOOPBACK, address), 0, () -> new InetSocketAddress(LOOPBACK, primary.port));
        primary.start();
        newReplica();
    }

    @Override
    public List<String> address(int client, IntUnaryOperator route) {
        return List.of("redis://" + LOOPBACK + ":" + route.applyAsInt(address));
    }

    @Override
    public List<Fault> faults() {
        return List.of(
                new Fault("kill primary and fail over", Effect.ENDED_CONNECTION, pick -> {
                    primary.close();
                    promote();
                    return this::newReplica;
                }),
                new Fault("freeze primary and fail over", Effect.OUTAGE, pick -> {
                    primary.server().freeze();
                    promote();
                    return () -> {
                        replica.server().thaw();
                        Waits.millis(2_000);
                        demote();
                    };
                }),
                new Fault("partition and fail over", Effect.OUTAGE, pick -> {
                    network.partition(Set.of(primary.host));
                    Waits.until("the primary to miss its replica", primary::missesAReplica);
                    promote();
                    return () -> {
                        network.partition(Set.of());
                        demote();
                    };
                }),
                new Fault("switch over", Effect.OUTAGE, pick -> {
                    primary.call(Jedis::failover);
                    Waits.until("the replica to take over", replica::isPrimary);
                    moveAddress();
                    return this::settle;
                }),
                new Fault("fail over beside a living primary", Effect.OUTAGE, pick -> failOverAndLinger()),
                // Clients go on without replicas, and have not asked the new one when it is promoted.
                new Fault(
                        "add first replica and fail over",
                        Effect.UNACKNOWLEDGED_FAILOVER,
                        () -> {
                            replica.close();
                            Waits.millis(LINGER_MILLIS);
                        },
                        pick -> {
                            newReplica();
                            return failOverAndLinger();
                        }),
                new Fault("replace replica", Effect.OUTAGE, pick -> {
                    replica.close();
                    return this::newReplica;
                }),
                ServerFaults.clockAhead(Clock.REDIS, pick -> primary.server(), this::settle));
    }

    @Override
    public void close() {
        primary.close();
        replica.close();
        network.close();
    }

    private Runnable failOverAndLinger() {
        promote();
        Waits.millis(LINGER_MILLIS);
        return this::demote;
    }

    private void promote() {
        replica.call(Jedis::replicaofNoOne);
        moveAddress();
    }

    private void moveAddress() {
        RedisNode old = primary;
        primary = replica;
        replica = old;
    }

    private void demote() {
        replica.call(redis -> redis.replicaof(LOOPBACK, primary.door));
        settle();
    }

    private void newReplica() {
        replica.startAsReplica(primary);
        settle();
    }

    private void settle() {
        Waits.until("the replica to follow", () -> replica.follows(primary) && primary.onlineReplicas() == 1);
    }
}
