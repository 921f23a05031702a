package dev.holdfast.lock.testkit.servers;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** PostgreSQL, with its default durability and 500 connections. */
public final class PostgresServer extends SqlServer {
    static final String URL = "jdbc:postgresql://127.0.0.1:%d/postgres";

    PostgresServer(int port, Runner runner) {
        super(port, runner, URL);
    }

    /** Starts a server with settings such as {@code default_transaction_isolation=serializable}. */
    public static PostgresServer start(String... settings) {
        int port = Ports.free();
        List<String> options = new ArrayList<>(List.of("-c", "max_connections=500"));
        List.of(settings).forEach(setting -> options.addAll(List.of("-c", setting)));
        return new PostgresServer(
                port, ContainerRunner.isAvailable() ? container(port, options) : local(port, options));
    }

    private static Runner container(int port, List<String> options) {
        Map<String, String> environment =
                Map.of("POSTGRES_USER", USER, "POSTGRES_PASSWORD", PASSWORD, "POSTGRES_DB", "postgres");
        // The image's first, temporary server does not listen on TCP.
        String ready = "(?s)listening on IPv4.*?ready to accept connections";
        return new ContainerRunner("postgres:17", 5432, port, ready, environment, options);
    }

    private static Runner local(int port, List<String> options) {
        LocalRunner runner = new LocalRunner("postgres", true);
        initialize(runner);
        return serving(runner, port, options);
    }

    static void initialize(LocalRunner runner) {
        // MD5, since SCRAM makes each new connection cost a fresh JVM far more than the test does.
        runner.run(
                program("initdb"),
                "--pgdata=data",
                "-N", // no sync, in a spelling that 9.6 has too
                "--encoding=UTF8",
                "--auth=md5",
                "--username=" + USER,
                "--pwfile=" + runner.write("password", PASSWORD));
    }

    static Runner serving(LocalRunner runner, int port, List<String> options) {
        List<String> command = List.of(program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", "" + port, "-k", "");
        return runner.serving("ready to accept (read.only )?connections", command, options.toArray(String[]::new))
                .stoppingGently();
    }

    /** Returns the path of a program of the same version as the server. */
    static String program(String name) {
        try {
            return Path.of(Programs.find("postgresql", "postgres"))
                    .toRealPath()
                    .resolveSibling(name)
                    .toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
