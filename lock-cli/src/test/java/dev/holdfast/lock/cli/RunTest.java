package dev.holdfast.lock.cli;

import static dev.holdfast.lock.cli.Shell.JOB;
import static dev.holdfast.lock.cli.Shell.LONG;
import static dev.holdfast.lock.cli.Shell.STUBBORN_TREE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.cli.Shell.Started;
import dev.holdfast.lock.recipes.ScheduledJob;
import dev.holdfast.lock.testkit.servers.Ports;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@code run} passes through, and its options. */
class RunTest extends EndToEnd {

    @Test
    void passesStreamsAndStatusThrough() {
        Result result = shell.run("echo in | holdfast run -- -key -- sh -c 'cat; echo err >&2; exit 42'");

        assertThat(result).isEqualTo(new Result(42, "in\n", "err\n"));
        assertThat(isFree("-key")).isTrue();
    }

    @Test
    void passesArgumentsAndVariablesByteForByte() {
        Result result = shell.run("""
                echo read >file
                NAME=größe holdfast run key -- sh -c 'printf "%s|" "$NAME" "${HOLDFAST_TOKEN:+token}" "$@" | tr "\\351" E' \\
                    - 日本 '' '$(touch x); *' @file '${sys:user.name}' --help -- "$(printf 'caf\\351')"
                """);

        assertThat(result)
                .isEqualTo(new Result(0, "größe|token|日本||$(touch x); *|@file|${sys:user.name}|--help|--|cafE|", ""));
    }

    @Test
    void busyKeyIs75AndAbsentStore69() {
        service.acquire("key", LONG);

        Result busy = shell.run("holdfast run key -- touch started");
        Result away = shell.run("holdfast run key --store redis://127.0.0.1:" + Ports.free() + " -- touch started");

        assertThat(busy.status()).isEqualTo(75);
        assertThat(busy.err()).hasLineCount(1).contains("shop@");
        assertThat(away.status()).isEqualTo(69);
        assertThat(away.err()).hasLineCount(1).contains("refused");
        assertThat(shell.has("started")).isFalse();
    }

    @Test
    void missingProgramIs127AndFreesTheKey() {
        assertThat(shell.run("holdfast run key -- ./absent"))
                .isEqualTo(new Result(127, "", "holdfast: The command \"./absent\" was not found\n"));
        assertThat(isFree("key")).isTrue();
    }

    @Test
    void readersAndPermitsJoinThoseOfAService() {
        service.acquire(LockRequest.shared("read"), LONG);
        service.acquire(LockRequest.permit("pool", 2), LONG);

        Result third = shell.run("holdfast run read --shared -- holdfast run pool --permits 2 --"
                + " sh -c 'echo second; holdfast run pool --permits 2 --quiet -- echo third'");

        assertThat(third).isEqualTo(new Result(75, "second\n", ""));
    }

    @Test
    void holdAtMostEndsTheTreeWhileTheKeyIsStillHeld() {
        Started script = shell.start("holdfast run key --hold-at-most 4s --kill-after PT0.5S -- " + STUBBORN_TREE);
        List<ProcessHandle> tree = shell.awaitProcesses("pids");

        service.acquire("key", LONG);

        assertThat(tree).noneMatch(Proc::isRunning);
        assertThat(script.result().status()).isEqualTo(124);
    }

    @Test
    void holdAtLeastOutlastsTheRun() {
        assertThat(shell.run("holdfast run key --hold-at-least 1H -- true").status())
                .isZero();

        assertThat(service.inspect("key").holders().get(0).timeLeft()).isGreaterThan(Duration.ofMinutes(50));
    }

    @Test
    void keyIsHeldUntilTheBackgroundHasEnded() {
        Started script = shell.start("holdfast run key -- sh -c '\"$@\" &' - " + JOB);
        Shell.until(() -> Shell.text(script.err()).contains("--leave-background"));
        assertThat(isFree("key")).isFalse();

        shell.run("touch done");

        assertThat(script.result().status()).isZero();
    }

    @Test
    void backgroundCanBeLeftRunning() {
        Result result = shell.run("holdfast run key --leave-background -- sh -c 'sleep 300 & echo $! >pids'");

        assertThat(result.status()).isZero();
        assertThat(shell.awaitProcesses("pids")).allMatch(Proc::isRunning);
        assertThat(isFree("key")).isTrue();
    }

    @Test
    void failedTickIsTriedAgainAndThenRunsNowhere() {
        String run =
                "holdfast run report --tick 2026-01-01T04:00+01:00 --attempts 3 -- sh -c 'echo $HOLDFAST_TICK; exit $0' ";
        Instant tick = Instant.parse("2026-01-01T03:00:00Z");
        ScheduledJob job = ScheduledJob.of(service, "report").attempts(3);

        assertThat(shell.run(run + 9)).isEqualTo(new Result(9, tick + "\n", ""));
        assertThat(job.lastRun().orElseThrow().failure()).contains("status 9");
        assertThat(shell.run(run + 0)).isEqualTo(new Result(0, tick + "\n", ""));
        assertThat(job.runOnce(tick, LONG, LockHandle::ensureHeld)).isFalse();

        JsonObject last = first(json(shell.run("holdfast jobs --json report").out()), "jobs");
        assertThat(last.get("state").getAsString()).isEqualTo("succeeded");
        assertThat(last.get("attempt").getAsInt()).isEqualTo(2);
    }

    @Test
    void skippedTickSaysWhy() {
        String run = "holdfast run report --tick 2026-01-0%dT03:00Z -- false";
        shell.run(run.formatted(2));

        assertThat(shell.run(run.formatted(2)).err()).contains("Skipped", "has failed", "--attempts");
        assertThat(shell.run(run.formatted(1)).err()).contains("Skipped", "2026-01-02T03:00:00Z");
    }

    @Test
    void twoHostsRunASlotOnce() {
        String run = "holdfast run backup --every 365d --wait 90s -- echo ran";

        Result both = shell.run(run + " & " + run + " && wait $!");

        assertThat(both.status()).isZero();
        assertThat(both.out()).isEqualTo("ran\n");
        assertThat(both.err()).contains("Skipped");
    }
}
