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
    Client open(Address address) {
        return switch (this) {
            case HOLDFAST -> HoldfastClients.of(HoldfastClients.lock(address, UnaryOperator.identity()));
            case STRICT -> HoldfastClients.of(HoldfastClients.lock(address, DistributedLock.Builder::strictOrder));
            case FOR_UPDATE -> HoldfastClients.forUpdate(address);
            case REDISSON -> RedisPeers.redisson(address, RedissonClient::getLock);
            case REDISSON_FAIR -> RedisPeers.redisson(address, RedissonClient::getFairLock);
            case REDISSON_FENCED -> RedisPeers.redisson(address, RedissonClient::getFencedLock);
            case SPRING -> address.store() == Store.REDIS ? RedisPeers.spring(address) : SqlPeers.spring(address);
            case CURATOR -> CuratorPeer.open(address);
            case SHEDLOCK -> ShedLockPeer.open(address);
            case SET_NX -> RedisPeers.setNx(address);
            case BARE_FOR_UPDATE -> SqlPeers.forUpdate(address);
        };
    }
}
