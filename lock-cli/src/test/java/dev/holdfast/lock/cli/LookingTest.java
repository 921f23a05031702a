package dev.holdfast.lock.cli;

import static dev.holdfast.lock.cli.Shell.LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.cli.Shell.Result;
import dev.holdfast.lock.cli.Shell.Started;
import dev.holdfast.lock.testkit.FaultRelay;
import org.junit.jupiter.api.Test;

/** The commands for whoever is on call. */
class LookingTest extends EndToEnd {

    @Test
    void showListsTheLineWithNoControlCharacter() {
        String key = "a\033[2J\nb";
        LockHandle held = service.acquire(key, LONG);
        service.acquireAsync(LockRequest.shared(key), LONG);
        awaitWaiters(key, 1);

        String table = shell.run("holdfast show \"$(printf 'a\\033[2J\\nb')\"").out();

        assertThat(table.lines())
                .satisfiesExactly(
                        line -> assertThat(line).matches("KEY +STATE +MODE +OWNER +AGE +LEFT +TOKEN"),
                        line -> assertThat(line)
                                .startsWith("\"a\\u001b[2J\\u000ab\"")
                                .matches(".* holds +exclusive +shop@.*s +" + held.fencingToken()),
                        line -> assertThat(line).matches(".* waits +shared +shop@.*"));
    }

    @Test
    void releaseHitsOnlyTheGrantThatItNames() {
        LockHandle earlier = service.acquire("key", LONG);
        earlier.close();
        LockHandle held = service.acquire(LockRequest.shared("key"), LONG);

        Result late = shell.run("holdfast release key --json --token " + earlier.fencingToken());
        assertThat(late).isEqualTo(new Result(1, "{\"released\":false}\n", ""));
        assertThat(isFree("key")).isFalse();

        Result right = shell.run("holdfast release key --json --token " + held.fencingToken());
        assertThat(json(right.out()).get("released").getAsBoolean()).isTrue();
        assertThat(isFree("key")).isTrue();
    }

    @Test
    void watchRedrawsATerminalWithLongestLinesAndHoldsFirst() {
        service.acquire("z-old", LONG);
        Shell.until(() -> service.inspect("z-old").holders().get(0).age().toSeconds() > 0);
        service.acquire("a-young", LONG);
        service.acquire("m-awaited", LONG);
        service.acquireAsync(LockRequest.exclusive("m-awaited").holdAtLeast(LONG), LONG);
        awaitWaiters("m-awaited", 1);

        Result screen = shell.run("script -qec 'holdfast watch --count 2 --interval 100ms' /dev/null");

        assertThat(screen.out()).containsSubsequence("\033[H", "m-awaited", "z-old", "a-young", "\033[H", "m-awaited");
    }

    @Test
    void watchOutlivesAnOutageAndEndsWithItsReader() {
        service.acquire("key", LONG);
        try (FaultRelay relay = new FaultRelay()) {
            Started watch =
                    shell.start("{ holdfast watch --json --interval 100ms --store-timeout 1s --store redis://127.0.0.1:"
                            + relay.route(REDIS.port()) + "; echo $? >status; } |"
                            + " { grep -m1 holders >before; grep -m1 error >during; grep -m1 holders; }");
            shell.awaitLine("before");
            relay.cut();
            shell.awaitLine("during");
            relay.heal();

            assertThat(first(json(watch.result().out()), "keys").get("key").getAsString())
                    .isEqualTo("key");
            assertThat(watch.result().err()).isEmpty();
            assertThat(shell.awaitLine("status")).isEqualTo("141");
        }
    }

    @Test
    void helpHasExamplesAndBashCompletes() {
        assertThat(shell.run("holdfast release --help").out()).contains("--token", "--store", "Examples:");

        Result completed = shell.run("""
                holdfast completion >completion
                bash -c 'source completion; COMP_WORDS=(holdfast run --hold-at-m) COMP_CWORD=2 COMP_LINE="holdfast run --hold-at-m"
                    _complete_holdfast; echo $COMPREPLY'
                """);
        assertThat(completed.out()).as(completed.err()).isEqualTo("--hold-at-most\n");
    }
}
