package dev.holdfast.lock.zookeeper;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.apache.zookeeper.AsyncCallback.ChildrenCallback;
import org.apache.zookeeper.AsyncCallback.Create2Callback;
import org.apache.zookeeper.AsyncCallback.DataCallback;
import org.apache.zookeeper.AsyncCallback.MultiCallback;
import org.apache.zookeeper.AsyncCallback.StringCallback;
import org.apache.zookeeper.AsyncCallback.VoidCallback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;

/** A real handle on which one request under a path goes wrong, in a way that an {@code Error} in the JVM can cause. */
@SuppressWarnings("try") // the superclass's close may be interrupted
final class FaultyHandle extends ZooKeeper {
    enum Fault {
        THROWN_BEFORE_SENDING,
        THROWN_AFTER_SENDING,
        CALLBACK_LOST
    }

    /** Hits the request at which {@code left} reaches zero. */
    record Plan(Fault fault, AtomicInteger left) {}

    /** By base path. */
    final Map<String, Plan> plans = new ConcurrentHashMap<>();

    FaultyHandle(String servers, int timeout, Watcher watcher) throws IOException {
        super(servers, timeout, watcher);
    }

    /** Returns a monitor that the send thread needs for each request. */
    Object sendThreadsMonitor() {
        return cnxn;
    }

    @Override
    public void create(
            String path, byte[] data, List<ACL> rights, CreateMode mode, Create2Callback then, Object context) {
        send(path, then, (a, b, c, d, e) -> {}, callback -> super.create(path, data, rights, mode, callback, context));
    }

    @Override
    public void create(
            String path, byte[] data, List<ACL> rights, CreateMode mode, StringCallback then, Object context) {
        send(path, then, (a, b, c, d) -> {}, callback -> super.create(path, data, rights, mode, callback, context));
    }

    @Override
    public void getChildren(String path, Watcher watcher, ChildrenCallback then, Object context) {
        send(path, then, (a, b, c, d) -> {}, callback -> super.getChildren(path, watcher, callback, context));
    }

    @Override
    public void getData(String path, Watcher watcher, DataCallback then, Object context) {
        send(path, then, (a, b, c, d, e) -> {}, callback -> super.getData(path, watcher, callback, context));
    }

    @Override
    public void delete(String path, int version, VoidCallback then, Object context) {
        send(path, then, (a, b, c) -> {}, callback -> super.delete(path, version, callback, context));
    }

    @Override
    public void multi(Iterable<Op> ops, MultiCallback then, Object context) {
        String path = ops.iterator().hasNext() ? ops.iterator().next().getPath() : "/";
        send(path, then, (a, b, c, d) -> {}, callback -> super.multi(ops, callback, context));
    }

    private <T> void send(String path, T callback, T lost, Consumer<T> request) {
        Plan plan = plans.get(path.replaceFirst("(?<=.)/.*", ""));
        if (plan == null || plan.left.decrementAndGet() != 0) {
            request.accept(callback);
        } else if (plan.fault == Fault.CALLBACK_LOST) {
            request.accept(lost);
        } else {
            if (plan.fault == Fault.THROWN_AFTER_SENDING) {
                request.accept(callback);
            }
            Error error = new OutOfMemoryError("planned");
            error.setStackTrace(new StackTraceElement[0]);
            throw error;
        }
    }
}
