package dev.holdfast.lock.mongodb;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCommandException;
import com.mongodb.MongoException;
import com.mongodb.MongoSecurityException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.bson.Document;

/** Looks at the server, and prepares the collection. The trial lock that follows shows whatever else is in the way. */
final class StartCheck {
    static final WriteConcern DURABLE = WriteConcern.MAJORITY.withJournal(true);

    private static final int WIRE_OF_5_0 = 13;
    /** Unauthorized, AuthenticationFailed, DocumentValidationFailure, CommandNotSupportedOnView, and Atlas's own. */
    private static final Set<Integer> REFUSALS = Set.of(13, 18, 121, 166, 8000);

    final MongoCollection<Document> rows;

    private final MongoDatabase database;
    private final Document hello;
    private final String version;
    private final List<String> warnings = new ArrayList<>();

    StartCheck(MongoDatabase given, String collection, Duration limit) {
        this.database = given.withCodecRegistry(MongoClientSettings.getDefaultCodecRegistry())
                .withWriteConcern(DURABLE)
                .withReadConcern(ReadConcern.MAJORITY)
                .withReadPreference(ReadPreference.primary())
                .withTimeout(limit.toMillis(), MILLISECONDS);
        this.rows = database.getCollection(collection);
        this.hello = database.runCommand(new Document("hello", 1));
        this.version = ifAllowed(() -> database.runCommand(new Document("buildInfo", 1)))
                .map(build -> "MongoDB " + build.get("version"))
                .orElse("MongoDB");
    }

    static boolean isRefusal(Throwable failure) {
        if (failure instanceof MongoBulkWriteException bulk) {
            return bulk.getWriteResult().getMatchedCount()
                                    + bulk.getWriteResult().getUpserts().size()
                            == 0
                    && bulk.getWriteErrors().stream().anyMatch(error -> REFUSALS.contains(error.getCode()));
        }
        return failure instanceof MongoSecurityException
                ? failure.getCause() == null || isRefusal(failure.getCause())
                : failure instanceof MongoException mongo && REFUSALS.contains(mongo.getCode());
    }

    static LockStoreException explain(Throwable failure) {
        if (failure instanceof LockStoreException explained) {
            return explained;
        }
        String message = "MongoDB cannot be used: "
                + (failure instanceof LinkageError ? "the driver must be 5.2 or later, and whole: " : "")
                + (failure instanceof RefusedException ? failure.getMessage() : failure);
        return new LockStoreException(
                "", message, isRefusal(failure) ? new RefusedException(message, failure) : failure);
    }

    void prepare(Duration sweepAfter) {
        if (hello.getInteger("maxWireVersion", 0) < WIRE_OF_5_0) {
            throw new RefusedException("the server is " + version + ", but Holdfast needs MongoDB 5.0 or later", null);
        }
        Optional<Document> found = ifAllowed(() -> database.listCollections()
                .filter(Filters.eq("name", rows.getNamespace().getCollectionName()))
                .first());
        if (found.filter(info -> info.get("options", new Document()).getBoolean("capped", false))
                .isPresent()) {
            throw new RefusedException(
                    rows.getNamespace() + " is capped, so it would drop holds. Name an ordinary collection", null);
        }
        IndexOptions expiry = new IndexOptions().expireAfter(sweepAfter.toSeconds(), SECONDS);
        if (!isSwept()
                && ifAllowed(() -> rows.createIndex(Indexes.ascending("busyUntil"), expiry))
                        .isEmpty()) {
            warnings.add("Idle documents of " + rows.getNamespace() + " are not swept. Run createIndex({busyUntil: 1},"
                    + " {expireAfterSeconds: " + sweepAfter.toSeconds() + "}) on it");
        }
        if (isSharded()) {
            warnings.add("Holdfast has never been run on a sharded cluster. Leave " + rows.getNamespace()
                    + " unsharded, or shard it by _id alone: otherwise a key can have two holders");
        }
        if (hello.containsKey("arbiters")) {
            warnings.add("The replica set has an arbiter, so no lock is granted or renewed while a member with data is"
                    + " away, unless the others are a majority. Replace the arbiter with a member that has data");
        }
    }

    /** Any other index with an expiry could delete a document that is held. */
    private boolean isSwept() {
        List<Document> expiring = ifAllowed(() -> rows.listIndexes().into(new ArrayList<>())).stream()
                .flatMap(List::stream)
                .filter(index -> index.containsKey("expireAfterSeconds"))
                .toList();
        for (Document index : expiring) {
            if (!index.get("key", Document.class).containsKey("busyUntil")) {
                throw new RefusedException(
                        "index " + index.get("name") + " of " + rows.getNamespace() + " could expire holds. Drop it",
                        null);
            }
        }
        return !expiring.isEmpty();
    }

    boolean hasChangeStreams() {
        return hello.containsKey("setName") || isSharded();
    }

    StoreReport report(Duration lease) {
        boolean replicated =
                isSharded() || hello.getList("hosts", String.class, List.of()).size() > 1;
        String survives = replicated ? "a crash, and a failover" : "a crash";
        return new StoreReport(version, "collection " + rows.getNamespace(), lease, survives, warnings);
    }

    private boolean isSharded() {
        return "isdbgrid".equals(hello.get("msg"));
    }

    /** Gives nothing for what a user without the right, or a client with the strict API, may not ask. */
    private static <T> Optional<T> ifAllowed(Supplier<T> command) {
        try {
            return Optional.ofNullable(command.get());
        } catch (MongoCommandException e) {
            if (isRefusal(e) || e.getErrorCodeName().equals("APIStrictError")) {
                return Optional.empty();
            }
            throw e;
        }
    }
}
