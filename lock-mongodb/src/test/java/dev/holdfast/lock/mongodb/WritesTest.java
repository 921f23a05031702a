package dev.holdfast.lock.mongodb;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.client.MongoClients;
import com.mongodb.client.model.Filters;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Updates;
import com.mongodb.event.CommandListener;
import com.mongodb.event.CommandStartedEvent;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.Journal;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** What the backend sends, and what it makes of the replies. */
class WritesTest extends Bench {
    private final List<BsonDocument> sent = new CopyOnWriteArrayList<>();

    private DistributedLock watched(String options) {
        CommandListener listener = new CommandListener() {
            @Override
            public void commandStarted(CommandStartedEvent event) {
                sent.add(event.getCommand().clone());
            }
        };
        MongoClientSettings settings = MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(url() + options))
                .addCommandListener(listener)
                .build();
        return lock(MongoBackend.of(closeLater(MongoClients.create(settings)).getDatabase(name)));
    }

    private List<BsonDocument> sent(String... commands) {
        return sent.stream()
                .filter(command -> List.of(commands).contains(command.getFirstKey()))
                .toList();
    }

    private void failNextWrite(Object mode, Document failure) {
        failure.append("failCommands", List.of("findAndModify")).append("appName", name);
        SERVER.run(new Document("configureFailPoint", "failCommand")
                .append("mode", mode)
                .append("data", failure));
        closeLater(() -> SERVER.run(new Document("configureFailPoint", "failCommand").append("mode", "off")));
    }

    @Test
    void writesAreJournaledOnAMajorityAndReadsAreFromThePrimaryWhateverTheDatabaseSays() {
        DistributedLock lock = watched("&w=0&journal=false&readPreference=secondary&readConcernLevel=available");
        lock.acquire(KEY, ZERO);
        lock.inspect(KEY);

        assertThat(sent("update")).isNotEmpty();
        assertThat(sent("findAndModify", "update"))
                .allMatch(write -> write.get("writeConcern").equals(BsonDocument.parse("{w: 'majority', j: true}")));
        assertThat(sent("find", "aggregate"))
                .isNotEmpty()
                .allMatch(read -> read.getDocument("readConcern").toJson().contains("majority"))
                .noneMatch(read -> read.toJson().contains("secondary"));
    }

    @Test
    void writeThatTheDriverRetriesAfterItLandedMakesOneClaim() {
        DistributedLock lock = watched("");
        sent.clear();
        failNextWrite(
                new Document("times", 1),
                Document.parse(
                        "{errorLabels: ['RetryableWriteError'], writeConcernError: {code: 189, errmsg: 'down'}}"));

        LockHandle hold = lock.acquire(KEY, WAIT);
        hold.confirm(); // the driver may wait 10 s to retry, so a renewal can be among the writes in any case

        List<BsonDocument> joins = sent("findAndModify").stream()
                .filter(write -> write.toJson().contains("\\nJ "))
                .toList();
        assertThat(joins).hasSize(2);
        assertThat(joins.get(1).getInt64("txnNumber")).isEqualTo(joins.get(0).getInt64("txnNumber"));
        KeyStatus status = lock().inspect(KEY);
        assertThat(status.holders()).singleElement().matches(holder -> holder.token() == hold.fencingToken());
        assertThat(status.waiters()).isEmpty();
        assertThat(hold.release()).isTrue();
    }

    @Test
    void writeThatNoMajorityConfirmedIsNoGrant() {
        DistributedLock lock = watched("");
        failNextWrite("alwaysOn", Document.parse("{writeConcernError: {code: 100, errmsg: 'not enough members'}}"));

        assertThatThrownBy(() -> lock.tryAcquire(LockRequest.exclusive(KEY).storeTimeout(Duration.ofSeconds(1)), ZERO))
                .isInstanceOf(LockStoreException.class);

        assertThat(sent("findAndModify")).isNotEmpty();
        until(() -> rows.countDocuments(Filters.eq("key", KEY)) == 1);
        assertThat(lock.stats().holds()).isZero();
    }

    @Test
    void changeStreamTellsOfAReleaseOnlyIfAnotherClientMayWait() {
        DistributedLock holder = lock();
        ChangeStream stream = new ChangeStream(rows);
        closeLater(stream::pause);
        stream.await(WAIT);
        holder.acquire("alone", ZERO).close();
        LockHandle hold = holder.acquire(KEY, ZERO);
        DistributedLock waiter = watched("");
        CompletableFuture<LockHandle> next = waiter.acquireAsync(LockRequest.exclusive(KEY), WAIT);
        until(() -> sent("getMore").size() > 0);

        hold.close();

        assertThat(next.join().isHeld()).isTrue();
        waiter.close();
        until(() -> sent("killCursors").size() == 1);
        until(() -> {
            Set<String> freed = stream.await(WAIT);
            assertThat(freed).isSubsetOf(Journal.Key.of("", KEY).id());
            return !freed.isEmpty();
        });
    }

    @Test
    void changeStreamGoesOnAfterItsCollectionIsDropped() {
        rows.insertOne(new Document());
        ChangeStream stream = new ChangeStream(rows);
        closeLater(stream::pause);
        stream.await(WAIT);

        rows.drop();

        until(() -> {
            rows.insertOne(new Document("freed", 1));
            return !stream.await(WAIT).isEmpty();
        });
    }

    @Test
    void idleDocumentsAreSweptAndTokensGoOnRising() {
        rows.createIndex(new Document("busyUntil", 1), new IndexOptions().expireAfter(1L, TimeUnit.SECONDS));
        MongoBackend backend = MongoBackend.of(database);
        DistributedLock lock = closeLater(
                DistributedLock.builder(backend).lease(Duration.ofSeconds(5)).build());
        LockHandle kept = lock.acquire("kept", WAIT);
        LockHandle first = lock.acquire(KEY, WAIT);
        first.close();

        until(() -> rows.countDocuments() == 1);

        assertThat(lock().tryAcquire("kept")).isEmpty();
        assertThat(kept.release()).isTrue();
        assertThat(lock.acquire(KEY, WAIT).fencingToken()).isGreaterThan(first.fencingToken());
    }

    @Test
    void documentOfFormat1GivesItsGrants() {
        rows.insertOne(Document.parse("""
                {_id: 'fdfbead1e1c84686142689e927fc27f05e5fb16279790552530e1a9228cf0d43', namespace: '', key: 'account:42', version: {$numberLong: '4102444800000000'},
                 busyUntil: {$date: '2100-01-01T00:00:30Z'}, writer: 'b', base: '\\n#1 a-0-1 4102444800000000',
                 claims: '\\nT 4102444800000000\\nC a.1 E 1 shop@host/main 4102444800000000 4102444830000000 4102444800000000 0',
                 journal: '\\n#1 a-0-1 4102444800000000\\nJ b.1 S 2147483647 till@host/main 1 30000000 3000000 0\\n#1 b-0-1 4102444801000000\\nL a.1 1\\n#1 a-0-2 4102444802000000'}
                """));

        KeyStatus status = lock().inspect(KEY);

        assertThat(status.holders()).singleElement().matches(holder -> holder.token() == 4_102_444_802_000_000L);
        assertThat(status.waiters()).isEmpty();
        assertThat(lock().tryAcquire(KEY)).isEmpty();
        assertThat(lock().tryAcquire(LockRequest.shared(KEY), ZERO)).isPresent();
    }

    @Test
    void startMakesTheIndexThatSweeps() {
        lock();

        assertThat(rows.listIndexes())
                .anyMatch(index -> index.get("key").equals(new Document("busyUntil", 1))
                        && index.get("expireAfterSeconds", Number.class).intValue() == 600);
    }

    @Test
    void damagedDocumentIsAnErrorForItsKeyAlone() {
        DistributedLock lock = lock();
        lock.acquire(KEY, ZERO);
        rows.updateOne(Filters.eq("key", KEY), Updates.set("journal", "\n#2 w 1"));

        assertThatThrownBy(() -> lock.inspect(KEY)).hasMessageContaining("newer format");
        assertThat(lock.acquire("other", ZERO).release()).isTrue();
    }
}
