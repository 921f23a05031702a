package dev.holdfast.lock.redis;

import dev.holdfast.lock.spi.Threads;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** A client library, reduced to plain connections to primaries. Only refreshing, connecting and closing block. */
interface Connector extends AutoCloseable {
    /** The name of the one primary, where there is no cluster. */
    String ONLY = "";

    /** The longest wait for one server to accept a connection. */
    Duration CONNECT_LIMIT = Duration.ofSeconds(10);

    /** Makes one for each store that a backend opens. */
    interface Factory {
        Connector make(Threads threads, Duration lease, Warnings warnings);
    }

    default boolean isCluster() {
        return false;
    }

    default List<String> primaries() {
        return List.of(ONLY);
    }

    default String primaryOf(int slot) {
        return ONLY;
    }

    /** Learns again which primary serves which slot. */
    default void refresh() {}

    /** Returns whether a reply to CLUSTER NODES comes from the cluster that keeps the locks. */
    default boolean isOurs(String nodes) {
        return true;
    }

    /** Makes a new connection, for which it looks the primary up anew. */
    Wire open(String primary, Runnable onBreak);

    /**
     * Subscribes on a connection of its own, and returns what ends the subscription without blocking.
     *
     * @throws ErrorReply if the server refuses
     */
    Runnable subscribe(String channel, Consumer<String> onMessage, Runnable onBreak);

    /** Closes what it made, never what it was given. */
    @Override
    void close();

    /** One connection. It never sends a command twice, so a reply tells what the command did. */
    interface Wire {

        /** Sends commands together. Each reply is a list, of one element if it is no array, or an {@link ErrorReply}. */
        CompletableFuture<List<Object>> send(List<List<String>> commands);

        void close();
    }
}
