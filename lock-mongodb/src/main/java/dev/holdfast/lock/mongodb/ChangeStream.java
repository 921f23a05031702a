package dev.holdfast.lock.mongodb;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoCursor;
import dev.holdfast.lock.spi.Journal;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.bson.Document;
import org.jspecify.annotations.Nullable;

/** Tells of the writes that set {@code freed}. */
final class ChangeStream implements Journal.WakeUps {
    private static final long WAIT_MILLIS = 400;

    /** The server logs an update as the fields that changed, or as the whole document if that is shorter. */
    private static final List<Document> FREED = List.of(
            Document.parse("{$match: {$or: [{'updateDescription.updatedFields.freed': {$exists: true}},"
                    + " {'fullDocument.freed': {$exists: true}}]}}"),
            Document.parse("{$project: {documentKey: 1}}"));

    private final MongoCollection<Document> rows;
    private @Nullable MongoCursor<Document> cursor;

    ChangeStream(MongoCollection<Document> rows) {
        this.rows = rows;
    }

    @Override
    public Set<String> await(Duration timeout) {
        MongoCursor<Document> open = cursor;
        Set<String> ids = new HashSet<>();
        if (open == null) {
            cursor = rows.withTimeout(timeout.toMillis() + WAIT_MILLIS, MILLISECONDS)
                    .watch(FREED)
                    .maxAwaitTime(WAIT_MILLIS, MILLISECONDS)
                    .withDocumentClass(Document.class)
                    .cursor();
            return ids;
        }
        for (Document event = open.tryNext(); event != null; event = open.available() > 0 ? open.next() : null) {
            ids.add(String.valueOf(event.get("documentKey", Document.class).get("_id")));
        }
        if (open.getServerCursor() == null) {
            pause(); // a drop or a rename has ended the stream, and tryNext would return at once for ever
        }
        return ids;
    }

    @Override
    public void pause() {
        MongoCursor<Document> open = cursor;
        cursor = null;
        if (open != null) {
            open.close();
        }
    }
}
