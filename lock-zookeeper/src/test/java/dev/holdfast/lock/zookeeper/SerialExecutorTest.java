package dev.holdfast.lock.zookeeper;

import static dev.holdfast.lock.zookeeper.Clients.get;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SerialExecutorTest {

    /** So does a sender wait for the thread of a session that has ended, while that thread runs a callback. */
    @Test
    void stepMayWaitForAThreadThatHandsInAnother() {
        SerialExecutor executor = new SerialExecutor();
        List<String> order = new ArrayList<>();
        executor.run(() -> {
            get(CompletableFuture.runAsync(() -> executor.run(() -> order.add("callback"))));
            order.add("sender");
        });
        assertThat(order).containsExactly("sender", "callback");
    }
}
