package dev.holdfast.lock.chaos;

import static java.util.stream.Collectors.joining;

import dev.holdfast.lock.testkit.servers.GaleraCluster;
import dev.holdfast.lock.testkit.servers.MySqlServer;
import dev.holdfast.lock.testkit.servers.PostgresPair;
import dev.holdfast.lock.testkit.servers.PostgresServer;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.util.Arrays;
import java.util.Locale;

/** The stores that a campaign can run on. */
enum SetUp {
    REDIS(Store.REDIS),
    REDIS_SENTINEL(Store.REDIS),
    REDIS_CLUSTER(Store.REDIS),
    REDIS_MOVING(Store.REDIS),
    REDIS_MOVING_JEDIS(Store.REDIS),
    ZOOKEEPER(Store.ZOOKEEPER),
    POSTGRES(Store.VERSION_COLUMN),
    POSTGRES_STANDBY(Store.VERSION_COLUMN),
    MARIADB(Store.VERSION_COLUMN),
    GALERA(Store.VERSION_COLUMN),
    FOR_UPDATE(Store.FOR_UPDATE),
    MONGODB(Store.MONGODB);

    final Store store;

    SetUp(Store store) {
        this.store = store;
    }

    static SetUp named(String name) {
        return Arrays.stream(values())
                .filter(setUp -> setUp.toString().equalsIgnoreCase(name.replace('_', '-')))
                .findFirst()
                .orElseThrow(
                        () -> new IllegalArgumentException("STORE is \"" + name + "\", but must be one of " + names()));
    }

    static String names() {
        return Arrays.stream(values()).map(SetUp::toString).collect(joining(", "));
    }

    Servers start() {
        return switch (this) {
            case REDIS -> new RedisLone(RedisServer.start());
            case REDIS_SENTINEL -> new RedisSentinels();
            case REDIS_CLUSTER -> new RedisShards();
            case REDIS_MOVING, REDIS_MOVING_JEDIS -> new RedisMoving();
            case ZOOKEEPER -> new ZooKeeperEnsemble();
            case POSTGRES, FOR_UPDATE ->
                new SqlLone("PostgreSQL", PostgresServer.start("shared_buffers=16MB"), this == FOR_UPDATE);
            case POSTGRES_STANDBY -> new SqlStandby(PostgresPair.start("shared_buffers=16MB"));
            case MARIADB -> new SqlLone("MariaDB", MySqlServer.mariaDb(), false);
            case GALERA -> new SqlGalera(GaleraCluster.start());
            case MONGODB -> new MongoReplicaSet();
        };
    }

    boolean offers(Job job) {
        return switch (job) {
            case TRANSFER, NESTED_TRANSFER, ASYNC_TRANSFER, BOUNDED_TRANSFER -> true;
            case AUDIT, LIMITED_TRANSFER -> this != FOR_UPDATE;
            case SCHEDULED -> this != FOR_UPDATE && this != ZOOKEEPER;
        };
    }

    boolean hasMemos() {
        return this != FOR_UPDATE;
    }

    /** Returns whether the store can say who holds a key. */
    boolean canBeInspected() {
        return this != FOR_UPDATE;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
