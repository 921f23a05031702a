package dev.holdfast.lock.mongodb;

import static dev.holdfast.lock.mongodb.MongoJournal.NOW;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.ErrorCategory;
import com.mongodb.MongoException;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.Facet;
import com.mongodb.client.model.Filters;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.MemoStore;
import dev.holdfast.lock.spi.RefusedException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.bson.BsonDateTime;
import org.bson.Document;
import org.bson.conversions.Bson;

/** Memos as the documents of a second collection, which the first write prepares. An index has the server sweep them. */
final class MongoMemos implements Journal.Memos {
    private final StartCheck check;
    private final MongoCollection<Document> memos;
    private volatile boolean prepared;

    MongoMemos(StartCheck check) {
        this.check = check;
        this.memos = check.database.getCollection(check.rows.getNamespace().getCollectionName() + "_memo");
    }

    /** A facet makes one result even of no document, and that has the time. */
    @Override
    public MemoStore.Reading read(Journal.Key key, Duration timeout) {
        List<Bson> pipeline = List.of(
                Aggregates.match(Filters.eq(key.id())),
                Aggregates.facet(new Facet("found", Aggregates.limit(1))),
                new Document("$set", new Document("now", NOW)));
        try {
            Document answer =
                    Objects.requireNonNull(within(timeout).aggregate(pipeline).first());
            MemoStore.Entry entry = answer.getList("found", Document.class).stream()
                    .map(found -> new MemoStore.Entry("" + found.get("stamp"), "" + found.get("memo")))
                    .findAny()
                    .orElse(null);
            return new MemoStore.Reading(entry, answer.getLong("now"));
        } catch (MongoException e) {
            throw explained(e);
        }
    }

    @Override
    public boolean swap(Journal.Key key, MemoStore.Swap swap, Duration timeout) {
        Document next = new Document("_id", key.id())
                .append("namespace", key.namespace())
                .append("key", key.key())
                .append("stamp", swap.entry().stamp())
                .append("busyUntil", new BsonDateTime(swap.keepUntil() / 1_000 + 1))
                .append("memo", swap.entry().content());
        try {
            if (!prepared) {
                check.prepareMemos(memos);
                prepared = true;
            }
            if (swap.expected() == null) {
                return within(timeout).insertOne(next).wasAcknowledged();
            }
            Bson inTime = Filters.expr(new Document("$lte", List.of(NOW, swap.notAfter())));
            Bson expected = Filters.and(Filters.eq(key.id()), Filters.eq("stamp", swap.expected()), inTime);
            return within(timeout).replaceOne(expected, next).getMatchedCount() == 1;
        } catch (MongoException e) {
            if (ErrorCategory.fromErrorCode(e.getCode()) == ErrorCategory.DUPLICATE_KEY) {
                return false;
            }
            throw explained(e);
        }
    }

    private MongoCollection<Document> within(Duration timeout) {
        return memos.withTimeout(timeout.toMillis(), MILLISECONDS);
    }

    private static RuntimeException explained(MongoException failure) {
        return StartCheck.isRefusal(failure) ? new RefusedException("" + failure.getMessage(), failure) : failure;
    }
}
