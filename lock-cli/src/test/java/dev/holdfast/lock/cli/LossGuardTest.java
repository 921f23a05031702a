package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LossGuardTest {
    @Test
    void endsAChildThatNoSearchHasSeen(@TempDir Path directory) {
        try (Shell shell = new Shell(directory, Map.of())) {
            shell.start("trap '' TERM; sleep 300 & echo $$ $! >pids; wait");
            List<ProcessHandle> processes = shell.awaitProcesses("pids");
            ProcessTree tree = new ProcessTree(UUID.randomUUID().toString());
            tree.add(processes.get(0));
            AtomicBoolean held = new AtomicBoolean(true);

            LossGuard.start(held::get, tree, Duration.ZERO).close();
            assertThat(processes).allMatch(Proc::isRunning);

            LossGuard guard = LossGuard.start(held::get, tree, Duration.ofMillis(50));
            held.set(false);
            Shell.until(() -> processes.stream().noneMatch(Proc::isRunning));
            guard.close();
        }
    }
}
