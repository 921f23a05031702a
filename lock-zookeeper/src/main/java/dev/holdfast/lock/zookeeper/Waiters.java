package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * One session's claims on one key that are not yet granted. It exists only while there are some, and the executor guards it.
 *
 * <p>They share their listings and one {@link Watch}: grants are a prefix of the line, so only the first of them needs
 * waking. Listings are numbered as they are sent. A claim counts as gone, or is told that it waits, only by a listing
 * that was sent after its create or renewal. It is granted only while its own node is known to exist: by a listing as
 * it came, or by a watch on that node that has not fired.
 */
final class Waiters {
    /** A listing of many more would pass the 1 MB at which the client drops its connection. */
    static final int LONGEST_LINE = 12_000;

    static final String FULL = "its line has " + LONGEST_LINE + " claims, the most that ZooKeeper can list";

    /** Further claims share the next listing, so that a burst of them does not read the line once each. */
    private static final int LISTINGS_IN_FLIGHT = 3;

    final ZooKeeper session;
    final String parent;

    private final SerialExecutor executor;
    private final Consumer<Waiters> whenEmpty;
    private final Watch watch;
    private final boolean seesSignals;
    private final Map<String, ClaimNode> byName = new HashMap<>(2);
    private final Set<ClaimNode> creating = new HashSet<>(2);

    private Listing listing = new Listing(List.of());
    private long sent;
    private long latest;
    /** The listings up to this one have been answered, or have lost their callbacks. */
    private long answered;

    private boolean listingWanted;

    Waiters(
            SerialExecutor executor,
            ZooKeeper session,
            String parent,
            boolean seesSignals,
            Consumer<Waiters> whenEmpty) {
        this.executor = executor;
        this.session = session;
        this.parent = parent;
        this.seesSignals = seesSignals;
        this.whenEmpty = whenEmpty;
        this.watch = new Watch(executor, session, this, parent);
    }

    /** Returns how long the line is known to be. */
    int length() {
        return Math.max(listing.size(), byName.size()) + creating.size();
    }

    /** Lists the key behind a create that was just sent, so that both take one round trip. */
    void createSent(ClaimNode node) {
        creating.add(node);
        node.createSent(sent + 1);
        refresh();
    }

    void createAnswered(ClaimNode node) {
        creating.remove(node);
        if (node.stage() == ClaimNode.Stage.WAITING && !node.hasEnded()) {
            byName.put(node.name(), node);
        } else {
            closeIfEmpty();
        }
        answeredUpTo(node.dueFrom() - 1);
    }

    /** Returns where a claim stands at the next {@link #refresh}. */
    CompletableFuture<Standing> ask(ClaimNode node) {
        if (byName.get(node.name()) != node) {
            return CompletableFuture.completedFuture(new Standing.Gone());
        }
        return node.ask(sent + 1);
    }

    void remove(ClaimNode node) {
        if (byName.remove(node.name(), node)) {
            node.answer(executor, new Standing.Gone());
            advance(true);
        } else if (creating.remove(node)) {
            closeIfEmpty();
        }
    }

    void refresh() {
        listingWanted = sent - answered >= LISTINGS_IN_FLIGHT;
        if (!listingWanted) {
            list(null);
        }
    }

    /** Lists the key behind a request that was just sent, whose answer shows that no earlier listing is still out. */
    void refreshBehind(CompletableFuture<?> request) {
        long before = sent;
        refresh();
        if (listingWanted) {
            request.thenRun(() -> executor.run(() -> answeredUpTo(before)));
        }
    }

    void list(@Nullable Watcher watcher) {
        long number = ++sent;
        Listing.read(
                session,
                parent,
                watcher,
                (code, found) -> executor.run(() -> {
                    if (watcher != null) {
                        watch.set(parent, code);
                    }
                    listed(number, code, found);
                    answeredUpTo(number);
                }));
    }

    /** Takes word that the watched claim is gone, and whether it was the holder and so had none ahead. */
    void gone(String name, boolean wasHead) {
        listing.remove(name, wasHead);
        if (advance(wasHead) && !wasHead) {
            refresh(); // those ahead of it may have gone too
        }
    }

