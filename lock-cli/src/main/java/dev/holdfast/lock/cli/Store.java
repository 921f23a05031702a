package dev.holdfast.lock.cli;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreReport;
import dev.holdfast.lock.spi.StoreSettings;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An open lock, and what its start check found. */
final class Store implements AutoCloseable {
    private final List<Runnable> clients = new ArrayList<>();
    private final String namespace;
    private volatile @Nullable StoreReport report;

    final DistributedLock lock;

    private Store(StoreOptions options, boolean onlyLooks) {
        if (onlyLooks && options.forUpdate()) {
            throw Exit.badInput("With --for-update there are only run and check. Its holders are the database's"
                    + " sessions: find them there, as with pg_blocking_pids");
        }
        this.namespace = options.namespace()
                .map(name -> "namespace " + Text.quoted(name))
                .orElse("no namespace");
        DistributedLock.Builder builder =
                options.configure(DistributedLock.builder(new Reporting(new Backends(options, clients::add).make())));
        this.lock = (onlyLooks ? builder.inspectOnly() : builder).build();
    }

    /** Runs the start check, as a service does. */
    static Store toLock(StoreOptions options) {
        return new Store(options, false);
    }

    /** Makes nothing in the store. */
    static Store toLook(StoreOptions options) {
        return new Store(options, true);
    }

    StoreReport report() {
        return Objects.requireNonNull(report);
    }

    /** Says where it looked, since an empty answer often comes of the wrong namespace. */
    String place() {
        return "(" + report().place() + ", " + namespace + ")";
    }

    @Override
    public void close() {
        lock.close();
        clients.forEach(Runnable::run);
    }

    private final class Reporting implements LockBackend {
        private final LockBackend backend;

        Reporting(LockBackend backend) {
            this.backend = backend;
        }

        @Override
        public LockStore open(StoreSettings settings) {
            return noted(backend.open(settings));
        }

        @Override
        public LockStore openToInspect(StoreSettings settings) {
            return noted(backend.openToInspect(settings));
        }

        private LockStore noted(LockStore opened) {
            opened.report().ifPresent(found -> report = found);
            return opened;
        }
    }
}
