package dev.holdfast.lock.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;

/** The first release's real jars, which {@code scripts/lib/first-release} builds from its commit. */
final class FirstRelease {
    private static final int COMMIT_IS_MISSING = 3;

    private static int status;
    private static String answer;

    private FirstRelease() {}

    /** Returns the directory of its jars and their libraries. Without its commit, the calling test does not run. */
    static synchronized Path directory() {
        if (answer == null) {
            ask();
        }
        assumeTrue(status != COMMIT_IS_MISSING, answer);
        assertThat(status).as("the exit status of the first release's build").isZero();
        return Path.of(answer);
    }

    private static void ask() {
        Path script = Path.of(System.getProperty("holdfast.checkout"), "scripts", "lib", "first-release");
        try {
            Process process = new ProcessBuilder(script.toString())
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            answer = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            status = process.onExit().join().exitValue();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (status == COMMIT_IS_MISSING) {
            System.err.println("NOT RUN: the API comparison and the mixed fleet, since " + answer);
        }
    }
}
