package dev.holdfast.lock.cli;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * A command and all that it started. A process belongs if it was seen to before, descends from one that does, or has the
 * run's mark in its environment, which finds orphans and daemons. A process group would take the command off its terminal,
 * and miss those that leave the group. One thread uses it.
 */
final class ProcessTree {
    static final String VARIABLE = "HOLDFAST_RUN";

    private static final long POLL_NANOS = Duration.ofMillis(10).toNanos();
    private static final Duration TO_DIE = Duration.ofSeconds(5);

    private final String mark;
    private final Set<ProcessHandle> members = new LinkedHashSet<>();

    ProcessTree(String mark) {
        this.mark = mark;
    }

    void add(ProcessHandle process) {
        members.add(process);
    }

    /** Returns the running members, parents first. It looks twice for none, since a look can miss a fork or an exec. */
    List<ProcessHandle> find() {
        look();
        if (members.isEmpty()) {
            look();
        }
        return List.copyOf(members);
    }

    /** Returns whether a member is running, and searches only when none of those that it knows is. */
    boolean isRunning() {
        return members.stream().anyMatch(Proc::isRunning) || !find().isEmpty();
    }

    void terminate() {
        find().forEach(ProcessHandle::destroy);
    }

    void kill() {
        find().forEach(ProcessHandle::destroyForcibly);
    }

    /** Gives the members {@code grace} to end, and kills the rest. Returns the ids of any that could not be killed. */
    List<Long> killAfter(Duration grace) {
        long start = System.nanoTime();
        while (isRunning() && System.nanoTime() - start < grace.plus(TO_DIE).toNanos()) {
            if (System.nanoTime() - start >= grace.toNanos()) {
                kill();
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        kill(); // in case this process was stopped for all of that time
        return find().stream().map(ProcessHandle::pid).toList();
    }

    private void look() {
        Map<Long, List<ProcessHandle>> children = new HashMap<>();
        Deque<ProcessHandle> found = new ArrayDeque<>(members);
        ProcessHandle.allProcesses().forEach(process -> {
            process.parent()
                    .ifPresent(parent -> children.computeIfAbsent(parent.pid(), pid -> new ArrayList<>())
                            .add(process));
            if (Proc.environmentContains(process, mark)) {
                found.add(process);
            }
        });
        members.clear();
        Set<ProcessHandle> seen = new HashSet<>();
        while (!found.isEmpty()) {
            ProcessHandle process = found.remove();
            if (seen.add(process) && Proc.isRunning(process)) {
                members.add(process);
                found.addAll(children.getOrDefault(process.pid(), List.of()));
            }
        }
    }
}
