package dev.holdfast.lock.mongodb;

import com.mongodb.client.MongoClients;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.contract.RemoteLockContract;
import dev.holdfast.lock.testkit.contract.Wiring;
import dev.holdfast.lock.testkit.servers.MongoServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/** An application's client, with settings that no lock could live with, on a lone server, where waiters poll. */
@Tag("matrix")
class StandaloneContractTest extends RemoteLockContract {
    private static MongoServer server;

    @BeforeAll
    static void start() {
        server = MongoServer.start();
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
        String url = MongoServer.url(wiring.route(Integer.parseInt(wiring.address())));
        return MongoBackend.of(wiring.closeLater(MongoClients.create(url + "&w=0&readPreference=secondary"))
                .getDatabase("shop"));
    }
}
