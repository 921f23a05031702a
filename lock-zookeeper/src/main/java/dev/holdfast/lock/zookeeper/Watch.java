package dev.holdfast.lock.zookeeper;

import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * What a client watches for its waiters on a key: the claim that blocks the first of them, or else the
 * key's children. The executor guards it. A watch that fails is set again after the waiters' next renewal.
 *
 * <p>An exclusive holder releases with a write and a delete in one transaction, which says that nothing is ahead of it.
 * A write alone proves nothing, since an operator or Curator's {@code Revoker} may make one. So a claim gets a child
 * watch, which only its deletion fires, and a data watch; the signal is the two events with the same transaction id.
 *
 * <p>The first waiter's own node is watched too, since an operator may delete it. Events come in the order of their
 * transactions, except those that a new connection makes up for. So that watch vouches for the node until it fires or
 * the connection changes.
 */
final class Watch implements Watcher {
    private final SerialExecutor executor;
    private final ZooKeeper session;
    private final Waiters waiters;
    private final String parent;

    private @Nullable String path;
    private @Nullable String ownPath;
    private boolean ownIsSet;
    private boolean watchesData;
    private long writtenAt = WatchedEvent.NO_ZXID;

    Watch(SerialExecutor executor, ZooKeeper session, Waiters waiters, String parent) {
        this.executor = executor;
        this.session = session;
        this.waiters = waiters;
        this.parent = parent;
    }

    void onClaim(NodeName node, boolean wantsSignal) {
        String target = parent + '/' + node.name();
        if (moveTo(target)) {
            watchesData = wantsSignal;
            if (wantsSignal) {
                session.getData(target, this, (rc, unused, context, data, stat) -> {}, null);
            }
            session.getChildren(
                    target,
                    this,
                    (rc, unused, context, none) -> executor.run(() -> set(target, Requests.code(rc))),
                    null);
        }
    }

    /** The node's deletion ends this watch, so it is never removed. */
    void onOwn(NodeName node) {
        String target = parent + '/' + node.name();
        if (!target.equals(ownPath)) {
            ownIsSet = false;
            ownPath = target;
            session.getChildren(
                    target,
                    this,
                    (rc, unused, context, none) -> executor.run(() -> ownSet(target, Requests.code(rc))),
                    null);
        }
    }

    boolean vouchesFor(String name) {
        return ownIsSet && ownPath != null && nameIn(ownPath).equals(name);
    }

    void onChildren() {
        if (moveTo(parent)) {
            waiters.list(this);
        }
    }

    /** Takes the answer to the request that was to set the watch. */
    void set(String target, Code code) {
        if (code != Code.OK && target.equals(path)) {
            path = null;
            if (code == Code.NONODE && !target.equals(parent)) {
                waiters.gone(nameIn(target), false);
            }
        }
    }

    void stop() {
        ownPath = null;
        clear();
    }

    /** Only the removal of all of a session's watches on a path reaches the server. Any others are told, and look again. */
    private void clear() {
        if (path != null) {
            session.removeAllWatches(path, WatcherType.Children, true, (rc, unused, context) -> {}, null);
            if (watchesData) {
                session.removeAllWatches(path, WatcherType.Data, true, (rc, unused, context) -> {}, null);
            }
            path = null;
        }
    }

    @Override
    public void process(WatchedEvent event) {
        executor.run(() -> {
            if (event.getType() == Event.EventType.None) {
                ownPath = null;
            } else if (event.getPath().equals(ownPath) && event.getType() != Event.EventType.DataWatchRemoved) {
                ownPath = null;
                waiters.refresh();
            } else if (path != null && path.equals(event.getPath())) {
                react(path, event);
            }
        });
    }

    private void ownSet(String target, Code code) {
        if (target.equals(ownPath)) {
            ownIsSet = code == Code.OK;
            ownPath = ownIsSet ? target : null;
        }
    }

    private void react(String target, WatchedEvent event) {
        Event.EventType type = event.getType();
        if (type == Event.EventType.NodeDataChanged) {
            writtenAt = event.getZxid();
            watchesData = false;
        } else if (type == Event.EventType.NodeDeleted && !target.equals(parent)) {
            path = null;
            waiters.gone(nameIn(target), writtenAt != WatchedEvent.NO_ZXID && writtenAt == event.getZxid());
        } else if (type == Event.EventType.NodeChildrenChanged) {
            path = null;
            onChildren();
        } else if (type != Event.EventType.DataWatchRemoved) {
            path = null;
            waiters.refresh();
        }
    }

    private boolean moveTo(String target) {
        if (target.equals(path)) {
            return false;
        }
        clear();
        path = target;
        watchesData = false;
        writtenAt = WatchedEvent.NO_ZXID;
        return true;
    }

    private String nameIn(String target) {
        return target.substring(parent.length() + 1);
    }
}
