package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.cluster.RedisClusterClient;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Keeps locks on Redis or Valkey: one server, Sentinel or Cluster. It opens connections of its own, and never closes a
 * client that it was given.
 */
public final class RedisBackend implements LockBackend {
    private final Connector.Factory connector;
    private final String keyPrefix;
    private final int replicaAcks;
    private final @Nullable ForeignLock sharedWith;
    private final KnownReplicas known = new KnownReplicas();

    private RedisBackend(Builder builder) {
        this.connector = builder.connector;
        this.keyPrefix = builder.keyPrefix;
        this.replicaAcks = builder.replicaAcks;
        this.sharedWith = builder.sharedWith;
    }

    /** Is {@link #builder(RedisClient)} with the default settings. */
    public static RedisBackend of(RedisClient client) {
        return builder(client).build();
    }

    /** Is {@link #builder(RedisClusterClient)} with the default settings. */
    public static RedisBackend of(RedisClusterClient client) {
        return builder(client).build();
    }

    /** Is {@link #builder(String)} with the default settings. */
    public static RedisBackend of(String uri) {
        return builder(uri).build();
    }

    /** Is {@link #builder(RedisURI)} with the default settings. */
    public static RedisBackend of(RedisURI uri) {
        return builder(uri).build();
    }

    /** Returns a builder for the server or the Sentinel group of the URI with which {@code client} was created. */
    public static Builder builder(RedisClient client) {
        Arguments.present("client", client);
        return new Builder((threads, lease, warnings) -> new LettuceConnector(() -> client, threads, () -> {}));
    }

    /** Returns a builder for a cluster. */
    public static Builder builder(RedisClusterClient client) {
        Arguments.present("client", client);
        KnownCluster known = new KnownCluster();
        return new Builder((threads, lease, warnings) ->
                new LettuceClusterConnector(() -> client, known, threads, lease, () -> {}));
    }

    /**
     * Returns a builder for one server or a Sentinel group, on a Lettuce client of the lock's own.
     *
     * @param uri {@code redis://[[user]:password@]host[:port][/database]}, the same with {@code rediss} for TLS, or {@code
     *     redis-sentinel://host:port,host:port#name}
     */
    public static Builder builder(String uri) {
        return builder(parse(Arguments.present("uri", uri).strip()));
    }

    /**
     * Is {@link #builder(String)} for what a text cannot say. A credentials provider is asked again for each connection, so
     * the password may change while the lock runs.
     */
    public static Builder builder(RedisURI uri) {
        Arguments.present("uri", uri);
        return new Builder((threads, lease, warnings) -> LettuceConnector.onOwnClient(uri, threads));
    }

    @Override
    public LockStore open(StoreSettings settings) {
        Threads threads = new Threads("redis");
        Runnable cleanUp = threads::close;
        try {
            Warnings warnings = new Warnings();
            Router router = new Router(
                    connector.make(threads, settings.lease(), warnings),
                    threads,
                    warnings,
                    settings,
                    known,
                    replicaAcks);
            cleanUp = router::close;
            RedisStore store = new RedisStore(router, keyPrefix, settings, sharedWith);
            return sharedWith == null ? store : new MigrationStore(store, sharedWith, settings);
        } catch (Throwable e) {
            try {
                cleanUp.run();
            } catch (RuntimeException | LinkageError also) {
                e.addSuppressed(also);
            }
            throw e instanceof UnsupportedOperationException unsupported ? unsupported : Diagnosis.of(e);
        }
    }

    @SuppressWarnings("UnusedException") // its message quotes the URI, password and all
    private static RedisURI parse(String uri) {
        int schemeEnd = Math.max(0, uri.indexOf("://"));
        try {
            RedisURI address =
                    RedisURI.create(uri.substring(0, schemeEnd).toLowerCase(Locale.ROOT) + uri.substring(schemeEnd));
            // Where a password has an unescaped @, / or #, Lettuce can take a part of it for the host, and log that.
            if (!uri.matches("(?s)[^:]*://[^@]*[@/#?].*@.*")) {
                return address;
            }
        } catch (RuntimeException e) {
            // Is refused below.
        }
        throw new IllegalArgumentException("uri must be like redis://user:password@host:6379/0, with special characters"
                + " percent-encoded. Its value is not shown, since it may hold a password");
    }

    /** The settings of a Redis backend. Each setter refuses a bad value at once. */
    public static final class Builder {
        private final Connector.Factory connector;
        private String keyPrefix = "holdfast:";
        private int replicaAcks = Replicas.AUTOMATIC;
        private @Nullable ForeignLock sharedWith;

        Builder(Connector.Factory connector) {
            this.connector = connector;
        }

        /**
         * Sets how the names of its keys and channels begin; {@code holdfast:} by default. Only locks with the same prefix
         * exclude each other.
         *
         * @param prefix 1 to 256 characters, without braces
         */
        public Builder keyPrefix(String prefix) {
            if (!Arguments.present("prefix", prefix).matches("[^{}]{1,256}")) {
                throw new IllegalArgumentException(
                        "keyPrefix is \"" + prefix + "\", but must have 1 to 256 characters and no braces");
            }
            this.keyPrefix = prefix;
            return this;
        }

        /**
         * Fixes how many replicas must have a grant before it is handed out, and a renewal before it counts. By default
         * one must, if the primary has any or had one within the last lease. While too few answer, calls fail and holds
         * run out.
         *
         * @param replicas 0 for none, so that a failover can give a key two holders
         */
        public Builder replicaAcks(int replicas) {
            if (replicas < 0) {
                throw new IllegalArgumentException("replicaAcks is " + replicas + ", but must be at least 0");
            }
            this.replicaAcks = replicas;
            return this;
        }

        /**
         * Also takes Redisson's {@code getLock(key)}, for a rolling deploy from Redisson. In this and the other shared
         * modes, only exclusive requests without {@code holdAtLeast} are served, and the other library's lock is named
         * without the namespace.
         *
         * @throws IllegalStateException if a shared mode is set already
         */
        public Builder sharedWithRedisson() {
            return sharedWith(ForeignLock.redisson());
        }

        /** Is {@link #sharedWithRedisson()} for the {@code RedisLockRegistry} that has {@code registryKey}. */
        public Builder sharedWithSpringIntegration(String registryKey) {
            if (Arguments.present("registryKey", registryKey).isBlank()) {
                throw new IllegalArgumentException("registryKey is \"" + registryKey + "\", but must not be blank");
            }
            return sharedWith(ForeignLock.springIntegration(registryKey));
        }

        /** Is {@link #sharedWithRedisson()} for locks that are taken with {@code SET <prefix><key> <id> NX}. */
        public Builder sharedWithPlainKeys(String prefix) {
            return sharedWith(ForeignLock.plainKeys(Arguments.present("prefix", prefix)));
        }

        /** Returns the backend. It connects when a lock is built over it. */
        public RedisBackend build() {
            return new RedisBackend(this);
        }

        private Builder sharedWith(ForeignLock foreign) {
            if (sharedWith != null) {
                throw new IllegalStateException(
                        "Keys are shared with " + sharedWith.library() + " already, and one mode is the limit");
            }
            sharedWith = foreign;
            return this;
        }
    }
}
