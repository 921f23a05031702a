package dev.holdfast.lock.benchmarks;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import org.redisson.Redisson;
import org.redisson.api.RLock;
import org.redisson.api.RPermitExpirableSemaphore;
import org.redisson.api.RReadWriteLock;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/** Redisson, with one of its exclusive locks. Its permits are those that expire, as Holdfast's do. */
final class RedissonPeer implements Client {
    private final RedissonClient redisson;
    private final BiFunction<RedissonClient, String, RLock> kind;
    private final Set<String> semaphores = ConcurrentHashMap.newKeySet();

    RedissonPeer(Address address, Parts parts, BiFunction<RedissonClient, String, RLock> kind) {
        Config config = new Config();
        config.useSingleServer().setAddress(address.url());
        this.redisson = Redisson.create(config);
        this.kind = kind;
        parts.atClose(redisson::shutdown);
    }

    @Override
    public AutoCloseable acquire(String key) throws Exception {
        return Client.take(kind.apply(redisson, key));
    }

    @Override
    public AutoCloseable acquireAll(List<String> keys) throws Exception {
        return Client.take(redisson.getMultiLock(
                keys.stream().map(key -> kind.apply(redisson, key)).toArray(RLock[]::new)));
    }

    @Override
    public AutoCloseable readOrWrite(String key, boolean writes) throws Exception {
        RReadWriteLock lock = redisson.getReadWriteLock(key);
        return Client.take(writes ? lock.writeLock() : lock.readLock());
    }

    @Override
    public AutoCloseable permit(String key, int limit) throws Exception {
        RPermitExpirableSemaphore semaphore = redisson.getPermitExpirableSemaphore(key);
        if (semaphores.add(key)) {
            semaphore.trySetPermits(limit);
        }
        String id = semaphore.tryAcquire(TIMEOUT.toSeconds(), 30, TimeUnit.SECONDS);
        if (id == null) {
            throw new TimeoutException();
        }
        return () -> semaphore.release(id);
    }
}
