package dev.holdfast.lock.cli;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the command for as long as its key is held. {@link #run} returns or throws only when no process of the command's
 * is left, so the caller may then free the key. It asks {@link LockHandle#isHeld}, which needs no other thread.
 */
final class Supervisor {
    private static final long POLL_NANOS = Duration.ofMillis(20).toNanos();
    private static final Duration SECOND = Duration.ofSeconds(1);

    /** On a host with thousands of processes, a search each second would take much of a core. */
    private static final int SEARCH_ONE_PART_IN = 20;

    private final Spawn command;
    private final Terms terms;
    private final SignalRelay signals;
    private final Watchdog watchdog;
    private final Terminal terminal;
    private final Consumer<String> remarks;

    record Terms(Duration lease, @Nullable Duration atMost, Duration killAfter, boolean leaveBackground) {

        /** A holder learns of an outage a 20th of the lease before the store frees its key. Half is for the kill. */
        Duration graceAfterLoss() {
            Duration margin = lease.dividedBy(40);
            return margin.compareTo(SECOND) < 0 ? margin : SECOND;
        }

        /** A hold that is being renewed has over half of its lease left, and may be lost by a pause of over a quarter. */
        Duration longestSilence() {
            return Duration.ofMillis(Math.max(200, lease.toMillis() / 3));
        }
    }

    Supervisor(
            Spawn command,
            Terms terms,
            SignalRelay signals,
            Watchdog watchdog,
            Terminal terminal,
            Consumer<String> remarks) {
        this.command = command;
        this.terms = terms;
        this.signals = signals;
        this.watchdog = watchdog;
        this.terminal = terminal;
        this.remarks = remarks;
    }

    /** Returns the command's status. */
    int run(LockHandle held, Map<String, String> extraVariables) {
        String mark = UUID.randomUUID().toString();
        String outer = System.getenv(ProcessTree.VARIABLE);
        Map<String, String> variables = new HashMap<>(extraVariables);
        variables.put("HOLDFAST_TOKEN", "" + held.fencingToken());
        variables.put(ProcessTree.VARIABLE, outer == null ? mark : outer + ' ' + mark);
        ProcessTree tree = new ProcessTree(mark);

        Process process = signals.start(() -> {
            watchdog.arm(mark, terms.longestSilence(), terms.graceAfterLoss());
            held.ensureHeld();
            return command.start(variables);
        });
        tree.add(process.toHandle());
        boolean overLimit;
        LossGuard guard = null;
        try {
            guard = LossGuard.start(held::isHeld, tree, terms.graceAfterLoss());
            watchdog.watch(process.toHandle());
            overLimit = await(process, tree, held);
            watchdog.dismiss();
        } catch (RuntimeException | Error e) {
            // Before any message, since a full pipe would block that.
            tree.terminate();
            List<Long> survivors = tree.killAfter(terms.graceAfterLoss());
            if (!survivors.isEmpty()) {
                terminal.note("These processes could not be killed, and run on unprotected: " + survivors);
            }
            throw stopped(e);
        } finally {
            if (guard != null) {
                guard.close();
            }
        }
        if (overLimit) {
            throw new Exit(Status.OVER_LIMIT, "The command was stopped at --hold-at-most");
        }
        return process.onExit().join().exitValue();
    }

    private static Exit stopped(Throwable cause) {
        String stopped = ". The command was stopped";
        if (cause instanceof Exit exit) {
            return new Exit(exit.status, exit.getMessage() + stopped);
        }
        return cause instanceof LockLostException
                ? new Exit(Status.LOST, cause.getMessage() + stopped)
                : new Exit(Status.UNEXPECTED, cause + stopped);
    }

    /** Throws if the store says that the hold is gone. An outage is no loss. */
    void confirm(LockHandle held) {
        try {
            held.confirm();
        } catch (LockStoreException away) {
            held.ensureHeld();
        }
    }

    /** Returns whether the limit ended it. */
    private boolean await(Process process, ProcessTree tree, LockHandle held) {
        long start = System.nanoTime();
        long looked = start;
        long nextSearch = start;
        boolean remarked = false;
        while (process.isAlive() || (!terms.leaveBackground && tree.isRunning())) {
            held.ensureHeld();
            watchdog.ensureWatching();
            boolean overLimit = terms.atMost != null && System.nanoTime() - start >= terms.atMost.toNanos();
            if (overLimit || (!process.isAlive() && signals.wasAskedToEnd())) {
                endWhileHeld(tree, held);
                return overLimit;
            }
            if (System.nanoTime() - looked >= SECOND.toNanos()) {
                looked = System.nanoTime();
                if (looked - nextSearch >= 0) {
                    tree.find();
                    nextSearch = looked + SEARCH_ONE_PART_IN * (System.nanoTime() - looked);
                }
                List<ProcessHandle> members = tree.known();
                members.forEach(watchdog::watch);
                if (!process.isAlive() && !members.isEmpty() && !remarked) {
                    remarked = true;
                    remarkOn(members);
                }
            }
            pause(process);
        }
        held.ensureHeld();
        return false;
    }

    /** On a thread of its own, since a full pipe must not keep this one from noticing a loss. */
    private void remarkOn(List<ProcessHandle> background) {
        new Thread(() -> remarks.accept("The command has ended. Its key is held until these of its processes have too: "
                        + background + ". See --leave-background"))
                .start();
    }

    /** A process that cannot be killed keeps the key held. */
    private void endWhileHeld(ProcessTree tree, LockHandle held) {
        long start = System.nanoTime();
        tree.terminate();
        while (tree.isRunning()) {
            held.ensureHeld();
            if (System.nanoTime() - start >= terms.killAfter.toNanos()) {
                tree.kill();
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    private static void pause(Process process) {
        try {
            if (process.isAlive()) {
                process.waitFor(POLL_NANOS, TimeUnit.NANOSECONDS);
            } else {
                TimeUnit.NANOSECONDS.sleep(POLL_NANOS);
            }
        } catch (InterruptedException e) {
            throw new IllegalStateException("Nothing interrupts a run once its command has started", e);
        }
    }
}
