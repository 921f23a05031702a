package dev.holdfast.lock.cli;

import static dev.holdfast.lock.cli.Shell.JOB;
import static dev.holdfast.lock.cli.Shell.LONG;
import static dev.holdfast.lock.cli.Shell.STUBBORN_TREE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.cli.Shell.Started;
import dev.holdfast.lock.recipes.ScheduledJob;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the jar must do on every store. */
abstract class StoreCases extends EndToEnd {

    @Test
    void serviceAndScriptExcludeEachOther() {
        LockHandle held = service.acquire("konto:größe", LONG);
        Started script = shell.start("holdfast run konto:größe --wait 90s --application cron -- " + JOB);
        awaitWaiters("konto:größe", 1);

        JsonObject line = first(json(shell.run("holdfast list konto:gr --json").out()), "keys");
        assertThat(line.get("key").getAsString()).isEqualTo("konto:größe");
        assertThat(first(line, "holders").get("token").getAsLong()).isEqualTo(held.fencingToken());
        assertThat(first(line, "waiters").get("application").getAsString()).isEqualTo("cron");
        assertThat(shell.has("started")).isFalse();

        held.close();
        assertThat(Long.parseLong(shell.awaitLine("started"))).isGreaterThan(held.fencingToken());
        assertThat(service.tryAcquire("konto:größe")).isEmpty();

        shell.run("touch done");
        assertThat(script.result().status()).isZero();
        assertThat(isFree("konto:größe")).isTrue();
    }

    @Test
    void lostHoldEndsTheWholeTree() {
        Started script = shell.start("holdfast run key --lease 6s -- " + STUBBORN_TREE);
        List<ProcessHandle> tree = shell.awaitProcesses("pids");

        Result release = shell.run("holdfast release key --token "
                + service.inspect("key").holders().get(0).token());

        assertThat(release.status()).as(release.err()).isZero();
        assertThat(release.out()).contains("Released \"key\"", "has not been stopped", "can commit");
        assertThat(script.result().status()).isEqualTo(76);
        assertThat(script.result().err()).contains("The command was stopped");
        assertThat(tree).noneMatch(Proc::isRunning);
    }

    @Test
    void killedRunEndsItsTreeBeforeTheKeyIsFree() {
        Started script = shell.start("exec holdfast run key --lease 6s -- " + STUBBORN_TREE);
        List<ProcessHandle> tree = shell.awaitProcesses("pids");

        script.process().destroyForcibly();

        try (LockHandle next = service.acquire("key", LONG)) {
            assertThat(tree).noneMatch(Proc::isRunning);
            assertThat(next.isHeld()).isTrue();
        }
    }

    @Test
    void jobsShowsTheRunOfAService() {
        ScheduledJob.of(service, "report").runOnce(Instant.parse("2026-01-01T03:00:00Z"), LONG, held -> {});

        assertThat(shell.run("holdfast jobs report other").out())
                .containsPattern("report +succeeded +2026-01-01T03:00:00Z +1 +shop@")
                .containsPattern("other +no run");
    }
}
