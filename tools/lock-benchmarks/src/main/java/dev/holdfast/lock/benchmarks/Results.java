package dev.holdfast.lock.benchmarks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** All that was measured, and how it compares with the targets. */
final class Results {
    final Map<Store, String> versions = new EnumMap<>(Store.class);
    final List<Check> sideChecks = new ArrayList<>();
    final List<String> failures = new ArrayList<>();

    private final Map<List<?>, Series> series = new LinkedHashMap<>();

    /** The runs of one contender on one workload and store. */
    record Series(Store store, Workload workload, Contender contender, List<Figures> runs) {
        double median(ToDoubleFunction<Figures> figure) {
            double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
            return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
        }

        double least(ToDoubleFunction<Figures> figure) {
            return runs.stream().mapToDouble(figure).min().orElseThrow();
        }

        double most(ToDoubleFunction<Figures> figure) {
            return runs.stream().mapToDouble(figure).max().orElseThrow();
        }

        double rate() {
            return median(Figures::rate);
        }
    }

    /** Holdfast with its defaults, and the fastest peer library. */
    record Match(Series ours, Series peer) {
        double ratio() {
            return ours.rate() / peer.rate();
        }

        double target() {
            return ours.store.target(ours.workload);
        }
    }

    void add(Store store, Workload workload, Contender contender, Figures run) {
        series.computeIfAbsent(
                        List.of(store, workload, contender),
                        unused -> new Series(store, workload, contender, new ArrayList<>()))
                .runs
                .add(run);
    }

    List<Series> all() {
        return series.values().stream()
                .sorted(Comparator.comparing(Series::store)
                        .thenComparing(Series::workload)
                        .thenComparing(Series::contender))
                .toList();
    }

    List<Series> of(Store store, Workload workload) {
        return all().stream()
                .filter(s -> s.store == store && s.workload == workload)
                .toList();
    }

    Optional<Series> find(Store store, Workload workload, Contender contender) {
        return Optional.ofNullable(series.get(List.of(store, workload, contender)));
    }

    List<Match> matches() {
        return ours().stream()
                .flatMap(ours -> of(ours.store, ours.workload).stream()
                        .filter(other -> other.contender.kind == Contender.Kind.LIBRARY)
                        .max(Comparator.comparingDouble(Series::rate))
                        .map(peer -> new Match(ours, peer))
                        .stream())
                .toList();
    }

    /** Returns every library and floor that made more grants than Holdfast with its defaults. */
    List<Match> defeats() {
        return ours().stream()
                .flatMap(ours -> of(ours.store, ours.workload).stream()
                        .filter(other -> other.contender.kind != Contender.Kind.OURS && other.rate() > ours.rate())
                        .map(other -> new Match(ours, other)))
                .toList();
    }

    List<Check> checks() {
        List<Check> checks = new ArrayList<>();
        for (Series ours : ours()) {
            checks.addAll(fairness(ours));
            checks.addAll(allocation(ours));
            ours.workload
                    .withFewClients()
                    .flatMap(few -> find(ours.store, few, Contender.HOLDFAST))
                    .ifPresent(few -> checks.addAll(flatness(ours, few)));
            boolean sharing = ours.workload == Workload.READERS || ours.workload == Workload.PERMITS;
            if (sharing && ours.store.hasJournal()) { // where no peer has them
                find(ours.store, Workload.WORK, Contender.HOLDFAST)
                        .ifPresent(work -> checks.add(Check.atLeast(
                                ours.store,
                                "Rate" + on(ours) + ", over that on work",
                                ours.rate() / work.rate(),
                                ours.store.target(ours.workload))));
            }
        }
        for (Series ours : all()) {
            if (ours.contender == Contender.FOR_UPDATE && ours.workload.hasLocalRivals()) {
                String what = "FOR UPDATE backend over the bare lock on " + Options.word(ours.workload);
                find(ours.store, ours.workload, Contender.BARE_FOR_UPDATE)
                        .ifPresent(bare -> checks.add(Check.over(ours.store, what, ours.rate() / bare.rate(), 1)));
            }
        }
        checks.addAll(sideChecks);
        checks.sort(Comparator.comparing(Check::store));
        return checks;
    }

    private static List<Check> fairness(Series ours) {
        Workload workload = ours.workload;
        List<Check> checks = new ArrayList<>();
        if (workload == Workload.RELAY || (workload.hasLocalRivals() && workload != Workload.SKEWED)) {
            checks.add(Check.under(ours.store, "Worst wait in ms" + on(ours), ours.most(Figures::worst), 250));
        }
        if (workload.isContended() && Workload.PLAIN.contains(workload)) {
            checks.add(Check.atLeast(ours.store, "Least share" + on(ours), ours.least(Figures::leastShare), 0.9));
        }
        return checks;
    }

    private static List<Check> allocation(Series ours) {
        boolean freeKey =
                ours.store == Store.REDIS && (ours.workload == Workload.SPREAD || ours.workload == Workload.SOLO);
        boolean handOver =
                (ours.store == Store.POSTGRES || ours.store == Store.MARIADB) && ours.workload == Workload.RELAY;
        return freeKey || handOver
                ? List.of(Check.under(
                        ours.store,
                        "Bytes allocated for a grant" + on(ours),
                        ours.median(Figures::bytes),
                        freeKey ? 5_000 : 30_000))
                : List.of();
    }

    private static List<Check> flatness(Series many, Series few) {
        Store store = many.store;
        String over = on(many) + ", over " + Options.word(few.workload);
        boolean eighty = many.workload.clients == Workload.CROWD.clients;
        List<Check> checks = new ArrayList<>();
        checks.add(Check.atLeast(store, "Rate" + over, many.rate() / few.rate(), eighty ? 0.8 : 0.5));
        if (eighty) {
            checks.add(Check.atMost(
                    store,
                    "Commands a grant" + over,
                    many.median(Figures::commands) / few.median(Figures::commands),
                    1.2));
        }
        if (eighty && store.hasJournal()) {
            checks.add(Check.atMost(
                    store,
                    "Log bytes a grant" + over,
                    many.median(Figures::logBytes) / few.median(Figures::logBytes),
                    1.2));
        }
        return checks;
    }

    private static String on(Series series) {
        return " on " + Options.word(series.workload);
    }

    private List<Series> ours() {
        return all().stream().filter(s -> s.contender == Contender.HOLDFAST).toList();
    }
}
