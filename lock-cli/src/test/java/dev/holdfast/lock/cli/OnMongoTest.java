package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.servers.MongoServer;
import java.util.List;
import java.util.Map;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;

class OnMongoTest extends StoreCases {
    private static final MongoServer SERVER = MongoServer.replicaSet();

    @AfterAll
    static void stop() {
        SERVER.close();
    }

    @Override
    LockBackend backend() {
        return MongoBackend.builder(SERVER.url()).build();
    }

    @Override
    Map<String, String> variables() {
        return Map.of("HOLDFAST_STORE", SERVER.url());
    }

    @Test
    void lookingWithALoginMakesNoCollection() {
        SERVER.run(new Document("createUser", "ops").append("pwd", "p@ss w+rd/").append("roles", List.of("root")));

        Result looks = shell.run("export HOLDFAST_STORE='" + SERVER.url() + "&authSource=admin' HOLDFAST_TABLE=mistyped"
                + " HOLDFAST_USER=ops HOLDFAST_PASSWORD='p@ss w+rd/'; holdfast list && holdfast jobs report");

        assertThat(looks.out()).as(looks.err()).contains("No key is held", "mistyped", "no run");
        try (MongoClient client = MongoClients.create(SERVER.url())) {
            assertThat(client.getDatabase("holdfast").listCollectionNames())
                    .contains("holdfast_lock")
                    .noneMatch(name -> name.startsWith("mistyped"));
        }
    }
}
