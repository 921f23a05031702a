package dev.holdfast.lock.zookeeper;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooKeeper;

/**
 * Sends deletes at once while few are unanswered, and otherwise together, behind the next answer. The executor guards it.
 *
 * <p>A transaction of deletes fails whole if one node is missing. Then each is sent again by itself.
 */
final class Deletes {
    private static final int IN_FLIGHT = 2;
    /** Even the longest paths then stay under the 1 MB that a request may have. */
    private static final int BATCH = 64;

    private final SerialExecutor executor;
    private List<Delete> gathered = new ArrayList<>();
    /** Requests are numbered, and not counted, so that a later answer makes up for a callback that was lost. */
    private long sent;

    private long answered;

    private record Delete(ZooKeeper session, String path, Consumer<Code> then) {}

    Deletes(SerialExecutor executor) {
        this.executor = executor;
    }

    void sendSoon(ZooKeeper session, String path, Consumer<Code> then) {
        if (!gathered.isEmpty() && gathered.get(0).session != session) {
            flush();
        }
        gathered.add(new Delete(session, path, then));
        if (sent - answered < IN_FLIGHT || gathered.size() == BATCH) {
            flush();
        }
    }

    void sendNow(ZooKeeper session, String path, Consumer<Code> then) {
        long number = ++sent;
        session.delete(path, -1, (rc, unused, context) -> answered(number, () -> then.accept(Requests.code(rc))), null);
    }

    private void flush() {
        List<Delete> batch = gathered;
        if (batch.isEmpty()) {
            return;
        }
        gathered = new ArrayList<>();
        if (batch.size() == 1) {
            sendAlone(batch.get(0));
            return;
        }
        long number = ++sent;
        batch.get(0)
                .session
                .multi(
                        batch.stream().map(delete -> Op.delete(delete.path, -1)).toList(),
                        (rc, unused, context, results) -> answered(number, () -> {
                            Code code = Requests.code(rc);
                            boolean rolledBack = code != Code.OK && results != null;
                            batch.forEach(rolledBack ? this::sendAlone : delete -> delete.then.accept(code));
                        }),
                        null);
    }

    private void sendAlone(Delete delete) {
        sendNow(delete.session, delete.path, delete.then);
    }

    private void answered(long number, Runnable step) {
        executor.run(() -> {
            answered = Math.max(answered, number);
            flush();
            step.run();
        });
    }
}
