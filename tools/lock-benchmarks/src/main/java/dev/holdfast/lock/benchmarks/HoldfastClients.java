package dev.holdfast.lock.benchmarks;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.jdbc.JdbcBackend;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.zookeeper.ZooKeeperBackend;
import java.util.List;
import java.util.function.UnaryOperator;

/** Holdfast on each store. */
final class HoldfastClients {
    private HoldfastClients() {}

    static DistributedLock lock(Address address, Parts parts, UnaryOperator<DistributedLock.Builder> settings) {
        LockBackend backend = switch (address.store()) {
            case REDIS, REDIS_REPLICA -> RedisBackend.of(address.url());
            case ZOOKEEPER, ZOOKEEPER_ENSEMBLE -> ZooKeeperBackend.of(address.url());
            case POSTGRES, MARIADB -> JdbcBackend.of(parts.add(address.pool()));
            case MONGODB -> MongoBackend.of(address.url());
        };
        return parts.add(settings.apply(DistributedLock.builder(backend)).build());
    }

    static Client forUpdate(Address address, Parts parts) {
        return of(parts.add(DistributedLock.over(JdbcBackend.forUpdate(parts.add(address.pool())))));
    }

    static Client of(DistributedLock lock) {
        return new Client() {
            @Override
            public AutoCloseable acquire(String key) {
                return lock.acquire(key, TIMEOUT);
            }

            @Override
            public AutoCloseable acquireAll(List<String> keys) {
                return lock.acquire(LockRequest.allOf(keys), TIMEOUT);
            }

            @Override
            public AutoCloseable readOrWrite(String key, boolean writes) {
                return lock.acquire(writes ? LockRequest.exclusive(key) : LockRequest.shared(key), TIMEOUT);
            }

            @Override
            public AutoCloseable permit(String key, int limit) {
                return lock.acquire(LockRequest.permit(key, limit), TIMEOUT);
            }
        };
    }
}
