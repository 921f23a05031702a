package dev.holdfast.lock.mongodb;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoException;
import com.mongodb.MongoSecurityException;
import com.mongodb.ReadConcern;
import com.mongodb.ReadPreference;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.IndexOptions;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.bson.Document;
import org.slf4j.LoggerFactory;

/** Looks at the server, and prepares the collection. The trial lock that follows shows whatever else is in the way. */
final class StartCheck {
    static final WriteConcern DURABLE = WriteConcern.MAJORITY.withJournal(true);
    /** Unauthorized, AuthenticationFailed, DocumentValidationFailure, a command on a view, APIStrictError, and Atlas's. */
    private static final Set<Integer> REFUSALS = Set.of(13, 18, 121, 166, 323, 8000);

    final MongoDatabase database;
    final MongoCollection<Document> rows;
    final boolean hasChangeStreams;
    private final String server;
    private final boolean replicated;
    private final List<String> warnings = new ArrayList<>();

    StartCheck(MongoDatabase given, String collection, Duration limit, boolean onlyLooks) {
        database = given.withCodecRegistry(MongoClientSettings.getDefaultCodecRegistry())
                .withWriteConcern(DURABLE)
                .withReadConcern(ReadConcern.MAJORITY)
                .withReadPreference(ReadPreference.primary())
                .withTimeout(limit.toMillis(), TimeUnit.MILLISECONDS);
        Document hello = database.runCommand(new Document("hello", 1));
        Document build = ifAllowed(() -> database.runCommand(new Document("buildInfo", 1)), new Document());
        boolean sharded = "isdbgrid".equals(hello.get("msg"));
        rows = database.getCollection(collection);
        server = ("MongoDB " + build.get("version", "")).strip();
        hasChangeStreams = sharded || hello.containsKey("setName");
        replicated = sharded || hello.getList("hosts", String.class, List.of()).size() > 1;
        refuseIf(
                rows,
                hello.getInteger("maxWireVersion", 0) < 13,
                "is on " + server + ", but needs MongoDB 5.0 or later");
        if (!onlyLooks) {
            prepare(rows, warnings::add);
        }
        if (sharded) {
            warnings.add("Holdfast has never been run on a sharded cluster. Leave " + rows.getNamespace()
                    + " unsharded, or shard it by _id alone: otherwise a key can have two holders");
        }
        if (hello.containsKey("arbiters")) {
            warnings.add(
                    "An arbiter does not count for a majority of copies, so locks can stop while a member is away");
        }
    }

    static boolean isRefusal(Throwable failure) {
        if (failure instanceof MongoBulkWriteException bulk) {
            return bulk.getWriteResult().getMatchedCount() == 0
                    && bulk.getWriteResult().getUpserts().isEmpty()
                    && bulk.getWriteErrors().stream().anyMatch(error -> REFUSALS.contains(error.getCode()));
        }
        return failure instanceof MongoSecurityException
                ? failure.getCause() == null || isRefusal(failure.getCause())
                : failure instanceof MongoException mongo && REFUSALS.contains(mongo.getCode());
    }

    static LockStoreException explain(Throwable failure) {
        String message = "MongoDB cannot be used: "
                + (failure instanceof LinkageError ? "the driver must be 5.2 or later, and whole: " : "")
                + (failure instanceof RefusedException ? failure.getMessage() : failure);
        boolean lasts =
                isRefusal(failure) || failure instanceof LinkageError || failure instanceof IllegalArgumentException;
        Throwable cause = lasts ? new RefusedException(message, failure) : failure;
        return failure instanceof LockStoreException ofTrial ? ofTrial : new LockStoreException("", message, cause);
    }

    StoreReport report(Duration lease) {
        String survives = replicated ? "a crash, and a failover" : "a crash";
        return new StoreReport(server, "collection " + rows.getNamespace(), lease, survives, warnings);
    }

    void prepareMemos(MongoCollection<Document> memos) {
        prepare(memos, LoggerFactory.getLogger(MongoBackend.class)::warn);
    }

    private void prepare(MongoCollection<Document> rows, Consumer<String> warn) {
        Document capped = new Document("name", rows.getNamespace().getCollectionName()).append("options.capped", true);
        refuseIf(
                rows,
                ifAllowed(() -> database.listCollections().filter(capped).first() != null, false),
                "is capped, so it would drop documents. Name an ordinary collection");
        List<Document> expiring = ifAllowed(() -> rows.listIndexes().into(new ArrayList<>()), new ArrayList<>());
        expiring.removeIf(index -> !index.containsKey("expireAfterSeconds"));
        for (Document index : expiring) {
            boolean own = index.get("key", Document.class).containsKey("busyUntil");
            refuseIf(rows, !own, "has an index " + index.get("name") + " that could expire holds. Drop it");
        }
        IndexOptions expiry = new IndexOptions().expireAfter(10L, TimeUnit.MINUTES);
        if (expiring.isEmpty()
                && ifAllowed(() -> rows.createIndex(new Document("busyUntil", 1), expiry), "")
                        .isEmpty()) {
            warn.accept(rows.getNamespace()
                    + " is not swept without createIndex({busyUntil: 1}, {expireAfterSeconds: 600})");
        }
    }

    private static void refuseIf(MongoCollection<Document> rows, boolean unfit, String why) {
        if (unfit) {
            throw new RefusedException("collection " + rows.getNamespace() + " " + why, null);
        }
    }

    private static <T> T ifAllowed(Supplier<T> command, T otherwise) {
        try {
            return command.get();
        } catch (MongoException e) {
            if (!isRefusal(e)) {
                throw e;
            }
            return otherwise;
        }
    }
}
