package dev.holdfast.lock.mongodb;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.ReturnDocument;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.UpdateOptions;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.bson.Document;
import org.bson.conversions.Bson;

/**
 * A key's row as a document, format 1. An append is one update with a pipeline, stamped with the server's {@code $$NOW}.
 *
 * <p>The driver may retry it, on a new primary too. A repeat is one more entry in the journal, of which the first counts.
 * Nothing is read that a majority does not have, so no answer rests on a write that a failover takes back.
 */
final class MongoJournal implements Journal {
    private static final UpdateOptions UPSERT = new UpdateOptions().upsert(true);
    private static final FindOneAndUpdateOptions UPSERT_AND_READ =
            new FindOneAndUpdateOptions().upsert(true).returnDocument(ReturnDocument.AFTER);
    static final Document NOW = op("$multiply", new Document("$toLong", "$$NOW"), 1_000);
    private static final Document JOURNAL = op("$ifNull", "$journal", "");
    private static final Document NEXT_VERSION = op("$max", op("$add", "$version", 1), NOW);

    private final MongoCollection<Document> rows;
    private final StoreSettings settings;
    private final StoreReport report;
    private final Optional<WakeUps> wakeUps;
    private final Memos memos;

    MongoJournal(StartCheck checked, StoreSettings settings) {
        this.rows = checked.rows;
        this.settings = settings;
        this.report = checked.report(settings.lease());
        this.wakeUps = checked.hasChangeStreams ? Optional.of(new ChangeStream(rows)) : Optional.empty();
        this.memos = new MongoMemos(checked);
    }

    @Override
    public String name() {
        return "MongoDB";
    }

    @Override
    public Optional<StoreReport> report() {
        return Optional.of(report);
    }

    @Override
    public List<Row> append(Write write) {
        MongoCollection<Document> timed = within(write.timeout());
        List<Append> appends = write.appends();
        List<String> ids = appends.stream().map(append -> append.key().id()).toList();
        try {
            if (appends.size() == 1) {
                Document after =
                        timed.findOneAndUpdate(Filters.eq(ids.get(0)), update(appends.get(0)), UPSERT_AND_READ);
                return List.of(row(Objects.requireNonNull(after)));
            }
            List<UpdateOneModel<Document>> updates = new ArrayList<>();
            appends.forEach(
                    one -> updates.add(new UpdateOneModel<>(Filters.eq(one.key().id()), update(one), UPSERT)));
            timed.bulkWrite(updates, new BulkWriteOptions().ordered(false));
        } catch (MongoException e) {
            throw StartCheck.isRefusal(e) ? new RefusedException(String.valueOf(e.getMessage()), e) : e;
        }
        return find(timed, Filters.in("_id", ids));
    }

    /** Each expression sees the document as it was before. A text is a literal, or one with a dollar would be a path. */
    private List<Bson> update(Append append) {
        Document base = literal(append.base());
        Document cut = op("$indexOfBytes", JOURNAL, base);
        Document stale = op("$and", op("$lt", cut, 0), "$version");
        Document kept = op("$substrBytes", JOURNAL, op("$max", cut, 0), -1);
        Document me = literal(settings.clientId());
        Document sharedAt = op("$cond", op("$eq", op("$ifNull", "$writer", me), me), "$sharedAt", "$$NOW");
        // Another client can only be waiting if it wrote within a waiting lease. Otherwise nobody needs to be woken.
        long waitingLease = settings.waitingLease().toMillis();
        Document awaited = op("$gt", sharedAt, op("$subtract", "$$NOW", waitingLease));
        Document fields = new Document("namespace", literal(append.key().namespace()))
                .append("key", literal(append.key().key()))
                .append("version", NEXT_VERSION)
                .append("busyUntil", op("$max", "$busyUntil", op("$add", "$$NOW", append.busyFor() / 1_000 + 1)))
                .append("base", op("$cond", stale, "$base", base))
                .append("claims", op("$cond", stale, "$claims", literal(append.claims())))
                .append("journal", op("$concat", kept, literal(append.journal()), new Document("$toString", NOW)))
                .append("writer", me)
                .append("sharedAt", sharedAt)
                .append("freed", append.frees() ? op("$cond", awaited, NEXT_VERSION, "$$REMOVE") : "$$REMOVE");
        return List.of(new Document("$set", fields));
    }

    @Override
    public List<Row> changed(Map<String, Long> versions, Duration timeout) {
        List<Bson> newer = new ArrayList<>();
        versions.forEach((id, version) -> newer.add(Filters.and(Filters.eq(id), Filters.gt("version", version))));
        return find(within(timeout), Filters.and(Filters.in("_id", versions.keySet()), Filters.or(newer)));
    }

    @Override
    public Optional<Reading> read(String id, Duration timeout) {
        return readings(Filters.eq(id), timeout).stream().findFirst();
    }

    /** It compares bytes, since the collection's collation may ignore letter case, and a pattern cannot hold a NUL. */
    @Override
    public List<Reading> scan(String namespace, String prefix, String after, Duration timeout) {
        Document matches = op(
                "$and",
                op("$gt", "$busyUntil", "$$NOW"),
                op("$eq", op("$indexOfBytes", "$key", literal(prefix)), 0),
                op("$eq", op("$indexOfBytes", "$namespace", literal(namespace)), 0),
                op("$eq", op("$indexOfBytes", literal(namespace), "$namespace"), 0));
        return readings(Filters.and(Filters.gt("_id", after), Filters.expr(matches)), timeout);
    }

    @Override
    public Optional<WakeUps> wakeUps() {
        return wakeUps;
    }

    @Override
    public Optional<Memos> memos() {
        return Optional.of(memos);
    }

    private List<Reading> readings(Bson filter, Duration timeout) {
        List<Bson> pipeline = List.of(
                Aggregates.match(filter),
                new Document("$sort", new Document("_id", 1)),
                new Document("$limit", BATCH),
                new Document("$set", new Document("now", NOW)));
        return within(timeout)
                .aggregate(pipeline)
                .batchSize(BATCH + 1)
                .map(found -> new Reading(row(found), found.get("key", ""), found.getLong("now")))
                .into(new ArrayList<>());
    }

    private MongoCollection<Document> within(Duration timeout) {
        return rows.withTimeout(timeout.toMillis(), MILLISECONDS);
    }

    private static List<Row> find(MongoCollection<Document> timed, Bson filter) {
        return timed.find(filter).batchSize(BATCH + 1).map(MongoJournal::row).into(new ArrayList<>());
    }

    /** A damaged journal or snapshot reads as text that no replay accepts, which is an error for its key alone. */
    private static Row row(Document found) {
        long version = found.get("version") instanceof Number number ? number.longValue() : 0;
        return new Row(
                "" + found.get("_id"), version, text(found, "base"), text(found, "claims"), text(found, "journal"));
    }

    private static String text(Document found, String field) {
        return found.get(field) instanceof String text ? text : "\n?";
    }

    private static Document literal(String text) {
        return new Document("$literal", text);
    }

    private static Document op(String operator, Object... operands) {
        return new Document(operator, List.of(operands));
    }
}
