package dev.holdfast.lock.mongodb;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.ServerApi;
import com.mongodb.ServerApiVersion;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.spi.RefusedException;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.testkit.servers.MongoServer;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.bson.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Settings, rights and collections as the start check meets them. */
class StartTest extends Bench {

    @Test
    void reportNamesTheServerAndTheCollection() {
        StoreReport report = report(
                MongoBackend.builder(" " + url() + "\n").collection("locks").build());

        assertThat(report.server()).matches("MongoDB \\d+\\.\\d+.*");
        assertThat(report.place()).isEqualTo("collection " + name + ".locks");
        assertThat(report.survives()).isEqualTo("a crash");
        assertThat(report.warnings()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {create: 'holdfast_lock', capped: true, size: 4096}                                             | is capped
            {create: 'holdfast_lock', viewOn: 'other', pipeline: []}                                        | view
            {create: 'holdfast_lock', validator: {customer: {$exists: true}}}                               | validation
            {createIndexes: 'holdfast_lock', indexes: [{key: {sharedAt: 1}, name: 'x', expireAfterSeconds: 1}]} | could expire holds
            """)
    void collectionThatCannotKeepLocksIsRefusedEvenByALazyStart(String command, String cause) {
        database.runCommand(Document.parse(command));

        assertThatThrownBy(() -> DistributedLock.builder(MongoBackend.of(database))
                        .storeTimeout(WAIT)
                        .startLazily()
                        .build())
                .isInstanceOf(LockStoreException.class)
                .hasMessageContaining(cause)
                .hasCauseInstanceOf(RefusedException.class);
    }

    @Test
    void collationThatIgnoresCaseChangesNothing() {
        database.runCommand(Document.parse("{create: 'holdfast_lock', collation: {locale: 'en', strength: 1}}"));
        DistributedLock lock = lock();
        lock.acquire("key", ZERO);
        lock.acquire("KEY", ZERO);
        closeLater(DistributedLock.builder(MongoBackend.of(database))
                        .namespace("k")
                        .build())
                .acquire("key2", WAIT);

        assertThat(lock.list("k", 10)).extracting(KeyStatus::key).containsExactly("key");
    }

    @Test
    void ownClientFindsThePrimaryFromAnyMember() {
        MongoServer primary = closeLater(MongoServer.replicaSet());
        MongoServer member = closeLater(MongoServer.start("--replSet", "holdfast", "--oplogSize", "256"));
        Document set = primary.run(new Document("replSetGetConfig", 1)).get("config", Document.class);
        List<Document> members = new ArrayList<>(set.getList("members", Document.class));
        members.add(Document.parse("{_id: 1, priority: 0, votes: 0, host: 'localhost:" + member.port() + "'}"));
        set.append("members", members).append("version", set.getInteger("version") + 1);
        primary.run(new Document("replSetReconfig", set));
        until(() -> member.run(new Document("hello", 1)).containsKey("primary"));

        DistributedLock lock = lock(MongoBackend.of("mongodb://localhost:" + member.port()));

        assertThat(lock.acquire(KEY, WAIT).release()).isTrue();
    }

    @Test
    void strictApiIsEnough() {
        var settings = MongoClientSettings.builder()
                .applyConnectionString(new ConnectionString(url()))
                .serverApi(ServerApi.builder()
                        .version(ServerApiVersion.V1)
                        .strict(true)
                        .build());
        DistributedLock lock = lock(MongoBackend.of(
                closeLater(MongoClients.create(settings.build())).getDatabase(name)));

        assertThat(lock.acquire(KEY, ZERO).release()).isTrue();
    }

    @Test
    void loneServerWithUsersNeedsThreeRightsAndShowsNoPassword() {
        MongoServer server = closeLater(MongoServer.start("--auth"));
        server.run(Document.parse("{createUser: 'root', pwd: 'root', roles: ['root']}"));
        String at = "@127.0.0.1:" + server.port() + "/shop?authSource=admin";
        MongoDatabase admin =
                closeLater(MongoClients.create("mongodb://root:root" + at)).getDatabase("admin");
        admin.runCommand(Document.parse("""
                {createRole: 'locker', roles: [], privileges: [
                    {resource: {db: 'shop', collection: 'holdfast_lock'}, actions: ['find', 'insert', 'update']}]}"""));
        admin.runCommand(Document.parse("{createUser: 'locker', pwd: 'hunter2', roles: ['locker']}"));
        MongoBackend least = MongoBackend.of("mongodb://locker:hunter2" + at);

        assertThat(report(least).warnings()).singleElement().asString().contains("not swept");
        LockHandle hold = lock(least).acquire(KEY, WAIT);
        DistributedLock other = lock(least);
        CompletableFuture<LockHandle> next = other.acquireAsync(LockRequest.exclusive(KEY), WAIT);
        until(() -> other.inspect(KEY).waiters().size() == 1);
        hold.close();
        assertThat(next.join().fencingToken()).isGreaterThan(hold.fencingToken());

        for (MongoBackend refused : new MongoBackend[] {
            MongoBackend.of("mongodb://locker:hunter3" + at),
            MongoBackend.builder("mongodb://locker:hunter2" + at)
                    .collection("other")
                    .build()
        }) {
            Throwable failure = catchThrowable(() -> lock(refused));
            assertThat(failure).isInstanceOf(LockStoreException.class).hasCauseInstanceOf(RefusedException.class);
            assertThat(trace(failure)).doesNotContain("hunter");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "mongo://user:hunter2@127.0.0.1",
                "mongodb://user:hunter2@x@127.0.0.1",
                "mongodb://user:1/hunter2@127.0.0.1",
                "mongodb://user:hunter2?@127.0.0.1",
                "mongodb://user:hunter2%@127.0.0.1",
                "mongodb://user:hunter2:@127.0.0.1",
                "mongodb://127.0.0.1/?proxyPasswordhunter2",
                "mongodb://user:hunter2"
            })
    void badConnectionStringIsRefusedWithoutItsPassword(String text) {
        Throwable failure = catchThrowable(() -> MongoBackend.of(text));

        assertThat(failure).isInstanceOf(IllegalArgumentException.class).hasMessageStartingWith("connectionString");
        assertThat(trace(failure)).doesNotContain("hunter");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " locks", "a$b", "system.locks", "a\0b"})
    void badCollectionIsRefused(String collection) {
        assertThatThrownBy(() -> MongoBackend.builder(database).collection(collection))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith("collection is");
    }

    private static String trace(Throwable failure) {
        StringWriter trace = new StringWriter();
        failure.printStackTrace(new PrintWriter(trace));
        return trace.toString();
    }
}
