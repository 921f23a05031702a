package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.DistributedLock;
import java.util.function.UnaryOperator;
import org.redisson.api.RedissonClient;

/** A lock to measure, with its defaults. */
enum Contender {
    HOLDFAST("Holdfast", Kind.OURS),
    STRICT("Holdfast, strictOrder()", Kind.OURS),
    FOR_UPDATE("Holdfast, FOR UPDATE", Kind.OURS),
    REDISSON("Redisson", Kind.LIBRARY),
    REDISSON_FAIR("Redisson, fair", Kind.LIBRARY),
    REDISSON_FENCED("Redisson, fenced", Kind.LIBRARY),
    SPRING("Spring Integration", Kind.LIBRARY),
    CURATOR("Curator", Kind.LIBRARY),
    SHEDLOCK("ShedLock", Kind.LIBRARY),
    SET_NX("bare SET NX", Kind.FLOOR),
    BARE_FOR_UPDATE("bare FOR UPDATE", Kind.FLOOR);

    enum Kind {
        OURS,
        LIBRARY,
        /** The fewest commands that make a lock, with no renewal, token or bound on a call. */
        FLOOR
    }

    final String title;
    final Kind kind;

    Contender(String title, Kind kind) {
        this.title = title;
        this.kind = kind;
    }

    /** Opens one client, with connections of its own. */
    Client open(Address address, Parts parts) {
        return switch (this) {
            case HOLDFAST -> HoldfastClients.of(HoldfastClients.lock(address, parts, UnaryOperator.identity()));
            case STRICT ->
                HoldfastClients.of(HoldfastClients.lock(address, parts, DistributedLock.Builder::strictOrder));
            case FOR_UPDATE -> HoldfastClients.forUpdate(address, parts);
            case REDISSON -> new RedissonPeer(address, parts, RedissonClient::getLock);
            case REDISSON_FAIR -> new RedissonPeer(address, parts, RedissonClient::getFairLock);
            case REDISSON_FENCED -> new RedissonPeer(address, parts, RedissonClient::getFencedLock);
            case SPRING ->
                address.store().hasJournal() ? SqlPeers.spring(address, parts) : RedisPeers.spring(address, parts);
            case CURATOR -> new CuratorPeer(parts.add(CuratorPeer.connect(address)));
            case SHEDLOCK -> ShedLockPeer.open(address, parts);
            case SET_NX -> RedisPeers.setNx(address, parts);
            case BARE_FOR_UPDATE -> SqlPeers.forUpdate(address, parts);
        };
    }

    /** Returns whether it has the workload's kind of lock, and would show something that no other row does. */
    boolean runs(Workload workload) {
        boolean crowded = workload.hasSlowDisk() || workload.withFewClients().isPresent();
        return switch (this) {
            case HOLDFAST -> true;
            case STRICT -> workload == Workload.HOT || workload == Workload.WORK;
            case REDISSON, CURATOR -> !crowded || workload == Workload.CROWD;
            case SPRING -> !crowded && workload != Workload.READERS && workload != Workload.PERMITS;
            case SHEDLOCK -> !workload.isContended();
            default -> Workload.PLAIN.contains(workload);
        };
    }
}
