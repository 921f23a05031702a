package dev.holdfast.lock.chaos;

import java.util.function.Consumer;

/**
 * Writes the lines that {@link History} reads. Their times are nanoseconds since the campaign began, on the machine's
 * monotonic clock, which all its JVMs share. {@link WorkerProcess} checks that they do.
 */
record Journal(long origin, Consumer<String> lines) {

    long now() {
        return System.nanoTime() - origin;
    }

    void write(String event, Object... fields) {
        writeAt(now(), event, fields);
    }

    /** Records that a worker or the store stood still between two times of {@link System#nanoTime}. */
    void paused(String who, long from, long to) {
        writeAt(to - origin, "paused", who, from - origin);
    }

    void writeAt(long time, String event, Object... fields) {
        StringBuilder line = new StringBuilder().append(time).append(' ').append(event);
        for (Object field : fields) {
            line.append(' ').append(String.valueOf(field).replace('\n', ' '));
        }
        lines.accept(line.toString());
    }
}
