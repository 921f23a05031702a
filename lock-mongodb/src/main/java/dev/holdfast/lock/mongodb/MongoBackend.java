package dev.holdfast.lock.mongodb;

import static com.mongodb.connection.ClusterConnectionMode.MULTIPLE;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;

/**
 * Keeps locks of every type in a MongoDB collection. Writes are journaled on a majority and reads go to the primary,
 * whatever the database says. They run on the backend's own threads, so they never join the caller's transaction.
 */
public final class MongoBackend implements LockBackend {
    private final Function<Threads, MongoDatabase> database;
    private final String collection;

    private MongoBackend(Builder builder) {
        this.database = builder.database;
        this.collection = builder.collection;
    }

    /** Returns a backend on your database, whose client it never closes. */
    public static MongoBackend of(MongoDatabase database) {
        return builder(database).build();
    }

    /** Returns a backend with a client of its own, on the database that the string names, or else on {@code holdfast}. */
    public static MongoBackend of(String connectionString) {
        return builder(connectionString).build();
    }

    /** Is {@link #of(MongoDatabase)}, with settings. */
    public static Builder builder(MongoDatabase database) {
        Arguments.present("database", database);
        return new Builder(threads -> database);
    }

    /** Is {@link #of(String)}, with settings. */
    public static Builder builder(String connectionString) {
        String text = Arguments.present("connectionString", connectionString).strip();
        parse(text.replaceFirst(
                "^mongodb\\+srv://([^?]*).*", "mongodb://$1")); // whose DNS look-up must wait for the start
        return new Builder(threads -> {
            ConnectionString parsed = parse(text);
            boolean discovers = parsed.isDirectConnection() == null && parsed.isLoadBalanced() == null;
            // The driver's own limits would leave a server that went silent unnoticed for 20 s, and a close unbounded.
            MongoClient client = MongoClients.create(MongoClientSettings.builder()
                    .applyToServerSettings(server -> server.heartbeatFrequency(2, SECONDS))
                    .applyToSocketSettings(it -> it.connectTimeout(3, SECONDS).readTimeout(10, SECONDS))
                    .applyConnectionString(parsed)
                    // Given one host, the driver would stay with it after a failover.
                    .applyToClusterSettings(cluster ->
                            cluster.mode(discovers ? MULTIPLE : cluster.build().getMode()))
                    .build());
            threads.atClose(client::close);
            return client.getDatabase(Objects.requireNonNullElse(parsed.getDatabase(), "holdfast"));
        });
    }

    /** The driver takes a password with a slash for a host and a path, and quotes parts of the string in its messages. */
    private static ConnectionString parse(String text) {
        if (!text.matches("mongodb(\\+srv)?://([^/?@]*@[^/?@]*([/?].*)?|[^@]*)")) {
            throw new IllegalArgumentException("connectionString must start with mongodb:// or mongodb+srv://, and"
                    + " any @, / or ? in its password or options must be percent-encoded");
        }
        try {
            return new ConnectionString(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(("connectionString: " + e.getMessage()).replaceAll("(?s)'.*'", "'...'"));
        }
    }

    @Override
    public LockStore open(StoreSettings settings) {
        return open(settings, false);
    }

    /** Makes no collection or index, and takes no trial lock. */
    @Override
    public LockStore openToInspect(StoreSettings settings) {
        return open(settings, true);
    }

    private LockStore open(StoreSettings settings, boolean onlyLooks) {
        Duration limit = Duration.ofSeconds(Math.max(10, settings.storeTimeout().toSeconds()));
        Threads threads = new Threads("mongodb");
        try {
            // With a margin, so that the driver's own timeout comes first: it says what each server answered.
            return threads.open("MongoDB", limit.plusSeconds(1), () -> {
                StartCheck checked = new StartCheck(database.apply(threads), collection, limit, onlyLooks);
                Journal journal = new MongoJournal(checked, settings);
                return onlyLooks
                        ? Journal.openToInspect(journal, threads, settings)
                        : Journal.open(journal, threads, settings, limit);
            });
        } catch (ExecutionException e) {
            throw StartCheck.explain(Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    /** The settings of a {@link MongoBackend}. */
    public static final class Builder {
        private final Function<Threads, MongoDatabase> database;
        private String collection = "holdfast_lock";

        private Builder(Function<Threads, MongoDatabase> database) {
            this.database = database;
        }

        /** Names the collection, which is made if it is missing. The default is {@code holdfast_lock}. */
        public Builder collection(String collection) {
            if (!Arguments.present("collection", collection).matches("(?!system\\.)[^\\s$\\p{Cntrl}]{1,120}")) {
                throw new IllegalArgumentException("collection is " + Arguments.quote(collection)
                        + ", but must be 1 to 120 characters with no space or $, and not start with \"system.\"");
            }
            this.collection = collection;
            return this;
        }

        /** Returns the backend. It connects when a lock is built over it. */
        public MongoBackend build() {
            return new MongoBackend(this);
        }
    }
}
