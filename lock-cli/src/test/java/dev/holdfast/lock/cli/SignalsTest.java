package dev.holdfast.lock.cli;

import static dev.holdfast.lock.cli.Shell.LONG;
import static dev.holdfast.lock.cli.Shell.STUBBORN_TREE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.cli.Shell.Started;
import dev.holdfast.lock.testkit.FaultRelay;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** No signal or outage leaves the command running on a free key. */
class SignalsTest extends EndToEnd {

    @Test
    void signalsReachTheCommandWhichKeepsTheKeyWhileItCleansUp() {
        Started script =
                shell.start("exec holdfast run key -- sh -c 'for s in USR1 HUP INT TERM; do trap \"echo >$s\" $s; done;"
                        + " echo >started; until [ -e done ]; do sleep 0.05; done; exit 3'");
        shell.awaitLine("started");

        for (String signal : List.of("USR1", "HUP", "INT", "TERM")) {
            shell.run("kill -s " + signal + ' ' + script.process().pid());
            shell.awaitLine(signal);
        }
        assertThat(isFree("key")).isFalse();
        shell.run("touch done");

        assertThat(script.result()).isEqualTo(new Result(3, "", ""));
        assertThat(isFree("key")).isTrue();
    }

    @Test
    void signalWhileWaitingLeavesTheLine() {
        service.acquire("key", LONG);
        Started script = shell.start("exec holdfast run key --wait 1h -- touch started");
        awaitWaiters("key", 1);

        shell.run("kill " + script.process().pid());

        assertThat(script.result()).isEqualTo(new Result(143, "", ""));
        assertThat(service.inspect("key").waiters()).isEmpty();
        assertThat(shell.has("started")).isFalse();
    }

    @Test
    void commandHasTheTerminalAndCtrlCEndsIt() throws IOException {
        Started terminal = shell.start("""
                echo 'read line </dev/tty; test -t 1 && echo $line >typed; exec sleep 300' >job
                exec script -qec 'exec holdfast run key -- sh job' /dev/null
                """);
        type(terminal, "hello\n");
        assertThat(shell.awaitLine("typed")).isEqualTo("hello");

        type(terminal, "\003");

        assertThat(terminal.result().status()).isEqualTo(130);
        assertThat(isFree("key")).isTrue();
    }

    @Test
    void outageEndsTheTreeBeforeTheKeyIsFree() {
        try (FaultRelay relay = new FaultRelay()) {
            Started script = shell.start("holdfast run key --lease 24s --store-timeout 3s --store redis://127.0.0.1:"
                    + relay.route(REDIS.port()) + " -- " + STUBBORN_TREE);
            List<ProcessHandle> tree = shell.awaitProcesses("pids");

            relay.cut();
            service.acquire("key", LONG);

            assertThat(tree).noneMatch(Proc::isRunning);
            assertThat(script.result().status()).isEqualTo(76);
        }
    }

    @Test
    void stoppedRunLosesItsTreeBeforeItsKey() {
        Started script = shell.start("exec holdfast run key --lease 6s -- " + STUBBORN_TREE);
        List<ProcessHandle> tree = shell.awaitProcesses("pids");

        shell.run("kill -s STOP " + script.process().pid());
        service.acquire("key", LONG);

        assertThat(tree).noneMatch(Proc::isRunning);
        shell.run("kill -s CONT " + script.process().pid());
        assertThat(script.result().status()).isEqualTo(76);
    }

    @Test
    void commandDoesNotRunOnWithoutItsWatchdog() {
        Started script = shell.start("exec holdfast run key -- " + STUBBORN_TREE);
        List<ProcessHandle> tree = shell.awaitProcesses("pids");

        script.process().children().filter(child -> !tree.contains(child)).forEach(ProcessHandle::destroyForcibly);

        assertThat(script.result().status()).isEqualTo(70);
        assertThat(script.result().err()).contains("watchdog");
        assertThat(tree).noneMatch(Proc::isRunning);
    }

    @Test
    void watchdogOutlivesAnUpgradeOfItsJar() {
        Started script =
                shell.start("cp '%s' own.jar; exec '%s/bin/java' -XX:TieredStopAtLevel=1 -jar own.jar run key -- %s"
                        .formatted(
                                Path.of("target/holdfast.jar").toAbsolutePath(),
                                System.getProperty("java.home"),
                                STUBBORN_TREE));
        List<ProcessHandle> tree = shell.awaitProcesses("pids");

        shell.run("echo newer >own.jar");
        script.process().destroyForcibly();

        Shell.until(() -> tree.stream().noneMatch(Proc::isRunning));
    }

    private static void type(Started terminal, String keys) throws IOException {
        terminal.process().outputWriter().append(keys).flush();
    }
}
