package dev.holdfast.lock.testkit.servers;

import java.time.Duration;

/** What runs a {@link Server}: a local process or a container. */
interface Runner {

    /** Returns once the server is ready. */
    void start();

    /** Does nothing if the server does not run. */
    void kill();

    void freeze();

    void thaw();

    default void setClock(Duration offset) {
        throw new IllegalStateException("Only a local server has a clock of its own: set " + FakeTime.PROPERTY);
    }

    void close();
}
