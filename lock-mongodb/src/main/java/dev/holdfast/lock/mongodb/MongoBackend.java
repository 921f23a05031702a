package dev.holdfast.lock.mongodb;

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
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;

/**
 * Keeps locks in a MongoDB collection, one document for each key in use. It serves every lock type.
 *
 * <p>Writes are journaled on a majority and reads go to the primary, whatever the database or the connection string says.
 * They run on the backend's own threads, so they never join the caller's transaction.
 */
public final class MongoBackend implements LockBackend {
    private static final Duration LEAST_TO_START = Duration.ofSeconds(10);

    private final Supplier<Source> source;
    private final String collection;
    private final Duration sweepAfter;

    /** A database, and what closes its client if that is the backend's own. */
    private record Source(MongoDatabase database, Runnable close) {}

    private MongoBackend(Builder builder) {
        this.source = builder.source;
        this.collection = builder.collection;
        this.sweepAfter = builder.sweepAfter;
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
        Source given = new Source(Arguments.present("database", database), () -> {});
        return new Builder(() -> given);
    }

    /** Is {@link #of(String)}, with settings. */
    public static Builder builder(String connectionString) {
        ConnectionString parsed =
                parse(Arguments.present("connectionString", connectionString).strip());
        return new Builder(() -> {
            // The driver's own limits would leave a server that went silent unnoticed for 20 s, and its close
            // unbounded.
            MongoClient client = MongoClients.create(MongoClientSettings.builder()
                    .applyToServerSettings(server -> server.heartbeatFrequency(2, SECONDS))
                    .applyToSocketSettings(
                            socket -> socket.connectTimeout(3, SECONDS).readTimeout(10, SECONDS))
                    .applyConnectionString(parsed)
                    .build());
            return new Source(
                    client.getDatabase(Objects.requireNonNullElse(parsed.getDatabase(), "holdfast")), client::close);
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
            throw new IllegalArgumentException("connectionString is not valid: "
                    + String.valueOf(e.getMessage()).replaceAll("(?s)'.*'", "'...'"));
        }
    }

    @Override
    public LockStore open(StoreSettings settings) {
        Duration limit = Collections.max(List.of(LEAST_TO_START, settings.storeTimeout()));
        Threads threads = new Threads("mongodb");
        try {
            // With a margin, so that the driver's own timeout comes first: it says what each server answered.
            return threads.open("MongoDB", limit.plusSeconds(1), () -> open(settings, threads, limit));
        } catch (ExecutionException e) {
            throw StartCheck.explain(Objects.requireNonNullElse(e.getCause(), e));
        }
    }

    private LockStore open(StoreSettings settings, Threads threads, Duration limit) {
        Source opened = source.get();
        try {
            StartCheck check = new StartCheck(opened.database, collection, limit);
            check.prepare(sweepAfter);
            return Journal.open(new MongoJournal(check, settings, threads, opened.close), threads, settings, limit);
        } catch (Throwable e) {
            threads.factory("close").newThread(opened.close).start();
            throw e;
        }
    }

    /** The settings of a {@link MongoBackend}. */
    public static final class Builder {
        private final Supplier<Source> source;
        private String collection = "holdfast_lock";
        private Duration sweepAfter = Duration.ofMinutes(10);

        private Builder(Supplier<Source> source) {
            this.source = source;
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

        /** Sets how long a document is idle before it is swept. It must be far longer than any write can be late. */
        Builder sweepAfter(Duration sweepAfter) {
            this.sweepAfter = sweepAfter;
            return this;
        }

        /** Returns the backend. It connects when a lock is built over it. */
        public MongoBackend build() {
            return new MongoBackend(this);
        }
    }
}
