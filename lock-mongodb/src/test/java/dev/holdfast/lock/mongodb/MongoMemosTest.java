package dev.holdfast.lock.mongodb;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.BsonDateTime;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class MongoMemosTest extends Bench {
    private static final Duration DAY = Duration.ofDays(1);

    private final MongoCollection<Document> memos = database.getCollection("holdfast_lock_memo");

    @Test
    void format1IsReadAndWrittenAndALookMakesNoCollection() {
        DistributedLock lock = lock();
        assertThat(lock.memo(KEY)).isEmpty();
        assertThat(database.listCollectionNames()).containsExactly("holdfast_lock");
        memos.insertOne(new Document("_id", "fdfbead1e1c84686142689e927fc27f05e5fb16279790552530e1a9228cf0d43")
                .append("stamp", "5-8")
                .append("memo", "1 cdd5a4fb 7 4102444800000000 paid"));

        try (LockHandle held = lock.acquire(KEY, WAIT)) {
            assertThat(held.memo()).contains("paid");
            held.keepMemo("new", DAY);
        }
        Document stored = memos.find().first();
        assertThat(stored)
                .containsOnlyKeys("_id", "namespace", "key", "stamp", "busyUntil", "memo")
                .containsEntry("key", KEY);
        assertThat(stored.getString("memo")).matches("1 \\w{8} \\d+ \\d{16} new");
    }

    @Test
    void expiredMemosLeaveNothingBehind() {
        expire(1_000, WAIT);
    }

    @Test
    @Tag("scale")
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void millionExpiredMemosLeaveNothingBehind() {
        expire(1_000_000, Duration.ofMinutes(30));
    }

    /** They are copies of a real one, as it is a day after its time. */
    private void expire(int count, Duration patience) {
        try (LockHandle held = lock().acquire(KEY, WAIT)) {
            held.keepMemo("stays", DAY);
        }
        Document old = memos.find().first();
        old.put(
                "busyUntil",
                new BsonDateTime(old.getDate("busyUntil")
                        .toInstant()
                        .minus(DAY.multipliedBy(2))
                        .toEpochMilli()));
        for (int done = 0; done < count; done += 1_000) {
            memos.insertMany(IntStream.range(done, done + 1_000)
                    .mapToObj(i -> new Document(old).append("_id", "copy" + i))
                    .toList());
        }

        Awaitility.await().atMost(patience).until(() -> memos.estimatedDocumentCount() == 1);
        assertThat(lock().memo(KEY)).contains("stays");
    }
}
