package dev.holdfast.lock.spring;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/** The values of {@code holdfast.backend}. */
enum Backend {
    REDIS("dev.holdfast.lock.redis.RedisBackend"),
    ZOOKEEPER("dev.holdfast.lock.zookeeper.ZooKeeperBackend"),
    JDBC("dev.holdfast.lock.jdbc.JdbcBackend"),
    MONGODB("dev.holdfast.lock.mongodb.MongoBackend"),
    /** For tests. It is never chosen unasked, since it excludes nobody outside the JVM. */
    MEMORY("dev.holdfast.lock.DistributedLock"),
    /** For tests that move the clock or cause faults, through the {@code FakeLockStore} bean. */
    FAKE("dev.holdfast.lock.testkit.fake.FakeLockStore");

    static final List<Backend> STORES = List.of(REDIS, ZOOKEEPER, JDBC, MONGODB);

    final String entryPoint;

    Backend(String entryPoint) {
        this.entryPoint = entryPoint;
    }

    /** Returns the backend that is asked for, or else the only one on the class path. */
    static Backend choose(LockSettings settings, @Nullable ClassLoader loader) {
        Backend asked = settings.values().backend();
        String property = settings.name("backend");
        if (asked != null) {
            if (!ClassUtils.isPresent(asked.entryPoint, loader)) {
                throw new IllegalStateException(
                        property + " is " + asked + ", but dev.holdfast:lock-" + asked + " is not on the class path");
            }
            return asked;
        }
        List<Backend> present = present(loader);
        if (present.isEmpty()) {
            throw new IllegalStateException("Holdfast has no backend. Add dev.holdfast:lock-redis, lock-zookeeper,"
                    + " lock-jdbc or lock-mongodb, or for a test set holdfast.backend=memory");
        }
        if (present.size() > 1) {
            throw new IllegalStateException(
                    "Several Holdfast backends are on the class path. Set " + property + " to one of " + present);
        }
        return present.get(0);
    }

    /** Returns the real stores whose modules are on the class path. */
    static List<Backend> present(@Nullable ClassLoader loader) {
        return STORES.stream()
                .filter(backend -> ClassUtils.isPresent(backend.entryPoint, loader))
                .toList();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
