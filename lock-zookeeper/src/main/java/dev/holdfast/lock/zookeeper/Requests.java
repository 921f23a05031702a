package dev.holdfast.lock.zookeeper;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.OpResult.ErrorResult;
import org.apache.zookeeper.OpResult.GetDataResult;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/** Requests that several parts of the store send. */
final class Requests {
    /** With these two, a read and its reply stay well under the 1 MB at which ZooKeeper drops the connection. */
    private static final int NODES_PER_READ = 1_000;

    private static final int CHARS_PER_READ = 128 * 1_024;

    private Requests() {}

    static Code code(int rc) {
        try {
            return Objects.requireNonNullElse(Code.get(rc), Code.SYSTEMERROR);
        } catch (IllegalArgumentException fromNewerServer) {
            return Code.SYSTEMERROR;
        }
    }

    static <T> void settle(CompletableFuture<T> future, int rc, String path, T value) {
        if (code(rc) == Code.OK) {
            future.complete(value);
        } else {
            future.completeExceptionally(KeeperException.create(code(rc), path));
        }
    }

    static <T> void forward(CompletableFuture<T> from, CompletableFuture<T> to) {
        from.whenComplete((value, failure) -> {
            if (failure == null) {
                to.complete(value);
            } else {
                to.completeExceptionally(failure);
            }
        });
    }

    /** Sends requests that belong to no claim, and has the watchdog look out for their answer. */
    static <T> CompletableFuture<T> inSession(
            Connection connection, Watchdog watchdog, Function<ZooKeeper, CompletableFuture<T>> requests) {
        try {
            ZooKeeper session = connection.session();
            CompletableFuture<T> answer = watchdog.expect();
            forward(requests.apply(session), answer);
            return answer;
        } catch (KeeperException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Creates whatever is missing of the keys' root, ahead of the requests that are sent next. */
    static void makeRoot(Connection connection, ZooKeeper session, Layout layout) {
        for (String path : layout.ancestors()) {
            session.create(
                    path,
                    new byte[0],
                    connection.aclFor(path),
                    CreateMode.PERSISTENT,
                    (rc, unused, context, name) -> {},
                    null);
        }
    }

    /** Makes the requests that are sent next see every write that the leader has. */
    static CompletableFuture<Boolean> sync(ZooKeeper session, String path) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        session.sync(path, (rc, unused, context) -> settle(done, rc, path, true), null);
        return done;
    }

    /** Reads any number of nodes in one round trip, and returns those that exist, by path. */
    static CompletableFuture<Map<String, GetDataResult>> read(ZooKeeper session, List<String> paths) {
        Map<String, GetDataResult> found = new ConcurrentHashMap<>();
        return readEach(session, paths, found::put, null).thenApply(unused -> found);
    }

    /** Is {@link #read}, but leaves out the nodes that the client may not read. */
    static CompletableFuture<Map<String, GetDataResult>> readPermitted(ZooKeeper session, List<String> paths) {
        Map<String, GetDataResult> found = new ConcurrentHashMap<>();
        return readEach(session, paths, found::put, denied -> {}).thenApply(unused -> found);
    }

    /** Returns the paths that exist. A server denies a read only once it has found the node, so those count. */
    static CompletableFuture<Set<String>> existing(ZooKeeper session, List<String> paths) {
        Set<String> found = ConcurrentHashMap.newKeySet();
        return readEach(session, paths, (path, node) -> found.add(path), found::add)
                .thenApply(unused -> found);
    }

    private static CompletableFuture<?> readEach(
            ZooKeeper session,
            List<String> paths,
            BiConsumer<String, GetDataResult> found,
            @Nullable Consumer<String> denied) {
        List<CompletableFuture<Boolean>> parts = new ArrayList<>();
        for (int from = 0, to = 0; from < paths.size(); from = to) {
            for (int chars = 0; to < paths.size() && to - from < NODES_PER_READ && chars < CHARS_PER_READ; to++) {
                chars += paths.get(to).length();
            }
            parts.add(readPart(session, paths.subList(from, to), found, denied));
        }
        return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new));
    }

    private static CompletableFuture<Boolean> readPart(
            ZooKeeper session,
            List<String> paths,
            BiConsumer<String, GetDataResult> found,
            @Nullable Consumer<String> denied) {
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        session.multi(
                paths.stream().map(Op::getData).toList(),
                (rc, unused, context, results) -> {
                    for (int i = 0; results != null && i < results.size(); i++) {
                        OpResult result = results.get(i);
                        if (result instanceof GetDataResult node) {
                            found.accept(paths.get(i), node);
                        } else if (result instanceof ErrorResult error
                                && code(error.getErr()) == Code.NOAUTH
                                && denied != null) {
                            denied.accept(paths.get(i));
                        } else if (result instanceof ErrorResult error && code(error.getErr()) != Code.NONODE) {
                            settle(done, error.getErr(), paths.get(i), true);
                        }
                    }
                    settle(done, results == null ? rc : Code.OK.intValue(), paths.get(0), true);
                },
                null);
        return done;
    }
}
