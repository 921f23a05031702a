package dev.holdfast.lock.testkit.servers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** One local server's wall clock, by libfaketime. Its monotonic clock and the machine's clocks stay as they are. */
final class FakeTime {
    static final String PROPERTY = "holdfast.servers.faketime";

    private final Path file;

    FakeTime(Path directory) {
        this.file = directory.resolve("clock");
        set(Duration.ZERO);
    }

    static boolean isWanted() {
        return Boolean.getBoolean(PROPERTY);
    }

    Map<String, String> environment() {
        return Map.of(
                // The C library comes second for its malloc: jemalloc reads the clock while libfaketime starts.
                "LD_PRELOAD", library() + " libc.so.6",
                "FAKETIME_TIMESTAMP_FILE", file.toString(),
                "FAKETIME_CACHE_DURATION", "1",
                "FAKETIME_DONT_FAKE_MONOTONIC", "1",
                "FAKETIME_FORCE_MONOTONIC_FIX", "0", // would make a JVM's timed waits spin
                "NO_FAKE_STAT", "1");
    }

    void set(Duration offset) {
        try {
            Path next = file.resolveSibling("next-clock");
            Files.writeString(next, String.format(Locale.ROOT, "%+.3f%n", offset.toMillis() / 1e3));
            Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Deletes the shared memory that libfaketime leaves behind when its process is killed. */
    void forget(long pid) {
        Path.of("/dev/shm/faketime_shm_" + pid).toFile().delete();
        Path.of("/dev/shm/sem.faketime_sem_" + pid).toFile().delete();
    }

    private static Path library() {
        try (Stream<Path> directories = Files.list(Path.of("/usr/lib"))) {
            return directories
                    .map(directory -> directory.resolve("faketime/libfaketimeMT.so.1"))
                    .filter(Files::exists)
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException(
                            "libfaketime was not found: install Debian's package faketime, as scripts/test does"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
