package dev.holdfast.lock.engine;

import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.LockStore;
import dev.holdfast.lock.spi.StoreReport;
import java.util.Optional;

/** Logs what a store's start check found: one line, and a warning for each guarantee that the set-up cannot keep. */
final class StartLine {

    private StartLine() {}

    static void log(LockStore store, Settings settings) {
        Optional<StoreReport> report = store.report();
        EngineState.LOG.info(
                "Holdfast locks on {}, with {} and a lease of {}{}",
                report.map(found -> found.server() + ", in " + found.place()).orElseGet(store::name),
                settings.namespace().isEmpty() ? "no namespace" : "namespace " + Arguments.quote(settings.namespace()),
                Words.of(report.map(StoreReport::lease).orElse(settings.lease())),
                report.map(found -> ". A grant survives " + found.survives()).orElse(""));
        report.ifPresent(found -> found.warnings().forEach(warning -> EngineState.LOG.warn("{}", warning)));
    }
}
