package dev.holdfast.lock.cli;

import com.google.errorprone.annotations.concurrent.GuardedBy;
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
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/**
 * A command and all that it started. A process belongs if it was seen to before, descends from one that does, or has the
 * run's mark in its environment, which finds orphans and daemons. A process group would take the command off its terminal,
 * and miss those that leave the group. It is thread-safe.
 */
final class ProcessTree {
    static final String VARIABLE = "HOLDFAST_RUN";

    private static final long POLL_NANOS = Duration.ofMillis(10).toNanos();
    private static final Duration TO_DIE = Duration.ofSeconds(5);

    private final String mark;
    private final Set<ProcessHandle> terminated = ConcurrentHashMap.newKeySet();

    @GuardedBy("this")
    private final Set<ProcessHandle> members = new LinkedHashSet<>();

    ProcessTree(String mark) {
        this.mark = mark;
    }

    synchronized void add(ProcessHandle process) {
        if (members.add(process)) {
            members.removeIf(member -> !member.isAlive());
        }
    }

    /**
     * Returns the running members, parents first. It searches all of the host's processes, which can take a second where
     * there are thousands. It looks twice for none, since a look can miss a fork or an exec.
     */
    List<ProcessHandle> find() {
        List<ProcessHandle> found = search();
        return found.isEmpty() ? search() : found;
    }

    /** Is {@link #find} without the search, and so without the orphans that were never seen. */
    List<ProcessHandle> known() {
        return update(List.of(), Proc::children);
    }

    /** Returns whether a member is running, and searches only when none of those that it knows is. */
    boolean isRunning() {
        return knowsOneRunning() || !find().isEmpty();
    }

    void terminate() {
        terminate(find());
    }

    /** Each gets one SIGTERM, since many programs skip their clean-up at a second. */
    void terminate(List<ProcessHandle> some) {
        some.stream().filter(terminated::add).forEach(ProcessHandle::destroy);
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

    private synchronized boolean knowsOneRunning() {
        return members.stream().anyMatch(Proc::isRunning);
    }

    private List<ProcessHandle> search() {
        Map<Long, List<ProcessHandle>> children = new HashMap<>();
        List<ProcessHandle> marked = new ArrayList<>();
        ProcessHandle.allProcesses().forEach(process -> {
            process.parent()
                    .ifPresent(parent -> children.computeIfAbsent(parent.pid(), pid -> new ArrayList<>())
                            .add(process));
            if (Proc.environmentContains(process, mark)) {
                marked.add(process);
            }
        });
        return update(marked, parent -> children.getOrDefault(parent.pid(), List.of()));
    }

    private synchronized List<ProcessHandle> update(
            List<ProcessHandle> marked, Function<ProcessHandle, List<ProcessHandle>> children) {
        Deque<ProcessHandle> found = new ArrayDeque<>(members);
        found.addAll(marked);
        members.clear();
        Set<ProcessHandle> seen = new HashSet<>();
        while (!found.isEmpty()) {
            ProcessHandle process = found.remove();
            if (seen.add(process) && Proc.isRunning(process)) {
                members.add(process);
                found.addAll(children.apply(process));
            }
        }
        return List.copyOf(members);
    }
}
