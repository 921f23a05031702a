package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import java.util.function.UnaryOperator;

/** Holdfast on each store. */
final class HoldfastClients {
    private HoldfastClients() {}

    static DistributedLock lock(Address address, UnaryOperator<DistributedLock.Builder> settings) {
        LockBackend backend = switch (address.store()) {
            case REDIS -> RedisBackend.of(address.url());
            case ZOOKEEPER -> ZooKeeperBackend.of(address.url());
            case POSTGRES, MARIADB -> JdbcBackend.of(address.pool());
            case MONGODB -> MongoBackend.of(address.url());
        };
        return settings.apply(DistributedLock.builder(backend)).build();
    }

    static Client forUpdate(Address address) {
        return of(DistributedLock.over(JdbcBackend.forUpdate(address.pool())));
    }

    static Client of(DistributedLock lock) {
        return key -> lock.acquire(key, Client.TIMEOUT);
    }
}
