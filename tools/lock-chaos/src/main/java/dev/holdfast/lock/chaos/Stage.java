package dev.holdfast.lock.chaos;

import dev.holdfast.lock.testkit.servers.PostgresServer;
import java.util.List;

/** What campaigns side by side share: the bank's server. */
final class Stage implements AutoCloseable {
    private static final String FAKETIME = "holdfast.servers.faketime";

    private final PostgresServer bank;

    Stage() {
        this.bank = PostgresServer.start("fsync=off", "shared_buffers=16MB");
        System.setProperty(FAKETIME, "true");
    }

    /** Returns the URL, user and password of a set-up's own schema in the bank. */
    List<String> bankAddress(SetUp setUp) {
        return List.of(bank.url() + "?currentSchema=" + setUp.name(), bank.user(), bank.password());
    }

    @Override
    public void close() {
        System.clearProperty(FAKETIME);
        bank.close();
    }
}
