package dev.holdfast.lock.testkit.servers;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.bson.Document;

/** MongoDB. Debian has none, so a local one comes from conda-forge, and its clock cannot be set. It needs the sync driver on the class path. */
public final class MongoServer extends Server {
    private static final String READY = "Waiting for connections";

    private MongoServer(int port, Runner runner) {
        super(port, runner);
    }

    /** Starts a server that is no member of a replica set, unless options such as {@code --replSet name} make it one. */
    public static MongoServer start(String... options) {
        int port = Ports.free();
        List<String> all = new ArrayList<>(List.of("--quiet", "--wiredTigerCacheSizeGB", "0.25"));
        all.addAll(List.of("--setParameter", "diagnosticDataCollectionEnabled=false"));
        all.addAll(List.of(options));
        if (ContainerRunner.isAvailable()) {
            return new MongoServer(port, new ContainerRunner("mongo:8.0", 27017, port, READY, Map.of(), all));
        }
        String mongod = Programs.findElsewhere("install conda-forge's package mongodb, as scripts/test does", "mongod");
        List<String> command =
                List.of(mongod, "--dbpath", ".", "--bind_ip", "127.0.0.1", "--port", "" + port, "--nounixsocket");
        LocalRunner runner = new LocalRunner("mongodb", false).onTheRealClock();
        return new MongoServer(port, runner.serving(READY, command, all.toArray(String[]::new)));
    }

    /** Starts a replica set of one, which has change streams, retried writes and transactions. */
    public static MongoServer replicaSet(String... options) {
        List<String> all = new ArrayList<>(List.of("--replSet", "holdfast", "--oplogSize", "256"));
        all.addAll(List.of(options));
        MongoServer server = start(all.toArray(String[]::new));
        server.run(new Document("replSetInitiate", new Document()));
        Awaitility.await()
                .atMost(Duration.ofMinutes(1))
                .until(() -> server.run(new Document("hello", 1)).getBoolean("isWritablePrimary"));
        return server;
    }

    /** Returns a connection string for whatever server answers at a port, which may be a relay's. */
    public static String url(int port) {
        return "mongodb://127.0.0.1:" + port + "/holdfast?directConnection=true";
    }

    /** Returns a connection string for this server alone. */
    public String url() {
        return url(port());
    }

    /** Runs a command on the database {@code admin}. */
    public Document run(Document command) {
        try (MongoClient client = MongoClients.create(url())) {
            return client.getDatabase("admin").runCommand(command);
        }
    }
}
