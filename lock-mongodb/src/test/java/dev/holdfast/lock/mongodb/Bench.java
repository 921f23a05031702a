package dev.holdfast.lock.mongodb;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import dev.holdfast.lock.testkit.servers.MongoServer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;

/** Gives each test a database of its own, and closes what it opened. */
abstract class Bench {
    static final String KEY = "account:42";
    static final Duration WAIT = Duration.ofSeconds(30);

    /** It has fail points, and sweeps every second. */
    static final MongoServer SERVER =
            MongoServer.replicaSet("--setParameter", "enableTestCommands=1", "--setParameter", "ttlMonitorSleepSecs=1");

    static final MongoClient ADMIN = MongoClients.create(SERVER.url());

    final String name = "d" + UUID.randomUUID().toString().replace("-", "");
    final MongoDatabase database = ADMIN.getDatabase(name);
    final MongoCollection<Document> rows = database.getCollection("holdfast_lock");

    private final Deque<AutoCloseable> resources = new ArrayDeque<>();

    <T extends AutoCloseable> T closeLater(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Returns this test's database, for a client that fail points know by the database's name. */
    String url() {
        return "mongodb://127.0.0.1:" + SERVER.port() + "/" + name + "?directConnection=true&appName=" + name;
    }

    DistributedLock lock() {
        return lock(MongoBackend.of(database));
    }

    DistributedLock lock(MongoBackend backend) {
        return closeLater(DistributedLock.builder(backend).storeTimeout(WAIT).build());
    }

    StoreReport report(MongoBackend backend) {
        try (LockStore store = backend.open(new StoreSettings("", "c", WAIT, WAIT, WAIT, false))) {
            return store.report().orElseThrow();
        }
    }

    static void until(Callable<Boolean> condition) {
        Awaitility.await()
                .pollInSameThread()
                .pollInterval(Duration.ofMillis(10))
                .atMost(WAIT)
                .until(condition);
    }

    @AfterEach
    void closeResources() throws Exception {
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }
}
