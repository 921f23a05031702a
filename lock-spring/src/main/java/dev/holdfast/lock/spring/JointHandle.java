package dev.holdfast.lock.spring;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.spring.LockCall.Part;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.stream.IntStream;

/** The holds of a method with several annotations, as one. It is lost when any of them is. */
final class JointHandle implements LockHandle {
    private final Part first;
    private final List<Part> steps;
    private final List<LockHandle> handles;

    /** Each step has one key, and its grant is the handle at the same index. */
    JointHandle(Part first, List<Part> steps, List<LockHandle> handles) {
        this.first = first;
        this.steps = steps;
        this.handles = handles;
    }

    /** Is the first annotation's token, so that adding another does not change what a fence has seen. */
    @Override
    public long fencingToken() {
        return ofFirst().fencingToken();
    }

    @Override
    public long fencingToken(String key) {
        return of(key).fencingToken();
    }

    private LockHandle ofFirst() {
        if (first.request().keys().size() > 1) {
            throw new IllegalStateException("This handle holds several keys. For a token, use fencingToken(key)");
        }
        return of(first.request().keys().get(0));
    }

    private LockHandle of(String key) {
        List<Integer> holders = IntStream.range(0, steps.size())
                .filter(i -> steps.get(i).request().keys().contains(key))
                .boxed()
                .toList();
        if (holders.isEmpty()) {
            throw new IllegalArgumentException("\"" + key + "\" is not a key of " + this);
        }
        int index = holders.stream()
                .filter(i -> steps.get(i).lock().equals(first.lock()))
                .findFirst()
                .orElse(holders.get(0));
        return handles.get(index);
    }

    @Override
    public boolean isHeld() {
        return handles.stream().allMatch(LockHandle::isHeld);
    }

    @Override
    public void ensureHeld() {
        handles.forEach(LockHandle::ensureHeld);
    }

    @Override
    public void confirm() {
        handles.forEach(LockHandle::confirm);
    }

    @Override
    public void extend(Duration limit) {
        List<LockHandle> limited = IntStream.range(0, steps.size())
                .filter(i -> steps.get(i).request().maximumHold().isPresent())
                .mapToObj(handles::get)
                .toList();
        (limited.isEmpty() ? handles : limited).forEach(handle -> handle.extend(limit));
    }

    @Override
    public Optional<String> memo() {
        return ofFirst().memo();
    }

    @Override
    public void keepMemo(String text, Duration keepFor) {
        ofFirst().keepMemo(text, keepFor);
    }

    @Override
    public boolean rewriteMemo(String text) {
        return ofFirst().rewriteMemo(text);
    }

    @Override
    public void clearMemo() {
        ofFirst().clearMemo();
    }

    @Override
    public CompletionStage<LockLostException> whenLost() {
        CompletableFuture<LockLostException> lost = new CompletableFuture<>();
        handles.forEach(handle -> handle.whenLost().thenAccept(lost::complete));
        return lost;
    }

    @Override
    public boolean release() {
        boolean clean = true;
        for (LockHandle handle : handles) {
            clean &= handle.release();
        }
        return clean;
    }

    @Override
    public CompletionStage<Boolean> releaseAsync() {
        CompletionStage<Boolean> clean = CompletableFuture.completedFuture(true);
        for (LockHandle handle : handles) {
            clean = clean.thenCombine(handle.releaseAsync(), Boolean::logicalAnd);
        }
        return clean;
    }

    @Override
    public void close() {
        release();
        handles.forEach(LockHandle::close);
    }

    @Override
    public String toString() {
        return handles.toString();
    }
}
