package dev.holdfast.lock.cli;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.redis.RedisBackend;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.servers.RedisServer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Gives each test a shell and a Java service, in a namespace of their own. The store is Redis unless a subclass has another. */
@Execution(ExecutionMode.CONCURRENT)
abstract class EndToEnd {
    /** It ends with this JVM. */
    static final RedisServer REDIS = RedisServer.start();

    Shell shell;
    DistributedLock service;

    LockBackend backend() {
        return RedisBackend.of(REDIS.uri());
    }

    /** Returns what leads the command to the same store. */
    Map<String, String> variables() {
        return Map.of("HOLDFAST_STORE", REDIS.uri());
    }

    @BeforeEach
    void open(@TempDir Path directory) {
        String namespace = UUID.randomUUID().toString();
        Map<String, String> variables = new HashMap<>(variables());
        variables.put("HOLDFAST_NAMESPACE", namespace);
        shell = new Shell(directory, variables);
        service = DistributedLock.builder(backend())
                .namespace(namespace)
                .application("shop")
                .storeTimeout(Shell.LONG)
                .build();
    }

    @AfterEach
    void close() {
        shell.close();
        service.close();
    }

    void awaitWaiters(String key, int count) {
        Shell.until(() -> service.inspect(key).waiters().size() == count);
    }

    boolean isFree(String key) {
        return service.inspect(key).holders().isEmpty();
    }

    static JsonObject json(String text) {
        return JsonParser.parseString(text).getAsJsonObject();
    }

    static JsonObject first(JsonObject json, String array) {
        return json.getAsJsonArray(array).get(0).getAsJsonObject();
    }
}