    private void answeredUpTo(long number) {
        answered = Math.max(answered, number);
        if (listingWanted && !isEmpty()) {
            refresh();
        }
    }

    private void listed(long number, Code code, Listing found) {
        if (code != Code.OK && code != Code.NONODE) {
            for (ClaimNode node : byName.values()) {
                if (node.isDue(number)) {
                    node.fail(executor, KeeperException.create(code, parent));
                }
            }
        } else if (number > latest) {
            latest = number;
            listing = found;
            turnAwayOverflow();
            advance(true);
            if (!byName.isEmpty()) {
                dropMissing(number);
            }
            if (listing.size() > 0 && byName.values().stream().anyMatch(node -> node.isDue(number))) {
                readHolder(number);
            }
        }
    }

    /** Fails the joins that found the line full. The engine then withdraws them. */
    private void turnAwayOverflow() {
        for (int i = LONGEST_LINE; i < listing.size(); i++) {
            ClaimNode node = byName.get(listing.get(i).name());
            if (node != null && node.isJoining()) {
                byName.remove(node.name());
                node.fail(executor, new IllegalStateException(FULL));
            }
        }
    }

    /** Grants what the listing allows, and returns whether a claim still waits for one that the listing shows. */
    private boolean advance(boolean mayWatch) {
        int granted = listing.granted();
        for (int i = 0; i < listing.size() && !byName.isEmpty(); i++) {
            ClaimNode node = byName.get(listing.get(i).name());
            if (node != null && i < granted) {
                if (listing.isInferred() && !watch.vouchesFor(node.name())) {
                    refresh(); // its own node may have gone before those ahead of it did
                    return false;
                }
                grant(node);
            } else if (node != null && node.claim.waits()) {
                node.metOthers();
                if (mayWatch) {
                    watchFor(i);
                }
                return true;
            }
        }
        watch.stop();
        closeIfEmpty();
        return false;
    }

    private void watchFor(int index) {
        NodeName blocker = listing.blockerOf(index);
        if (blocker == null) {
            watch.onChildren();
        } else {
            watch.onOwn(listing.get(index));
            watch.onClaim(blocker, seesSignals && blocker.signals() && !blocker.equals(listing.get(0)));
        }
    }

    private void grant(ClaimNode node) {
        byName.remove(node.name());
        if (listing.size() > 1) {
            node.metOthers();
        }
        if (listing.overflowed()) {
            node.tidyKey(true); // a new parent starts a new sequence
        }
        node.grant(executor);
    }

    private void dropMissing(long number) {
        Set<String> missing = new HashSet<>(byName.keySet());
        for (int i = 0; i < listing.size(); i++) {
            missing.remove(listing.get(i).name());
        }
        for (String name : missing) {
            ClaimNode node = byName.get(name);
            if (node != null && node.precedes(number)) {
                remove(node);
                executor.after(node.claim::recheck);
            }
        }
    }

    /** A timeout's message names the holder. A grant does not wait for this. */
    private void readHolder(long number) {
        NodeName head = listing.get(0);
        session.getData(
                parent + '/' + head.name(),
                false,
                (rc, unused, context, data, stat) -> executor.run(() -> {
                    if (Requests.code(rc) == Code.NONODE) {
                        listing.remove(head.name(), false);
                        advance(true);
                    }
                    tellWaiting(
                            number, stat == null ? null : head.describe(data, stat, true, session.getSessionTimeout()));
                }),
                null);
    }

    private void tellWaiting(long number, @Nullable ClaimInfo holder) {
        Duration promise = Connection.promise(session);
        for (int i = listing.granted(); i < listing.size(); i++) {
            ClaimNode node = byName.get(listing.get(i).name());
            if (node != null && node.isDue(number)) {
                node.tellWaiting(executor, new Standing.Waiting(promise, 0, promise, i, holder));
            }
        }
    }

    private boolean isEmpty() {
        return creating.isEmpty() && byName.isEmpty();
    }

    private void closeIfEmpty() {
        if (isEmpty()) {
            listing = new Listing(List.of()); // the watch on a granted node keeps this object until the release
            whenEmpty.accept(this);
        }
    }
}
