package dev.holdfast.lock.benchmarks;

import java.util.ArrayDeque;
import java.util.Deque;

/** What one client has opened, such as its pool. */
final class Parts implements AutoCloseable {
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();

    <T extends AutoCloseable> T add(T part) {
        opened.push(part);
        return part;
    }

    void atClose(AutoCloseable step) {
        opened.push(step);
    }

    @Override
    public void close() {
        try {
            for (AutoCloseable part : opened) {
                part.close();
            }
        } catch (Exception e) {
            throw new IllegalStateException("A client could not be closed", e);
        }
    }
}
