package dev.holdfast.lock.testkit.servers;

import java.time.Duration;

/**
 * One server on a loopback port. It is a container where a Docker engine answers, and otherwise a local process; set
 * {@code HOLDFAST_SERVERS=local} to rule containers out. Programs are looked for in the directories of {@code
 * HOLDFAST_PROGRAMS}, then on the {@code PATH}, then where Debian puts them. A missing one is an error.
 */
public abstract class Server implements AutoCloseable {
    private final int port;
    private final Runner runner;

    Server(int port, Runner runner) {
        this.port = port;
        this.runner = runner;
        try {
            runner.start();
        } catch (RuntimeException e) {
            runner.close();
            throw e;
        }
    }

    /** Returns the port on 127.0.0.1, which a restart keeps. */
    public final int port() {
        return port;
    }

    /** Ends the server as a crash would. Its files stay. */
    public final void kill() {
        runner.kill();
    }

    /** Kills the server if it runs, starts it again on its files, and waits until it is ready. */
    public final void restart() {
        runner.kill();
        runner.start();
    }

    /** Stops the server without closing its connections. */
    public final void freeze() {
        runner.freeze();
    }

    /** Lets a frozen server go on. */
    public final void thaw() {
        runner.thaw();
    }

    /**
     * Steps this server's wall clock to the machine's plus {@code offset}, within two seconds. A restart keeps it. A
     * signal handler that interrupts a wait, as those of PostgreSQL's timeouts do, still reads the machine's time.
     *
     * @throws IllegalStateException unless the system property {@code holdfast.servers.faketime} was true when the
     *     server started. That makes it a local process, under Debian's faketime
     */
    public final void setClock(Duration offset) {
        runner.setClock(offset);
    }

    /** Stops the server, and deletes its files. */
    @Override
    public final void close() {
        runner.close();
    }
}
