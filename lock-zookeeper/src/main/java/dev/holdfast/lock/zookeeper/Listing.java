package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.Line;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.OpResult.GetDataResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * A key's claims as one listing showed them, less those since known to be gone. It is not thread-safe.
 *
 * <p>Nothing is ever put ahead of a claim, and a removal never takes a grant away. So a claim that a stale listing grants
 * is granted in truth, for as long as its own node exists.
 */
final class Listing {
    private static final Comparator<NodeName> ORDER = Comparator.comparingLong(NodeName::order);

    private final List<NodeName> nodes;
    private boolean inferred;

    Listing(List<String> children) {
        nodes = new ArrayList<>(children.size());
        for (String child : children) {
            NodeName node = NodeName.parse(child);
            if (node != null) {
                nodes.add(node);
            }
        }
        nodes.sort(ORDER);
    }

    /** Lists a key. A key with no node is {@code NONODE}, and then no watch is set. */
    static void read(ZooKeeper session, String path, @Nullable Watcher watcher, BiConsumer<Code, Listing> then) {
        session.getChildren(
                path,
                watcher,
                (rc, unused, context, children) -> {
                    Listing listing = new Listing(Objects.requireNonNullElse(children, List.of()));
                    if (listing.overflowed()) {
                        listing.orderByCreation(session, path, then);
                    } else {
                        then.accept(Requests.code(rc), listing);
                    }
                },
                null);
    }

    int size() {
        return nodes.size();
    }

    NodeName get(int index) {
        return nodes.get(index);
    }

    boolean overflowed() {
        return !nodes.isEmpty() && nodes.get(nodes.size() - 1).overflowed();
    }

    /** Returns how many claims, from the head, are granted. */
    int granted() {
        int count = 0;
        while (count < nodes.size() && Line.admits(get(count).mode(), get(count).limit(), get(0).mode(), count)) {
            count++;
        }
        return count;
    }

    /** Returns the nearest claim that must go before a waiting one is granted, or null if any of several permits may. */
    @Nullable
    NodeName blockerOf(int index) {
        LockMode mode = get(index).mode();
        for (int i = index - 1; i >= 0; i--) {
            if (mode == LockMode.EXCLUSIVE || get(i).mode() != mode) {
                return get(i);
            }
        }
        return null;
    }

    /** Returns whether a claim was taken out of it, so that the line may never have looked like this. */
    boolean isInferred() {
        return inferred;
    }

    /** Forgets a claim that is gone, and perhaps all that were ahead of it. */
    void remove(String name, boolean andAllAhead) {
        for (int i = 0; i < nodes.size(); i++) {
            if (get(i).name().equals(name)) {
                inferred = true;
                nodes.subList(andAllAhead ? 0 : i, i + 1).clear();
                return;
            }
        }
    }

    private void orderByCreation(ZooKeeper session, String path, BiConsumer<Code, Listing> then) {
        List<NodeName> unordered = nodes.stream().filter(NodeName::overflowed).toList();
        List<String> paths =
                unordered.stream().map(node -> path + '/' + node.name()).toList();
        Requests.read(session, paths).whenComplete((found, failure) -> {
            if (failure != null) {
                then.accept(failure.getCause() instanceof KeeperException e ? e.code() : Code.SYSTEMERROR, this);
                return;
            }
            nodes.removeIf(NodeName::overflowed);
            for (int i = 0; i < paths.size(); i++) {
                GetDataResult node = found.get(paths.get(i));
                if (node != null) {
                    nodes.add(unordered.get(i).orderedBy(node.getStat()));
                }
            }
            nodes.sort(ORDER);
            then.accept(Code.OK, this);
        });
    }
}
