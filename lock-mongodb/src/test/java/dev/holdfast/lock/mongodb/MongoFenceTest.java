package dev.holdfast.lock.mongodb;

import static com.mongodb.client.model.Updates.inc;
import static com.mongodb.client.model.Updates.set;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import dev.holdfast.lock.LockLostException;
import org.bson.Document;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MongoFenceTest extends Bench {
    private final MongoCollection<Document> items = database.getCollection("items");
    private final MongoFence<Document> fence = MongoFence.of(items, "fence");

    @BeforeEach
    void stock() {
        items.insertOne(new Document("_id", "sku").append("stock", 10));
    }

    private Document item() {
        return items.find().first();
    }

    @Test
    void newHoldersReadShutsOutTheOldHoldersWrite() {
        assertThat(fence.read("sku", 5).orElseThrow()).containsEntry("stock", 10);
        fence.read("sku", 6);

        assertThatThrownBy(() -> fence.update("sku", 5, set("stock", 9))).isInstanceOf(LockLostException.class);
        assertThatThrownBy(() -> fence.read("sku", 5)).isInstanceOf(LockLostException.class);
        assertThat(item()).containsEntry("stock", 10).containsEntry("fence", 6L);
        assertThat(fence.update("sku", 6, inc("stock", -2)).orElseThrow()).containsEntry("stock", 8);
    }

    @Test
    void missingDocumentIsNotMadeAndAnIdIsNeverAQuery() {
        assertThat(fence.update("other", 5, set("stock", 1))).isEmpty();
        assertThat(fence.update(new Document("$ne", "other"), 5, set("stock", 1)))
                .isEmpty();
        assertThat(items.find()).containsExactly(new Document("_id", "sku").append("stock", 10));
    }

    @Test
    void updateInATransactionEndsWithIt() {
        try (ClientSession session = ADMIN.startSession()) {
            session.startTransaction();
            fence.in(session).update("sku", 5, set("stock", 9));
            assertThatThrownBy(() -> fence.in(session).read("sku", 4)).isInstanceOf(LockLostException.class);
            session.abortTransaction();
        }
        assertThat(item()).containsEntry("stock", 10).doesNotContainKey("fence");
    }

    @Test
    void badArgumentsAreNamed() {
        assertThatThrownBy(() -> MongoFence.of(items, "_id")).hasMessageStartingWith("field is \"_id\"");
        assertThatThrownBy(() -> fence.read("sku", 0)).hasMessageStartingWith("token is 0");
        assertThatThrownBy(() -> fence.read(null, 1)).hasMessageStartingWith("id is null");
    }
}
