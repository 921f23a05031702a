package dev.holdfast.lock.cli;

import java.util.ArrayList;
import java.util.List;

/** What can give a key two holders on each kind of store, whatever its start check finds. See docs/guarantees.md. */
final class Hazards {
    private static final Hazard CLOCK = new Hazard("A jump of the server's clock", "Have it slewed, never stepped");

    record Hazard(String cause, String cure) {}

    private Hazards() {}

    static List<Hazard> of(StoreUrl url, boolean forUpdate) {
        List<Hazard> hazards = new ArrayList<>();
        if (url.scheme().startsWith("redis")) {
            hazards.add(new Hazard(
                    "A failover to a replica that did not acknowledge the grant",
                    "Set replicaAcks, here --replica-acks, to the number of replicas"));
            hazards.add(new Hazard(
                    "A restart without its data",
                    "Set appendonly yes and appendfsync always, or keep it down for a lease"));
            hazards.add(new Hazard("An eviction", "Set maxmemory-policy noeviction"));
            hazards.add(new Hazard(
                    "A deposed primary that still serves, active-active replication, or an address that moves to an empty server",
                    "Give all clients one primary"));
            hazards.add(CLOCK);
        } else if (url.scheme().equals("zookeeper")) {
            hazards.add(new Hazard("A rebuilt ensemble", "Stop the holders first, and set a token offset afterwards"));
            hazards.add(new Hazard("A service that closes its Curator client before its lock", "Close the lock first"));
        } else if (forUpdate) {
            hazards.add(new Hazard(
                    "Anything that ends the holder's connection", "Use the version column, whose holds outlast one"));
        } else if (url.scheme().equals("jdbc")) {
            hazards.add(new Hazard(
                    "A failover to an asynchronous replica, or commits that were not durable",
                    "Replicate and commit synchronously"));
            hazards.add(new Hazard("A restore", "Keep clients away for a lease"));
            hazards.add(CLOCK);
        } else {
            hazards.add(new Hazard("A restore, or a forced reconfiguration", "Keep clients away for a lease"));
            hazards.add(CLOCK);
        }
        hazards.add(new Hazard(
                "A forced release, a deleted record, or a holder that is suspended",
                "Have the data's store check the fencing token"));
        return hazards;
    }
}
