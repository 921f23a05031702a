package dev.holdfast.lock.testkit.servers;

import java.util.List;
import java.util.Map;

/** Any program as a server, always a local process, in a temporary directory of its own. */
public final class LocalServer extends Server {

    private LocalServer(int port, Runner runner) {
        super(port, runner);
    }

    /**
     * Writes {@code files}, by relative path and lines, in a new directory, and runs {@code command} there.
     *
     * @param port where the command or the files have it listen, on loopback
     * @param ready a regular expression, which its output has once it is ready
     */
    public static LocalServer start(int port, String ready, Map<String, List<String>> files, List<String> command) {
        LocalRunner runner = new LocalRunner("server", false);
        files.forEach((name, lines) -> runner.write(name, lines.toArray(String[]::new)));
        return new LocalServer(port, runner.serving(ready, command));
    }
}
