package dev.holdfast.lock.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adds 5 ms to each of the servers' flushes, through {@code slow-disk.c}, which {@code scripts/bench} preloads. */
final class SlowDisk implements AutoCloseable {
    private static final String VARIABLE = "SLOW_DISK_WHILE";

    private final @Nullable Path flag;

    SlowDisk(boolean wanted) {
        this.flag = wanted
                ? Path.of(Objects.requireNonNull(System.getenv(VARIABLE), "a slow disk needs scripts/bench"))
                : null;
    }

    void begin() throws IOException {
        if (flag != null) {
            Files.createFile(flag);
        }
    }

    @Override
    public void close() throws IOException {
        if (flag != null) {
            Files.deleteIfExists(flag);
        }
    }
}
