package dev.holdfast.lock.spring;

import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;

/**
 * The settings under {@code holdfast}. An unknown one fails start-up.
 *
 * @param backend Store that keeps the locks. Needed only when several backend modules are on the class path.
 * @param namespace Space of keys. Only applications with the same namespace exclude each other. None by default.
 * @param application Name under which others see this application's claims. By default, spring.application.name.
 * @param lease How long a crashed holder keeps its key.
 * @param timeout How long a WithLock method waits if it has no timeout of its own.
 * @param storeTimeout How long a call or a release waits for a store that does not answer.
 * @param strictOrder Whether every call gets its own place in the store's line, at a cost in speed on a hot key.
 * @param tokenOffset Number added to every token, to keep tokens rising after a move to another store.
 * @param shutdownGrace How long shutdown waits for open holds before it takes them away.
 * @param startLazily Whether the application starts while the store is away. Calls fail until it is back.
 * @param redis Settings of the Redis backend.
 * @param zookeeper Settings of the ZooKeeper backend.
 * @param jdbc Settings of the SQL backend.
 * @param mongodb Settings of the MongoDB backend.
 * @param endpoint Settings of the Actuator endpoint.
 * @param locks More locks, by bean name. Each has these same settings, and inherits none of them.
 */
@ConfigurationProperties(prefix = "holdfast", ignoreUnknownFields = false)
record HoldfastProperties(
        @Nullable Backend backend,
        @Nullable String namespace,
        @Nullable String application,
        @DefaultValue("30s") Duration lease,
        @DefaultValue("3s") Duration timeout,
        @DefaultValue("2s") Duration storeTimeout,
        @DefaultValue("false") boolean strictOrder,
        @DefaultValue("0") long tokenOffset,
        @DefaultValue("10s") Duration shutdownGrace,
        @DefaultValue("false") boolean startLazily,
        @DefaultValue Redis redis,
        @DefaultValue Zookeeper zookeeper,
        @DefaultValue Jdbc jdbc,
        @DefaultValue Mongodb mongodb,
        @DefaultValue Endpoint endpoint,
        @DefaultValue Map<String, HoldfastProperties> locks) {

    /** Binds the settings for conditions and post-processors, which come before the bean. */
    static HoldfastProperties from(Environment environment) {
        return Binder.get(environment)
                .bindOrCreate(
                        "holdfast", Bindable.of(HoldfastProperties.class), new SpacedDurations(BindHandler.DEFAULT));
    }

    /**
     * Settings of the Redis backend.
     *
     * @param url URL of a Redis for the locks alone. By default, the application's own connection is used.
     * @param username ACL user at that URL. It is read again for each new connection.
     * @param password Password at that URL, with no percent-encoding. It is read again for each new connection.
     * @param credentialsProvider Name of a Lettuce RedisCredentialsProvider bean that gives the login at that URL.
     * @param keyPrefix Start of every Redis key and channel that the lock uses.
     * @param replicaAcks Number of replicas that must confirm a grant. By default one, if the primary has any.
     * @param sharedWithRedisson Whether exclusive holds also exclude Redisson's locks of the same name.
     * @param sharedWithSpringIntegration Registry key of a RedisLockRegistry whose locks exclusive holds also exclude.
     * @param sharedWithPlainKeys Prefix of plain SET NX locks that exclusive holds also exclude.
     */
    record Redis(
            @Nullable String url,
            @Nullable String username,
            @Nullable String password,
            @Nullable String credentialsProvider,
            @Nullable String keyPrefix,
            @Nullable Integer replicaAcks,
            @DefaultValue("false") boolean sharedWithRedisson,
            @Nullable String sharedWithSpringIntegration,
            @Nullable String sharedWithPlainKeys) {

        @Override
        public String toString() {
            return "holdfast.redis"; // the URL may hold a password
        }
    }

    /**
     * Settings of the ZooKeeper backend.
     *
     * @param connectString Servers of the ensemble. By default, the application's CuratorFramework bean is used.
     * @param basePath Znode under which the locks are kept.
     */
    record Zookeeper(
            @Nullable String connectString, @Nullable String basePath) {}

    /**
     * Settings of the SQL backend.
     *
     * @param url JDBC URL of a database for the locks alone. By default, the application's own database is used.
     * @param username User that the lock's pool logs in as. By default the application's, unless url is set.
     * @param password Password of that user. It is read again for each new connection.
     * @param poolSize Most connections in the lock's pool. By default 4, or 32 with for-update.
     * @param shareDataSource Whether to use the application's DataSource itself, where busy times can starve renewals.
     * @param forUpdate Whether a hold is an open SELECT FOR UPDATE, not a leased row.
     * @param table Name of the lock's table.
     * @param createTable Whether to create the table if it is missing.
     */
    record Jdbc(
            @Nullable String url,
            @Nullable String username,
            @Nullable String password,
            @Nullable Integer poolSize,
            @DefaultValue("false") boolean shareDataSource,
            @DefaultValue("false") boolean forUpdate,
            @Nullable String table,
            @DefaultValue("true") boolean createTable) {

        @Override
        public String toString() {
            return "holdfast.jdbc"; // keeps the password out of messages
        }
    }

    /**
     * Settings of the MongoDB backend.
     *
     * @param url Connection string of a client for the locks alone. By default, the application's MongoClient is used.
     * @param database Database of the locks on the application's client. By default, the one that its settings name.
     * @param collection Name of the lock's collection.
     */
    record Mongodb(
            @Nullable String url,
            @Nullable String database,
            @Nullable String collection) {

        @Override
        public String toString() {
            return "holdfast.mongodb"; // the URL may hold a password
        }
    }

    /**
     * Settings of the Actuator endpoint.
     *
     * @param forceRelease Whether the endpoint can take a key away from its holder.
     */
    record Endpoint(@DefaultValue("false") boolean forceRelease) {}
}
