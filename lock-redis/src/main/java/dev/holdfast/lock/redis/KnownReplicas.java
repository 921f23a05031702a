package dev.holdfast.lock.redis;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What one backend has learnt of its primaries' {@link Replicas}. It outlasts an opening of the store: the engine opens
 * another when nothing is confirmed, and that one must not take a deposed primary for a server that never had a replica.
 */
final class KnownReplicas {
    private final Map<Place, Replicas> latest = new ConcurrentHashMap<>();

    private record Place(String address, long lease) {}

    Replicas recall(String address, int setting, long lease) {
        return latest.computeIfAbsent(new Place(address, lease), unseen -> new Replicas(setting, lease, ""));
    }

    void remember(String address, long lease, Replicas replicas) {
        latest.put(new Place(address, lease), replicas);
    }

    /** Is for an address that is no longer a primary's. */
    void forget(String address, long lease) {
        latest.remove(new Place(address, lease));
    }
}
