package dev.holdfast.lock.chaos;

import java.util.List;
import java.util.function.IntUnaryOperator;

/** A store's running servers. Only the thread that starts them calls them. */
interface Servers extends AutoCloseable {

    /**
     * Returns the arguments for {@link Backends}.
     *
     * @param client counts the workers from 0
     * @param route maps each port of the store to the one by which this client reaches it
     */
    List<String> address(int client, IntUnaryOperator route);

    /** Returns what can be done to the servers. */
    List<Fault> faults();

    /** Stops them, and deletes their files. */
    @Override
    void close();
}
