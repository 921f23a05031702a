package dev.holdfast.lock.mongodb;

import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.contract.RemoteLockContract;
import dev.holdfast.lock.testkit.contract.Wiring;
import dev.holdfast.lock.testkit.servers.MongoServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** The backend's own client on a replica set, where a change stream wakes waiters. */
class MongoContractTest extends RemoteLockContract {
    private static MongoServer server;

    @BeforeAll
    static void start() {
        server = MongoServer.replicaSet();
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @Override
    protected String address() {
        return Integer.toString(server.port());
    }

    @Override
    protected LockBackend connect(Wiring wiring) {
        return MongoBackend.of(MongoServer.url(wiring.route(Integer.parseInt(wiring.address()))));
    }
}
