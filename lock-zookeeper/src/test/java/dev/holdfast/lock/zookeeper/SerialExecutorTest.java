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
        SerialExecutor executor = new SerialExecutor(failure -> {});
        List<String> order = new ArrayList<>();
        executor.run(() -> {
            get(CompletableFuture.runAsync(() -> executor.run(() -> order.add("callback"))));
            order.add("sender");
        });
        assertThat(order).containsExactly("sender", "callback");
    }

    @Test
    void whatAStepOrADeferredActionThrowsEndsOnlyThatOne() {
        List<Object> seen = new ArrayList<>();
        SerialExecutor executor = new SerialExecutor(seen::add);
        Error error = new StackOverflowError();

        executor.run(() -> {
            executor.after(() -> {
                throw new OutOfMemoryError();
            });
            executor.after(() -> seen.add("deferred"));
            executor.run(() -> seen.add("queued"));
            throw error;
        });
        executor.run(() -> seen.add("later"));

        assertThat(seen).containsExactly(error, "queued", "deferred", "later");
    }
}
