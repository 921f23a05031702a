package dev.holdfast.lock.engine;

import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** A store whose answers a test gives, with the clock and the pools of its lock. All of it runs on the test's thread. */
final class ScriptedStore implements LockStore, Environment, Environment.Source {
    /** The verbs of all requests so far. */
    final List<String> requests = new ArrayList<>();
    /** That of the latest join. */
    Claim claim;
    /** How many more tasks the pools throw at, as they do when no thread can be started. */
    int poolFailures;
    /** What leaves fail with, if they do. */
    Throwable failLeaves;

    private final List<String> log = new ArrayList<>();
    private final Queue<CompletableFuture<Standing>> unanswered = new ArrayDeque<>();
    private final Queue<Runnable> tasks = new ArrayDeque<>();
    private Runnable alarm = () -> {};
    private long now;

    /** Answers the oldest open join or renewal. */
    void answer(Standing standing) {
        unanswered.remove().complete(standing);
        runPools();
    }

    /** Fails the oldest open join or renewal. */
    void fail(Throwable failure) {
        unanswered.remove().completeExceptionally(failure);
        runPools();
    }

    /** Rings the alarm once, after a time in which nothing ran. */
    void pause(Duration time) {
        now += time.toNanos();
        alarm.run();
        runPools();
    }

    /** Returns the joins and leaves since the last call, with their keys. A join that does not wait is a "try". */
    List<String> takeLog() {
        List<String> taken = List.copyOf(log);
        log.clear();
        return taken;
    }

    void runPools() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    @Override
    public LockStore open(StoreSettings settings) {
        return this;
    }

    @Override
    public Environment newEnvironment() {
        return this;
    }

    @Override
    public String name() {
        return "the scripted store";
    }

    @Override
    public CompletableFuture<Standing> join(Claim joining) {
        claim = joining;
        log.add((joining.waits() ? "join " : "try ") + joining.key());
        return ask("join");
    }

    @Override
    public List<CompletableFuture<Standing>> renew(List<Claim> claims) {
        return claims.stream().map(each -> ask("renew")).toList();
    }

    @Override
    public CompletableFuture<Boolean> leave(Claim leaving, boolean used) {
        requests.add("leave");
        log.add("leave " + leaving.key());
        return failLeaves == null
                ? CompletableFuture.completedFuture(true)
                : CompletableFuture.failedFuture(failLeaves);
    }

    @Override
    public CompletableFuture<KeyStatus> inspect(String key) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<List<String>> keys(String prefix, int limit) {
        throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Boolean> forceRelease(String key, long token) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long nanoTime() {
        return now;
    }

    @Override
    public void setAlarm(long time, Runnable task) {
        alarm = task;
    }

    @Override
    public void await(CompletableFuture<?> signal, long deadline) {
        now = signal.isDone() ? now : deadline;
    }

    @Override
    public Executor futures() {
        return this::execute;
    }

    @Override
    public Executor losses() {
        return this::execute;
    }

    @Override
    public Executor listeners() {
        return this::execute;
    }

    @Override
    public Executor openings() {
        return this::execute;
    }

    @Override
    public String clientId() {
        return "scripted";
    }

    @Override
    public String host() {
        return "";
    }

    @Override
    public void close() {
        alarm = () -> {};
    }

    private CompletableFuture<Standing> ask(String verb) {
        requests.add(verb);
        CompletableFuture<Standing> answer = new CompletableFuture<>();
        unanswered.add(answer);
        return answer;
    }

    private void execute(Runnable task) {
        if (poolFailures > 0) {
            poolFailures--;
            throw new OutOfMemoryError("unable to create native thread");
        }
        tasks.add(task);
    }
}
