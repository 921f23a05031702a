package dev.holdfast.lock.zookeeper;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.spi.Claim;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.OpResult.GetDataResult;
import org.apache.zookeeper.ZooKeeper;

/** Answers one question of whoever is on call. It reads behind a sync, and shares no state with the claims. */
final class Inspection {
    /** ZooKeeper lists all children or none, and the client drops its connection on a reply of more than 1 MB. */
    private static final int MOST_KEYS = 20_000;

    private static final int KEYS_PER_STEP = 1_000;

    private final ZooKeeper session;
    private final Layout layout;

    private record Entry(String path, ClaimInfo info) {}

    Inspection(ZooKeeper session, Layout layout) {
        this.session = session;
        this.layout = layout;
    }

    CompletableFuture<KeyStatus> status(String key) {
        return entries(key).thenApply(entries -> {
            List<ClaimInfo> claims = entries.stream().map(Entry::info).toList();
            int holders =
                    (int) claims.stream().filter(claim -> claim.token() != 0).count();
            return new KeyStatus(key, claims.subList(0, holders), claims.subList(holders, claims.size()));
        });
    }

    CompletableFuture<Boolean> forceRelease(String key, long token) {
        long first = token - token % Claim.TOKEN_BLOCK;
        return entries(key)
                .thenCompose(entries -> entries.stream()
                        .filter(entry -> first != 0 && entry.info.token() == first)
                        .findAny()
                        .map(entry -> delete(entry.path))
                        .orElseGet(() -> completedFuture(false)));
    }

    CompletableFuture<List<String>> keys(String prefix, int limit) {
        String root = layout.root();
        return Requests.sync(session, root)
                .thenCombine(Requests.read(session, List.of(root)), (unused, found) -> childCount(found, root))
                .thenCompose(this::names)
                .thenApply(names -> names.stream()
                        .map(layout::keyOf)
                        .filter(key -> key != null && key.startsWith(prefix))
                        .sorted()
                        .toList())
                .thenCompose(keys -> inUse(keys, limit, new ArrayList<>()));
    }

    private CompletableFuture<List<String>> names(int count) {
        if (count > MOST_KEYS) {
            throw new IllegalStateException(layout.root() + " has " + count + " keys, but at most " + MOST_KEYS
                    + " can be listed. Inspect them one by one");
        }
        CompletableFuture<List<String>> names = new CompletableFuture<>();
        session.getChildren(
                layout.root(),
                false,
                (rc, path, context, children) ->
                        Requests.settle(names, okIfMissing(rc), path, Objects.requireNonNullElse(children, List.of())),
                null);
        return names;
    }

    /** An idle key's node stays until it is swept. */
    private CompletableFuture<List<String>> inUse(List<String> keys, int limit, List<String> chosen) {
        if (keys.isEmpty() || chosen.size() == limit) {
            return completedFuture(chosen);
        }
        List<String> step = keys.subList(0, Math.min(keys.size(), KEYS_PER_STEP));
        return Requests.readPermitted(session, step.stream().map(layout::pathOf).toList())
                .thenCompose(found -> {
                    step.stream()
                            .filter(key -> childCount(found, layout.pathOf(key)) > 0)
                            .limit(limit - chosen.size())
                            .forEach(chosen::add);
                    return inUse(keys.subList(step.size(), keys.size()), limit, chosen);
                });
    }

    private CompletableFuture<List<Entry>> entries(String key) {
        String parent = layout.pathOf(key);
        CompletableFuture<Boolean> synced = Requests.sync(session, parent);
        CompletableFuture<Listing> listed = new CompletableFuture<>();
        Listing.read(
                session,
                parent,
                null,
                (code, listing) -> Requests.settle(listed, okIfMissing(code.intValue()), parent, listing));
        return synced.thenCompose(unused -> listed).thenCompose(listing -> {
            List<String> paths = IntStream.range(0, listing.size())
                    .mapToObj(i -> parent + '/' + listing.get(i).name())
                    .toList();
            return Requests.read(session, paths).thenApply(found -> describe(parent, listing, paths, found));
        });
    }

    private List<Entry> describe(String parent, Listing listing, List<String> paths, Map<String, GetDataResult> found) {
        paths.stream()
                .filter(path -> !found.containsKey(path))
                .forEach(path -> listing.remove(path.substring(parent.length() + 1), false));
        int granted = listing.granted();
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < listing.size(); i++) {
            String path = parent + '/' + listing.get(i).name();
            GetDataResult node = Objects.requireNonNull(found.get(path));
            entries.add(new Entry(
                    path,
                    listing.get(i).describe(node.getData(), node.getStat(), i < granted, session.getSessionTimeout())));
        }
        return entries;
    }

    private CompletableFuture<Boolean> delete(String path) {
        CompletableFuture<Boolean> deleted = new CompletableFuture<>();
        session.delete(
                path,
                -1,
                (rc, unused, context) -> Requests.settle(deleted, okIfMissing(rc), path, Requests.code(rc) == Code.OK),
                null);
        return deleted;
    }

    private static int childCount(Map<String, GetDataResult> found, String path) {
        GetDataResult node = found.get(path);
        return node == null ? 0 : node.getStat().getNumChildren();
    }

    private static int okIfMissing(int rc) {
        return Requests.code(rc) == Code.NONODE ? Code.OK.intValue() : rc;
    }
}
