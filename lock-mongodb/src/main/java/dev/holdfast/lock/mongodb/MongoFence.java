package dev.holdfast.lock.mongodb;

import com.mongodb.ReadPreference;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.FindOneAndUpdateOptions;
import com.mongodb.client.model.ReturnDocument;
import com.mongodb.client.model.Updates;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.spi.Arguments;
import java.util.Optional;
import org.bson.Document;
import org.bson.conversions.Bson;
import org.jspecify.annotations.Nullable;

/**
 * Reads and updates your documents only for the newest holder of a lock, whichever store keeps that lock. The highest token
 * seen stays in a field of the document, so both calls write, journaled on a majority. Guard a document with one key only.
 */
public final class MongoFence<T> {
    private final MongoCollection<T> collection;
    private final String field;
    private final @Nullable ClientSession session;

    private MongoFence(MongoCollection<T> collection, String field, @Nullable ClientSession session) {
        this.collection = collection;
        this.field = field;
        this.session = session;
    }

    /** Returns a fence that keeps the token in {@code field} of each document. */
    public static <T> MongoFence<T> of(MongoCollection<T> collection, String field) {
        if (!Arguments.present("field", field).matches("(?!_id$)[^\\s$\\p{Cntrl}]+")) {
            throw new IllegalArgumentException(
                    "field is " + Arguments.quote(field) + ", but must be a name with no space or $, other than _id");
        }
        MongoCollection<T> durable = Arguments.present("collection", collection)
                .withWriteConcern(StartCheck.DURABLE)
                .withReadPreference(ReadPreference.primary());
        return new MongoFence<>(durable, field, null);
    }

    /** Returns this fence for a session. In a transaction, read through it first, and commit on a majority. */
    public MongoFence<T> in(ClientSession session) {
        return new MongoFence<>(collection, field, Arguments.present("session", session));
    }

    /**
     * Reads the document with an {@code _id}, if there is one, and shuts out lower tokens from now on. Read through the
     * fence whatever you will write back: fencing only the write still loses updates.
     *
     * @throws LockLostException if a higher token has been here
     */
    public Optional<T> read(Object id, long token) {
        return update(id, token, Updates.combine());
    }

    /**
     * Updates the document with an {@code _id}, and returns it as it then is, or nothing if there is none.
     *
     * @throws LockLostException if a higher token has been here. Nothing is changed then
     */
    public Optional<T> update(Object id, long token, Bson update) {
        if (token < 1) {
            throw new IllegalArgumentException("token is " + token + ", but must be at least 1");
        }
        Bson byId = new Document("_id", new Document("$eq", Arguments.present("id", id)));
        Bson newest = Filters.and(byId, Filters.not(Filters.gt(field, token)));
        Bson stamped = Updates.combine(Arguments.present("update", update), Updates.set(field, token));
        FindOneAndUpdateOptions after = new FindOneAndUpdateOptions().returnDocument(ReturnDocument.AFTER);
        T found = session == null
                ? collection.findOneAndUpdate(newest, stamped, after)
                : collection.findOneAndUpdate(session, newest, stamped, after);
        if (found == null && exists(Filters.and(byId, Filters.gt(field, token)))) {
            String message = "The fence of " + Arguments.quote(id) + " has seen a higher token than " + token;
            throw new LockLostException(id.toString(), message, null);
        }
        return Optional.ofNullable(found);
    }

    private boolean exists(Bson filter) {
        return (session == null ? collection.countDocuments(filter) : collection.countDocuments(session, filter)) > 0;
    }
}
